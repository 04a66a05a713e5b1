"""The featured pick, the filter chips, the method links and the causes that an empty list names."""

import re
from html import unescape
from urllib.parse import urlsplit

import pytest
from django.http import QueryDict

from recommender.algorithms.registry import METHODS
from recommender.query import parse_recommendation_query
from recsite.catalog.models import Film
from tests.support.factories import get_card_ids
from tests.support.synthetic_site import HORROR, rate_films

LIST_URL = "/recommendations/"
EVERY_OPTION = "mood=ghost&obscurity=-1&watchlist=on&sequels=on&genre=Horror&genre=War&director=A+%26+B&year_to=1990"


def parse_url(url):
    return parse_recommendation_query(QueryDict(urlsplit(unescape(url)).query))


def test_the_first_of_24_picks_is_featured_on_the_first_page_only(site, horror_fan, member_client):
    first, second = (member_client.get(LIST_URL, {"page": page}) for page in (1, 2))
    assert re.findall(r'<article class="([^"]*)"', first.text) == ["card featured"] + ["card"] * 23
    assert re.findall(r'<article class="([^"]*)"', second.text) == ["card"] * 24


def test_the_featured_synopsis_is_escaped_and_does_not_tell_the_ending(site, horror_fan, member_client):
    film_id = get_card_ids(member_client.get(LIST_URL))[0]
    plot = "A <b>guest</b> arrives. " + "The night is long. " * 30 + "The butler did it."
    Film.objects.filter(pk=film_id).update(description=plot, description_kind="wiki")
    page = member_client.get(LIST_URL).text
    assert '<p class="synopsis">A &lt;b&gt;guest&lt;/b&gt; arrives.' in page
    assert "butler" not in page


def test_every_method_is_one_link_away_with_the_same_filters(member_client):
    page = member_client.get(f"{LIST_URL}?{EVERY_OPTION}&method=pearson").text
    urls = re.findall(r'<li><a href="([^"]*)"[^>]*><b>', page)
    assert list(map(parse_url, urls)) == [parse_url(f"?{EVERY_OPTION}&method={method}") for method in METHODS]


def test_each_active_filter_has_a_chip_that_removes_only_itself(member_client):
    page = member_client.get(f"{LIST_URL}?{EVERY_OPTION}&page=2").text
    urls = re.findall(r'class="chip removable" href="([^"]*)"><span class="visually-hidden">Remove: </span>', page)
    pairs = EVERY_OPTION.split("&")
    expected = {parse_url("?" + "&".join(pair for pair in pairs if pair != removed)) for removed in pairs[1:]}
    assert expected <= set(map(parse_url, urls))
    assert not any("page=" in url for url in urls)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"{LIST_URL}?year_from=2000&year_to=1990", "The years are the wrong way round: 2000 is after 1990."),
        ("/search/?q=ghost&since=2000&until=1990", "The years are the wrong way round: 2000 is after 1990."),
        ("/films/?since=2000&year_to=1990", "The years are the wrong way round: 2000 is after 1990."),
        ("/films/?decade=1980&since=1990", "None of those years is in the 1980s."),
        ("/films/?runtime_min=120&runtime_max=90", "120 minutes is more than 90."),
        (f"{LIST_URL}?genre=Horror&without=Horror&without=War", "You asked for Horror, and also left it out."),
    ],
)
def test_filters_that_exclude_each_other_are_named(catalog, member_client, url, expected):
    assert expected in member_client.get(url).text


@pytest.mark.parametrize("query", ["year_from=1890&year_to=1890", "decade=1880&since=1889", "genre=War&without=Horror"])
def test_compatible_filters_with_no_films_are_not_called_a_conflict(catalog, member_client, query):
    assert "No films pass these filters" in member_client.get(f"{LIST_URL}?{query}").text


@pytest.mark.parametrize("url", [f"{LIST_URL}?method=pearson", "/people/", f"{LIST_URL}working/20/"])
def test_a_member_whose_ratings_are_all_equal_is_told_that_cause(site, member, member_client, url):
    rate_films(member, dict.fromkeys(HORROR[:8], 4))
    page = member_client.get(url).text.lower()
    assert "you gave every film the same stars" in page
    assert "too few" not in page
    rate_films(member, {HORROR[0]: 2})
    assert "the same stars, so" not in member_client.get(url).text
