from types import SimpleNamespace

import pytest

from recsite.core import http
from recsite.posters import sources
from tests.posters.support import make_image, set_posters_enabled
from tests.support.loopback import FakeClock, Reply, serve_on_loopback


@pytest.fixture
def image_host(db, settings, monkeypatch):
    """Replaces Wikimedia's host, and enables posters. It serves an image for any path that is not in `replies`."""
    monkeypatch.setattr(http, "time", clock := FakeClock())
    monkeypatch.setattr(sources, "URL_SCHEME", "http")
    host = SimpleNamespace(replies={}, paths=[], user_agents=[], clock=clock)

    def respond(request):
        host.paths.append(request.path)
        host.user_agents.append(request.headers["User-Agent"])
        return host.replies.get(request.path) or Reply(make_image(color=(len(host.paths) * 20 % 256, 0, 0)))

    with serve_on_loopback(respond) as host.url:
        host.name = host.url.removeprefix("http://")
        settings.WIKIMEDIA_IMAGE_HOSTS = [host.name]
        set_posters_enabled(True)
        yield host
