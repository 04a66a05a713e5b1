import gzip
import os
import re
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.templatetags.static import static

from recsite.core.static_version import compute_static_version

GZIP = {"Accept-Encoding": "gzip, deflate, br"}
CACHED_FOR_A_YEAR = "public, max-age=31536000, immutable"


@pytest.fixture(autouse=True, params=[False, True], ids=["indexed", "autorefresh"])
def file_lookup_mode(request, settings, db):
    settings.WHITENOISE_AUTOREFRESH = request.param


@pytest.mark.parametrize("path", ["/films/", "/api/v1/docs", "/admin/login/"])
def test_a_pages_files_are_compressed_and_cached_for_a_year(client, settings, path):
    urls = re.findall(r'"(/static/[^"]+)"', client.get(path).text)
    assert urls
    for url in urls:
        response = client.get(url, headers=GZIP)
        assert (response["Cache-Control"], response["Vary"]) == (CACHED_FOR_A_YEAR, "Accept-Encoding")
        assert (response["Content-Encoding"], int(response["Content-Length"])) == ("gzip", len(response.content))
        assert (
            gzip.decompress(response.content) == Path(finders.find(url.removeprefix(settings.STATIC_URL))).read_bytes()
        )


@pytest.mark.parametrize("accept_encoding", ["", "identity", "gzip;q=0, br"])
def test_a_client_without_gzip_gets_the_plain_file(client, accept_encoding):
    response = client.get(static("site.css"), headers={"Accept-Encoding": accept_encoding})
    assert response.getvalue() == Path(finders.find("site.css")).read_bytes()


def test_conditional_and_range_requests_work(client):
    etag = client.get(static("site.css"), headers=GZIP)["ETag"]
    assert client.get(static("site.css"), headers=GZIP | {"If-None-Match": etag}).status_code == 304
    assert client.get(static("site.css"), headers=GZIP | {"Range": "bytes=0-1"}).getvalue() == b"/*"


@pytest.mark.parametrize("url", ["/static/site.css", "/static/01234567/site.css"])
def test_a_url_without_the_current_version_is_cached_briefly(client, url):
    assert client.get(url, headers=GZIP)["Cache-Control"] == "max-age=60, public"


def test_a_missing_file_is_not_cached(client):
    response = client.get(static("missing.css"))
    assert (response.status_code, response["Cache-Control"]) == (404, "private, no-store")


def test_the_version_changes_only_when_a_file_does(tmp_path):
    (path := tmp_path / "site.css").write_text("a")
    version = compute_static_version([tmp_path])
    os.utime(path, (1, 1))
    assert compute_static_version([tmp_path, tmp_path / "missing"]) == version
    path.write_text("b")
    assert compute_static_version([tmp_path]) != version
