import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from tests.otlp import GPT_4O, request, span, trace_id

RULE = ("/rules", {"agent": "fixer", "template": "support", "key_type": "ticket"})
SHOWN = ("agent", "record_keys", "cost_usd", "label", "candidates")


def calls(now):
    for n in range(1, 7):
        at, ticket = now - timedelta(hours=n), {"key_type": "ticket", "key_value": n % 3}
        yield "/runs", {"id": n, "agent": "fixer", "ended_at": at, "record_keys": {"ticket": n % 3}}
        yield "/outcomes/by-key", ticket | {"state": "reopened" if n == 1 else "resolved", "occurred_at": at}
        yield "/outcomes/by-key", ticket | {"key_value": 0, "success": n < 3, "occurred_at": at}
        yield "/traces", request(span(1, None, {"upheld.record_key.ticket": n % 3}, trace=n))
        yield "/traces", request(span(2, 1, GPT_4O, trace=n))


def test_calls_that_race_and_repeat_end_as_they_would_in_turn(upheld, clock):
    in_turn, racing = upheld.workspace("in-turn"), upheld.workspace("racing")
    for call in [RULE, *calls(clock.now)]:
        in_turn.post(*call)
    cursor, followed = racing.get("/changes")["next_cursor"], []

    with ThreadPoolExecutor(4) as pool:
        jumbled = random.Random(0).sample([RULE, *calls(clock.now), *calls(clock.now)], k=61)
        for _ in pool.map(lambda call: racing.post(*call), jumbled):
            page = racing.get("/changes", cursor=cursor)
            cursor, followed = page["next_cursor"], followed + page["items"]

    def runs(workspace):
        return {run["id"]: [run[name] for name in SHOWN] for run in workspace.items("/runs")}

    assert runs(racing) == runs(in_turn)
    assert racing.standing(trace_id(1)) == "reopened, mature"
    assert racing.coverage(by="week") == in_turn.coverage(by="week")
    assert followed == racing.items("/changes")
