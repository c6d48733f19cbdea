"""What browser tests do on any page."""

import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 20_000
PHONE = {"width": 390, "height": 844}
_TOO_WIDE = "document.documentElement.scrollWidth - document.documentElement.clientWidth"

expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No name but loopback's resolves, so neither a page nor the browser reaches another host.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        with playwright.chromium.launch(executable_path=find_chromium(), args=[rules]) as browser:
            yield browser


def sign_in(page, service, workspace="default"):
    page.goto(service.cli("login", "--workspace", workspace))
    press(page, "Sign in")
    return page


def press(within, name):
    """Presses the button whose name begins so, and waits for the page that its form leads to."""
    with getattr(within, "page", within).expect_navigation():
        within.get_by_role("button", name=name).first.click()


def check_page(page, *, dark=False):
    """No finding from axe, and no sideways scrolling on a phone. `dark` checks that scheme's contrast too."""
    findings = _findings(page)
    if dark:
        page.emulate_media(color_scheme="dark")
        findings += _findings(page, runOnly=["color-contrast", "link-in-text-block"])
        page.emulate_media(color_scheme="light")
    assert findings == [], f"{page.url}: {findings}"
    check_width(page)


def check_width(page):
    desktop = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate(_TOO_WIDE) == 0, f"{page.url} scrolls sideways on a phone"
    page.set_viewport_size(desktop)


def _findings(page, **options):
    options |= {"resultTypes": ["violations"]}
    violations = Axe().run(page, options=options).response["violations"]
    return [(found["id"], [node["html"][:200] for node in found["nodes"][:3]]) for found in violations]
