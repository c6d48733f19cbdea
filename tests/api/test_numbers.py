import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import product

import pytest

from tests.harness.marks import sqlite_only

REPORTED = {"developer", "classifier_confirmed", "webhook", "record"}


def play(seed, upheld, github, clock):
    """A random history, whose runs share records across agents, versions and days."""
    chance = random.Random(seed)
    repos = [github.repo("acme/shop"), github.repo("acme/docs")]
    upheld.connect(*repos)
    upheld.post("/rules", agent="a", template="coding")
    pulls = [chance.choice(repos).open_pull({f"{n}.py": "x\n"}) for n in range(10)]
    fates = {pull.key: ("open", None) for pull in pulls}
    for step in range(120):
        clock.advance(minutes=1)
        run_id, pull, roll = chance.randrange(45), chance.choice(pulls), chance.random()
        state = fates[pull.key][0]
        if roll < 0.62:
            keys = {"github_pr": [p.key for p in chance.sample(pulls, chance.choice([0, 0, 1, 1, 2]))]}
            keys |= {chance.choice(["case", "ticket"]): chance.randrange(4)} if chance.random() < 0.4 else {}
            upheld.send_run(
                run_id,
                agent=chance.choice("ab"),
                version=chance.choice(["1", "2", None]),
                started_at=clock.now - timedelta(hours=chance.randrange(24 * 12)),
                cost_usd=chance.choice([None, 0, chance.randrange(500) / 100]),
                record_keys=keys,
            )
        elif roll < 0.7:
            source = chance.choice(["developer", "eval", "inferred"])
            upheld.post(f"/runs/{run_id}/outcome", success=chance.random() < 0.6, source=source)
        elif roll < 0.78:
            upheld.post(
                "/outcomes/by-key",
                key_type="ticket",
                key_value=step % 4,
                success=chance.random() < 0.6,
                outcome=step % 4,
            )
        elif roll < 0.82:
            upheld.api.delete(f"/runs/{run_id}")
        elif state == "open":
            fates[pull.key] = ("merged" if roll < 0.95 else "closed", clock.now)
            pull.merge() if roll < 0.95 else pull.close()
        elif state == "merged":
            pull.press_revert_button().merge()
            fates[pull.key] = ("reverted", clock.now)
        if step % 20 == 0:
            upheld.work_until_idle()
    upheld.sync()
    return fates


def records_of(run, fates):
    """Each record of the run, with what the run's label says of it, and when."""
    label, keys = run["label"], sorted((t, v) for t, values in run["record_keys"].items() for v in values)
    pulls = {key: fates[key[1]] for key in keys if key[0] == "github_pr"}
    if label["source"] == "webhook":
        return {
            key: (at, state == "merged")
            for key, (state, at) in pulls.items()
            if state in ("merged", "reverted")
        }
    said = (
        (datetime.fromisoformat(label["occurred_at"]), label["success"])
        if label["source"] in REPORTED
        else None
    )
    if label["source"] == "record":
        return {("ticket", label["outcome"]): said}
    if label["source"] == "rule":
        return {max((at, key) for key, (state, at) in pulls.items() if state == "closed")[1]: None}
    return {keys[0] if keys else run["id"]: said}


def slowly(runs, fates):
    heard, priced = defaultdict(list), set()
    for run in runs:
        for record, said in records_of(run, fates).items():
            heard[record] += [(said[0], not said[1])] if said else []
            priced |= {record} if run["cost_usd"] is not None else set()
    succeeded = {record: not max(said)[1] for record, said in heard.items() if said}
    states = Counter(
        fates[key][0] for key in {k for run in runs for k in run["record_keys"].get("github_pr", [])}
    )
    sources = Counter(
        "reported" if run["label"]["source"] in REPORTED else run["label"]["source"] for run in runs
    )
    costs = [run["cost_usd"] for run in runs if run["cost_usd"] is not None]
    paid_for, over = sum(succeeded.get(record, False) for record in priced), states.total() - states["open"]
    return {name: sources[name] for name in ("reported", "rule", "inferred", "eval")} | {
        "runs": len(runs),
        "unlabeled": sources["implicit"],
        "provisional": sum(run["label"]["maturity"] == "provisional" for run in runs),
        "confirmed_outcomes": sum(succeeded.values()),
        "success_rate": sum(succeeded.values()) / len(succeeded) if succeeded else None,
        "kept_rate": states["merged"] / over if over else None,
        "cost_usd": pytest.approx(sum(costs)) if costs else None,
        "cost_per_confirmed_outcome": pytest.approx(sum(costs) / paid_for) if paid_for else None,
        "pull_requests": {n: states[n] for n in ("open", "closed", "reverted")}
        | {"merged": over - states["closed"]},
    }


