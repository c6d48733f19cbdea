"""The manual names all that users can type, its links lead somewhere, and its examples work."""

import json
import os
import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from app.cli.main import cli
from app.settings import Settings
from app.web.api.routes import ENDPOINTS
from tests.fakes.github import credentials
from tests.harness.environment import whole_environment
from tests.harness.marks import sqlite_only
from tests.harness.processes import SCRIPTS

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
A_TRACE = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider, export

provider = TracerProvider()
provider.add_span_processor(export.SimpleSpanProcessor(OTLPSpanExporter()))
provider.get_tracer("agent").start_span("work", attributes={"gen_ai.agent.name": "traced"}).end()
"""


def text(doc):
    return (ROOT / doc).read_text()


def examples(doc, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(doc), re.MULTILINE | re.DOTALL)


def shell(script, service, **more):
    """Runs it as someone would who has activated the environment, with the service's settings."""
    paths = {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ROOT / "sdk/src"}
    variables = whole_environment(service.settings | paths | more)
    return subprocess.check_output(
        ["sh", "-ec", script], env=variables, cwd=variables["UPHELD_DATA_DIR"], text=True
    )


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

    assert named == set(commands(cli))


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

    output = shell(f'{script}\npython -c "$SNIPPET"', served, SNIPPET=snippet)

    assert json.loads(output.splitlines()[-1])["label"]["outcome"] == "merged"
    assert [run["label"]["outcome"] for run in served.items("/runs")] == ["merged", "merged"]


@sqlite_only
def test_the_senders_guides_report_a_run_each(served):
    *_, settings = examples("docs/guides/sdk.md", "sh")[0].partition("\n")
    settings += examples("docs/guides/opentelemetry.md", "sh")[0]
    script = settings.replace("https://upheld.example.com", served.url).replace("=...", f"={served.api_key}")
    [snippet] = examples("docs/guides/sdk.md", "python")

    shell(f'{script}python -c "$SNIPPET"', served, SNIPPET=snippet + A_TRACE)

    runs = {run["agent"]: run for run in served.items("/runs")}
    assert runs.keys() == {"fixer", "traced"}
    assert runs["fixer"]["cost_usd"] == 0.42
    assert runs["fixer"]["record_keys"] == {"github_pr": ["acme/shop#12"], "linear_issue": ["ENG-42"]}


@sqlite_only
def test_the_exports_guide_adds_three_and_removes_one(upheld):
    [script] = examples("docs/guides/exports.md", "sh")
    secrets = {"langfuse": "pk-lf-1:sk-lf-2"}

    # No job runs here, so the guide's addresses are stored and never called.
    for _, *arguments in map(str.split, script.splitlines()):
        upheld.cli(*arguments, input="".join(secrets.get(word, "") for word in arguments))

    assert re.findall(r"^ *\d+ +(\w+)", upheld.cli("export", "list"), re.MULTILINE) == ["webhook", "phoenix"]


@sqlite_only
def test_a_maintainer_picks_from_the_shell(served, github):
    github.repo("acme/shop").grant("ada", "maintain")
    served.post("/members", login="ada")
    token, _ = credentials.issue(github, github.user("ada"), timedelta(hours=1))
    [script] = examples("docs/guides/maintainers.md", "sh")

    shell(f"gh() {{ echo {token}; }}\n{script}", served, UPHELD_URL=served.url, UPHELD_API_KEY=served.api_key)

    assert [each["full_name"] for each in served.items("/repositories")] == ["acme/shop"]
