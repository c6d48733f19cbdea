"""Headless Chromium, and the service on a real port. Work is still done only when a test asks for it."""

import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from tests.browser.looking import PATIENCE_MS, chromium, find_chromium, sign_in
from tests.harness.in_process import InProcess


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, so it must end before other folders' tests.
    if find_chromium() is None:
        pytest.skip("Chromium was not found: install it, so that `chromium` is on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def backend(sqlite):
    with sqlite.fresh() as settings:
        yield settings


@pytest.fixture
def upheld(backend, settings, clock, github):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        here = {"UPHELD_PUBLIC_URL": f"http://127.0.0.1:{listener.getsockname()[1]}"}
        service = InProcess(backend | github.environment() | here | settings, github, clock)
        with service, _serving(service.http.app, listener):
            yield service


@pytest.fixture
def new_page(browser):
    """Opens a window with cookies of its own. A script error or a breach of the CSP fails the test."""
    complaints = []

    def hear(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    def open_window(service, **options):
        context = windows.enter_context(browser.new_context(base_url=service.url, **options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("console", hear)
        return page

    with ExitStack() as windows:
        yield open_window
    assert complaints == []


@pytest.fixture
def page(upheld, new_page):
    """The operator's window, signed in by a link."""
    return sign_in(new_page(upheld), upheld)


@contextmanager
def _serving(app, listener):
    config = uvicorn.Config(app, interface="asgi3", lifespan="off", log_config=None, access_log=False)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