def began(run):
    return datetime.fromisoformat(run["started_at"])


GROUP_OF = {
    "agent": lambda run: run["agent"],
    "version": lambda run: run["version"],
    "week": lambda run: str(began(run).date() - timedelta(days=began(run).weekday())),
}


def check_period(upheld, everything, fates, agent, period, by):
    def check(found, runs):
        expected = slowly(runs, fates)
        assert {name: found[name] for name in expected} == expected

    since, until = period
    runs = [
        run
        for run in everything
        if agent in (None, run["agent"])
        and (not since or since <= began(run))
        and (not until or began(run) < until)
    ]
    found = upheld.coverage(
        agent=agent, since=since and since.isoformat(), until=until and until.isoformat(), by=by
    )
    check(found, runs)
    assert {group[by] for group in found["groups"]} == set(map(GROUP_OF[by], runs))
    for name, groups in (("agent", found["agents"]), (by, found["groups"])):
        for group in groups:
            check(group, [run for run in runs if GROUP_OF[name](run) == group[name]])


@pytest.mark.parametrize("seed", range(2))
def test_the_numbers_equal_a_slow_and_obvious_count(seed, upheld, github, clock):
    fates = play(seed, upheld, github, clock)
    everything, now = upheld.items("/runs"), clock.now
    midnight = now.replace(hour=0, minute=0, second=0) - timedelta(days=5)
    periods = [(None, None), (midnight, None), (now - timedelta(hours=200), now - timedelta(hours=50))]
    periods += [
        (None, began(everything[9])),
        (began(everything[9]), began(everything[9]) + timedelta(hours=9)),
    ]

    for agent, period, by in product([None, "a"], periods, ["version", "week"]):
        check_period(upheld, everything, fates, agent, period, by)
    by_repository = upheld.coverage(by="repository")["groups"]
    assert sum(group["runs"] for group in by_repository) == len(everything)
    assert (
        sum(group["pull_requests"]["merged"] for group in by_repository)
        == slowly(everything, fates)["pull_requests"]["merged"]
    )


@pytest.mark.parametrize("minutes", [200, 60 * 24 * 20])
def test_any_period_is_exact_while_runs_that_share_a_record_come_change_and_go(minutes, upheld, clock):
    chance = random.Random(minutes)

    def some_time():
        time = clock.now - timedelta(minutes=chance.randrange(minutes))
        return chance.choice([time, time, time.replace(minute=0, second=0, microsecond=0)])

    for _ in range(12):
        sent = [
            {
                "id": number,
                "agent": chance.choice("aab"),
                "version": chance.choice("112"),
                "started_at": (at := some_time()),
                "ended_at": chance.choice([at, clock.now]),
                "record_keys": {"ticket": number % 7},
                **chance.choice([{}, {}, {"cost_usd": 1}]),
                **chance.choice([{}, {"success": chance.random() < 0.6}]),
            }
            for number in chance.sample(range(50), chance.choice([1, 4, 20]))
        ]
        upheld.post("/runs", sent)
        for number in chance.sample(range(50), 3):
            upheld.api.delete(f"/runs/{number}")
        everything, (since, until) = upheld.items("/runs"), sorted([some_time(), some_time()])
        for period in [(None, None), (since, None), (None, until), (since, until)]:
            agent, by = chance.choice([None, "a"]), chance.choice(["version", "week"])
            check_period(upheld, everything, {}, agent, period, by)


@sqlite_only
def test_periods_may_lie_at_the_ends_of_time(upheld, shop):
    upheld.send_run("r", github_pr=shop.open_pull().merge().key)
    upheld.work_until_idle()
    first, last = "1970-01-01T00:00:00Z", "8999-12-31T23:59:59Z"

    for by in ("week", "repository"):
        periods = [(first, last), (first, first), (last, last), (last, None), (None, first)]
        found = [upheld.coverage(since=since, until=until, by=by)["runs"] for since, until in periods]
        assert found == [1, 0, 0, 0, 0]


@sqlite_only
def test_no_data_is_null_and_never_zero(upheld):
    empty = upheld.coverage()

    assert (empty["summary"], empty["next_step"]["code"]) == ("No runs to measure yet", "send_run")
    assert {empty[name] for name in empty if "rate" in name or "cost" in name} == {None}


