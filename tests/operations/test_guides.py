"""The examples in the guides to outcomes and operations run as they are written."""

from app.workspaces.stored_secrets import unreadable_secrets
from tests.harness.marks import sqlite_only
from tests.test_docs import examples, shell


@sqlite_only
def test_each_way_to_an_outcome_gives_its_label(served):
    script = "".join(examples("docs/guides/outcomes.md", "sh"))

    shell(script, served, UPHELD_URL=served.url, UPHELD_API_KEY=served.api_key)

    assert {
        run["id"]: (run["label"]["source"], run["label"]["success"]) for run in served.items("/runs")
    } == {
        "migrate-1": ("developer", False),
        "quote-1": ("record", True),
        "reply-1": ("rule", True),
        "summary-1": ("implicit", None),
        "brief-1": ("eval", False),
    }


@sqlite_only
def test_the_move_to_postgresql_and_a_rotation_keep_keys_runs_and_secrets(upheld, postgresql):
    upheld.send_run("a", success=True)
    upheld.cli("export", "add", "phoenix", upheld.url, input="a-secret")
    *_, move, rotate = examples("docs/operations.md", "sh")

    with postgresql.fresh() as new:
        script = f'{move}{rotate}printf %s "$UPHELD_SECRET_KEY"'
        secret_key = shell(script, upheld, NEW_DATABASE_URL=new["DATABASE_URL"])
        upheld.restart(DATABASE_URL=new["DATABASE_URL"], UPHELD_SECRET_KEY=secret_key)

        assert upheld.standing("a") == "success, mature"
        assert unreadable_secrets(upheld.db) == []
