import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.checks import not_a_server_error

from recsite.accounts.auth import issue_token
from recsite.core.progress_bars import open_progress_bars
from recsite.engines.recompute import recompute_engines
from recsite.engines.registry import ENGINES


@pytest.fixture
def schema(site):
    with open_progress_bars() as progress:
        assert recompute_engines(ENGINES.keys() - {"recommender"}, progress) == []
    # As Django's own test client does: the test's transaction must outlive each request.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_no_generated_request_gets_a_server_error(schema, member):
    headers = {"Authorization": f"Bearer {issue_token(member, 'fuzzer')}"}

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(data=strategies.data())
    def call_generated_case(cases, data):
        data.draw(cases).call_and_validate(headers=headers, checks=[not_a_server_error])

    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) >= 34
    for operation in operations:
        call_generated_case(
            strategies.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
        )
