import re
from dataclasses import replace
from email.utils import formatdate
from itertools import pairwise

import pytest

from recsite.core import http, locks
from recsite.core.http import DeferredError, HttpClient, HttpError, ServicePolicy, TransientError, check_response
from tests.support.loopback import FakeClock, Reply, serve_on_loopback

POLICY = ServicePolicy(name="test", min_interval_seconds=0.5, slow_pause_seconds=5)


class ScriptedService:
    """Sends `replies` in order, then 200."""

    def __init__(self):
        self.clock, self.replies, self.requests, self.start_times = FakeClock(), [], [], []
        self.response_seconds, self.lock_states = 0, []

    def respond(self, request):
        self.requests.append(request)
        self.start_times.append(self.clock.now)
        self.clock.sleep(self.response_seconds)
        with locks.open_file_lock("http-test", False) as try_acquire:
            self.lock_states.append("free" if try_acquire() else "held")
        return self.replies.pop(0) if self.replies else Reply(b"content")

    def fetch_content(self, policy=POLICY):
        """Each call has its own client, as another process would."""
        with HttpClient(policy, "operator@example.org") as client:
            return client.fetch(self.url, check_response).content

    def get_intervals(self):
        return [end - start for start, end in pairwise(self.start_times)]


@pytest.fixture
def service(monkeypatch):
    service = ScriptedService()
    monkeypatch.setattr(http, "time", service.clock)
    with serve_on_loopback(service.respond) as service.url:
        yield service


def test_a_request_names_the_site_the_contact_and_the_library_and_accepts_gzip(service):
    assert service.fetch_content() == b"content"
    headers = service.requests[0].headers
    assert re.fullmatch(r"recsite/[\d.]+ \(operator@example.org\) httpx2/[\d.]+", headers["User-Agent"])
    assert headers["Accept-Encoding"] == "gzip"


def test_a_request_holds_the_lock_that_other_processes_wait_for(service):
    service.fetch_content()
    assert service.lock_states == ["held"]


@pytest.mark.parametrize(("response_seconds", "expected_interval"), [(0, 0.5), (0.75, 0.75), (2, 7)])
def test_clients_share_the_interval_and_the_pause_after_a_slow_request(service, response_seconds, expected_interval):
    service.response_seconds = response_seconds
    service.fetch_content()
    service.fetch_content()
    assert service.get_intervals() == [expected_interval]


@pytest.mark.parametrize(
    ("retry_after", "expected_interval"),
    [("42", 42), (formatdate(FakeClock().now + 30, usegmt=True), 30), ("", 5), ("soon", 5), ("-1", 5)],
)
def test_a_429_is_retried_after_retry_after_or_else_five_seconds(service, retry_after, expected_interval):
    service.replies = [Reply(status=429, headers={"Retry-After": retry_after})]
    assert service.fetch_content() == b"content"
    assert service.get_intervals() == [expected_interval]


def test_a_long_retry_after_defers_every_client_until_it_has_passed(service):
    service.replies = [Reply(status=429, headers={"Retry-After": 3600})]
    for _ in range(2):
        with pytest.raises(DeferredError, match="3,600 seconds"):
            service.fetch_content()
    service.clock.sleep(3600)
    assert service.fetch_content() == b"content"
    assert len(service.requests) == 2


def test_server_errors_are_retried_with_exponential_backoff_and_then_raised(service):
    service.replies = [Reply(status=503)] * 4
    with pytest.raises(TransientError, match="HTTP 503"):
        service.fetch_content()
    assert service.get_intervals() == [5, 10, 20]


def test_a_body_that_is_cut_off_is_requested_again(service):
    service.replies = [Reply(b"content", is_cut_off=True)]
    assert service.fetch_content() == b"content"
    assert len(service.requests) == 2


@pytest.mark.parametrize("status", [302, 403, 404])
def test_a_redirect_or_a_client_error_is_neither_followed_nor_retried(service, status):
    service.replies = [Reply(status=status, headers={"Location": f"{service.url}/elsewhere"})]
    with pytest.raises(HttpError) as error:
        service.fetch_content()
    assert (error.value.status, len(service.requests)) == (status, 1)


def test_the_size_limit_applies_to_the_decompressed_body(service):
    service.replies = [Reply(bytes(100_000))]
    with pytest.raises(HttpError, match="over 10,000 bytes"):
        service.fetch_content(replace(POLICY, max_response_bytes=10_000))