@sqlite_only
def test_the_next_step_is_always_one_that_can_be_done_now(upheld, github):
    repo = github.repo("acme/shop")
    pull = repo.open_pull({"cart.py": "x\n"})
    steps = []

    def look():
        upheld.work_until_idle()
        steps.append((upheld.coverage()["next_step"] or {}).get("code"))

    upheld.send_run("r", success=None)
    look()
    upheld.send_run("r", github_pr=pull.key)
    look()
    upheld.connect(repo)
    look()
    pull.merge()
    repo.push({"cart.py": None}, f"Back out #{pull.number}")
    look()
    assert upheld.coverage()["reverts_awaiting"] == 1
    upheld.post(f"/reverts/{upheld.reverts()[0]['id']}/dismiss", reason="planned")
    upheld.send_run("s", record_keys={"ticket": 7})
    look()

    assert steps == ["add_record_key", "pick_repository", None, "review_revert", "sampled_checks"]
    assert upheld.coverage()["summary"] == "Outcome coverage: 1 of 2 runs have an outcome (50%)."


@sqlite_only
def test_versions_and_targets_are_judged_by_intervals(upheld):
    wins = {"1.9": 10, "1.10": 38, "2": 36}
    upheld.post(
        "/runs",
        [
            {"id": f"{v}-{n}", "agent": "a", "version": v, "success": n < wins[v]}
            for v in wins
            for n in range(40)
        ],
    )

    groups = upheld.coverage(by="version")["groups"]

    assert [(g["version"], g["better_than"]) for g in groups] == [
        ("1.9", []),
        ("1.10", ["1.9"]),
        ("2", ["1.9"]),
    ]
    for target, verdict in [(None, None), (0.5, "meets"), (0.7, "too_early"), (0.9, "misses")]:
        upheld.put("/agents/a", target_rate=target)
        assert upheld.coverage()["agents"][0]["verdict"] == verdict


def test_a_found_agent_is_measured_beside_the_other_pull_requests(upheld, shop):
    for n, author in enumerate(["devin-ai-integration[bot]"] * 2 + ["octocat"] * 3):
        pull = shop.open_pull({f"{n}.py": "x\n"}, author=author)
        pull.close() if n % 2 else pull.merge()
    shop.push_revert(pull)
    upheld.work_until_idle()
    [found] = upheld.items("/found-agents")

    upheld.put(f"/agents/{found['name']}", github_authors=found["github_authors"])
    upheld.work_until_idle()

    [group] = upheld.coverage(agent="devin", by="repository")["groups"]
    assert (found["text"], upheld.items("/found-agents")) == ("Devin opened 2 pull requests here", [])
    assert (group["repository"], group["kept_rate"]) == ("acme/shop", 0.5)
    assert [group["other_pull_requests"][name] for name in ("merged", "closed", "reverted")] == [2, 1, 1]


def test_other_pull_requests_are_the_same_for_all_time_as_for_a_period_that_holds_them_all(upheld, shop):
    carrier = shop.open_pull()
    stranded = shop.open_pull(base=carrier).merge()
    carrier.close()
    by_bot, reopened, mine = (
        shop.open_pull().land_by_bot(),
        shop.open_pull().close(),
        shop.open_pull().merge(),
    )
    upheld.send_run("stranded", github_pr=stranded.key)
    upheld.send_run("mine", github_pr=mine.key)
    upheld.send_run("by-bot", agent="another", github_pr=by_bot.key)
    upheld.sync()
    reopened.reopen()
    upheld.sync()
    upheld.patch(f"/repositories/{shop.id}", enabled=False)
    shop.open_pull().merge()
    upheld.work_until_idle()

    for agent, expected in [("fixer", [1, 1, 1]), (None, [1, 0, 1])]:
        for since in (None, "2001-01-01"):
            [group] = upheld.coverage(agent=agent, since=since, by="repository")["groups"]
            assert [group["other_pull_requests"][name] for name in ("open", "merged", "closed")] == expected


def test_other_pull_requests_are_those_opened_in_the_period(upheld, shop, clock):
    opened = {}
    for number in range(12):
        clock.advance(hours=19)
        pull = shop.open_pull().close()
        if number % 3:
            opened[pull.key] = clock.now
        else:
            upheld.send_run(number, github_pr=pull.key, started_at=clock.now - timedelta(hours=30))
    upheld.sync()

    for start, hours in product(range(60, 260, 40), [60, 200]):
        since = clock.now - timedelta(hours=start)
        until = since + timedelta(hours=hours)
        found = upheld.coverage(since=since.isoformat(), until=until.isoformat(), by="repository")
        expected = sum(since <= at < until for at in opened.values())
        assert [group["other_pull_requests"]["closed"] for group in found["groups"]] == [expected] * bool(
            found["runs"]
        )
