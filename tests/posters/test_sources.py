import pytest

from recsite.imports.downloads import DOWNLOADS
from recsite.posters.sources import get_host, use_served_width

THUMBNAIL_URL = "https://upload.wikimedia.org/wikipedia/en/thumb/a/ab/100px-Salt.jpg/{}px-100px-Salt.jpg"


@pytest.fixture(autouse=True)
def wikimedia_hosts(settings):
    settings.WIKIMEDIA_IMAGE_HOSTS = ["upload.wikimedia.org"]


@pytest.mark.parametrize(("width", "expected"), [(320, 250), (330, 330), (640, 500), (2000, 960), (80, 120)])
def test_a_thumbnail_gets_a_served_width(width, expected):
    assert use_served_width(THUMBNAIL_URL.format(width)) == THUMBNAIL_URL.format(expected)


def test_a_thumbnail_of_a_page_keeps_its_prefix():
    url = "https://upload.wikimedia.org/wikipedia/commons/thumb/a/ab/Salt.tif/lossy-page1-{}px-Salt.tif.jpg"
    assert use_served_width(url.format(320)) == url.format(250)


@pytest.mark.parametrize(
    "url",
    ["https://upload.wikimedia.org/wikipedia/en/a/ab/320px-Salt.jpg", "https://example.org/thumb/a/320px-b.jpg", ""],
)
def test_other_urls_are_unchanged(url):
    assert use_served_width(url) == url


@pytest.mark.parametrize(
    "url",
    ["http://example.org/a", "https://example.org@example.net/a", "https://example.org:8/a", "https://[example.org/a"],
)
def test_a_url_that_only_resembles_a_host_does_not_match_it(url):
    assert get_host(url) != "example.org"


def test_the_terms_of_the_wikipedia_lists_exclude_the_posters():
    assert "posters that it links to are copyrighted" in DOWNLOADS["wikipedia"].license
