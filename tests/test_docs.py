"""The manual names all that users can type, its links lead somewhere, and its examples work."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from app.cli.main import cli
from app.settings import Settings
from app.web.api.routes import ENDPOINTS
from tests.harness.marks import sqlite_only

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text(doc):
    return (ROOT / doc).read_text()


def examples(doc, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(doc), re.MULTILINE | re.DOTALL)


def commands(group, path="upheld"):
    for name, command in group.commands.items():
        yield from commands(command, f"{path} {name}") if hasattr(command, "commands") else [f"{path} {name}"]


def test_the_reference_has_every_setting_and_no_other():
    named = set(
        re.findall(
            r"`([A-Z_]+)`", "".join(re.findall(r"^\| [^|]+", text("docs/reference/settings.md"), re.M))
        )
    )

    assert named == {field.alias for field in Settings.model_fields.values()}


def test_the_reference_has_every_command_and_no_other():
    named = set(re.findall(r"`(upheld(?: [a-z][a-z-]*(?=[ `]))+)", text("docs/reference/commands.md")))

    assert named == set(commands(typer.main.get_command(cli)))


def test_the_reference_has_every_call_with_its_role_and_no_other():
    named = set(re.findall(r"^\| `(\w+) (\S+)` \| (\w+) \|", text("docs/reference/api.md"), re.MULTILINE))

    assert named == {(endpoint.method, endpoint.path, endpoint.role) for endpoint in ENDPOINTS}


@pytest.mark.parametrize("doc", PAGES, ids=lambda doc: str(doc.relative_to(ROOT)))
def test_links_lead_somewhere(doc):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", doc.read_text()):
        target = doc.parent / path if path else doc
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@sqlite_only
def test_the_references_run_is_accepted_whole(upheld):
    [run] = examples("docs/reference/api.md", "json")

    assert upheld.post("/runs", json.loads(run)) == {"accepted": 1, "warnings": []}


@sqlite_only
def test_the_quick_start_and_the_readme_reach_a_label(served, github):
    shop = github.repo("acme/shop")
    shop.open_pull().merge()
    served.connect(shop)
    served.wait_for(lambda: served.repository(shop)["synced_at"])
    _, *steps = examples("docs/quickstart.md", "sh")
    script = "\necho\n".join(steps).replace("http://127.0.0.1:8000", served.url)
    [snippet] = examples("README.md", "python")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {name: str(value) for name, value in served.settings.items()}
    variables |= {"PATH": path, "PYTHONPATH": str(ROOT / "sdk/src"), "SNIPPET": snippet}

    output = subprocess.check_output(
        ["sh", "-ec", f'{script}\npython -c "$SNIPPET"'], env=variables, text=True
    )

    assert json.loads(output.splitlines()[-1])["label"]["outcome"] == "merged"
    assert [run["label"]["outcome"] for run in served.items("/runs")] == ["merged", "merged"]
