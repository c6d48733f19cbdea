import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from app.web.server import create_app

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_no_call_fails_or_answers_outside_its_schema(upheld, shop):
    pull = shop.open_pull({"cart.py": "x\n"})
    upheld.send_run("0", agent="0", github_pr=pull.key, cost_usd=1, success=True)
    pull.merge()
    shop.push_revert(pull)
    upheld.work_until_idle()
    schema = schemathesis.openapi.from_asgi("/api/v1/openapi.json", create_app(upheld.db, upheld.url))
    operations = [result.ok() for result in schema.get_all_operations()]

    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):

        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def call(case):
            case.call_and_validate(headers={"Authorization": f"Bearer {upheld.api_key}"}, checks=CHECKS)

        call()

    assert len(operations) > 25
