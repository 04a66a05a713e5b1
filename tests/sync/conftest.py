import pytest

from recsite.core import http
from recsite.sync import listing
from tests.support.loopback import FakeClock, serve_on_loopback
from tests.sync.stand_in import StandIn, get_endpoint_settings


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(http, "time", FakeClock())
    return http.time


@pytest.fixture
def wiki(db, settings, clock):
    """The stand-in, which the site is set up to sync with. `requests` holds each request and its start time."""
    wiki = StandIn()
    wiki.requests, wiki.start_times = [], []

    def record_request(request):
        wiki.requests.append(request)
        wiki.start_times.append(clock.now)
        return wiki.respond(request)

    with serve_on_loopback(record_request) as wiki.url:
        for name, url in get_endpoint_settings(wiki.url).items():
            setattr(settings, name, url)
        settings.SYNC_CONTACT = "operator@example.org"
        yield wiki


@pytest.fixture
def few_partitions(monkeypatch):
    """Lists the last band in one query instead of one for each decade, which makes a test several times faster."""
    monkeypatch.setattr(listing.Partition, "split", lambda partition: [])
