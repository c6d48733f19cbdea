"""The CSV files, from the API and from the pages."""

import csv
import io

from tests.harness.marks import sqlite_only
from tests.pages.people import operator


def rows(reply):
    assert reply.headers["content-type"] == "text/csv; charset=utf-8", reply.text
    return list(csv.DictReader(io.StringIO(reply.text, newline="")))


@sqlite_only
def test_every_run_is_in_the_file_once_across_pages(upheld):
    for agent, count in (("fixer", 1000), ("other", 3)):
        upheld.post("/runs", [{"id": f"{agent}-{n}", "agent": agent} for n in range(count)])
    upheld.send_run(
        "last", github_pr="acme/shop#1", cost_usd=1e-7, success=False, outcome='said "no",\nthen left'
    )

    found = rows(upheld.api.get("/runs.csv?agent=fixer"))

    assert [row["id"] for row in found] == ["last", *(f"fixer-{n}" for n in reversed(range(1000)))]
    assert found[0].items() >= {
        ("began_at", "2026-03-02T12:00:00Z"),
        ("cost_usd", "0.0000001"),
        ("record_keys", '{"github_pr":["acme/shop#1"]}'),
        ("success", "false"),
        ("outcome", 'said "no",\nthen left'),
    }
    assert (found[1]["cost_usd"], found[1]["success"]) == ("", "")


@sqlite_only
def test_no_text_becomes_a_formula(upheld):
    for text in (formulas := ("=1+1", "+1", "-1", "@SUM(A1)", "\uff1d1+1")):
        upheld.send_run(text, text, version=text, model=text, trace_id=text, success=True, outcome=text)
    quoted = {f"'{text}" for text in formulas}

    for column in ("id", "agent", "version", "model", "trace_id", "outcome"):
        assert {row[column] for row in rows(upheld.api.get("/runs.csv"))} == quoted
    assert {row["agent"] for row in rows(upheld.api.get("/comparison.csv"))} == quoted
    assert {row["version"] for row in rows(upheld.api.get("/comparison.csv?by=version"))} == quoted


def test_the_comparison_has_the_numbers_of_the_api(upheld, shop):
    upheld.send_run("run-1", github_pr=shop.open_pull().merge().key, cost_usd=2)
    upheld.send_run("run-2", github_pr=(closed := shop.open_pull()).key, cost_usd=1)
    closed.close()
    shop.open_pull().merge()
    upheld.work_until_idle()

    reply = upheld.api.get("/comparison.csv?by=repository")

    (row,), (group,) = rows(reply), upheld.coverage(by="repository")["groups"]
    assert [float(row[f"kept_rate{end}"]) for end in ("", "_low", "_high")] == [
        0.5,
        *group["kept_rate_interval"],
    ]
    assert (row["repository"], row["cost_per_confirmed_outcome"]) == ("acme/shop", "3")
    assert (row["other_kept_rate"], row["estimated_success_rate"]) == ("1.0", "")
    assert operator(upheld).get("/comparison.csv?by=repository").text == reply.text


@sqlite_only
def test_a_bad_filter_is_refused_before_the_file_begins(upheld):
    assert upheld.api.get("/runs.csv?key_type=github_pr&key_value=12").status_code == 422
