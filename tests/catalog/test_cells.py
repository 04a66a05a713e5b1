"""The cells of a film's facts, as people and other catalogs write them."""

import pytest

from recsite.catalog import cells
from recsite.core.errors import RowError


@pytest.mark.parametrize(
    "cell", ["102", "102.0", "102,0", "102 min", "102 Minutes", "102'", "1h 42m", "1 hr 42 mins", "PT1H42M", "1:42:00"]
)
def test_a_runtime_is_read_in_minutes(cell):
    assert cells.parse_runtime(cell) == 102


@pytest.mark.parametrize("cell", ["long", "-5", "2 seasons", "99999", "1e3"])
def test_an_invalid_runtime_is_rejected(cell):
    with pytest.raises(RowError, match="runtime"):
        cells.parse_runtime(cell)


@pytest.mark.parametrize(
    "cell",
    [
        "South Korea|United States",
        "KR, US",
        "Korea, Republic of; USA",
        "south korea / United States of America / usa",
        "Korea, South, U.S.",
    ],
)
def test_countries_get_the_sites_names(cell):
    assert cells.parse_countries(cell) == ("South Korea", "United States")


def test_languages_get_the_sites_names_and_unknown_names_are_kept():
    assert cells.parse_languages("ko, Mandarin Chinese, farsi, Swedish language, Nadsat") == (
        *("Korean", "Mandarin", "Persian", "Swedish", "Nadsat"),
    )


@pytest.mark.parametrize(
    ("parse_cell", "cell", "expected"),
    [
        (cells.parse_wikidata_id, "http://www.wikidata.org/entity/Q42", "Q42"),
        (cells.parse_wikidata_id, "q42", "Q42"),
        (cells.parse_wikipedia_title, "https://en.wikipedia.org/wiki/Am%C3%A9lie_(film)#Plot", "Amélie (film)"),
        (cells.parse_wikipedia_title, "https://fr.wikipedia.org/wiki/Heat", ""),
        (cells.parse_letterboxd_slug, "https://letterboxd.com/film/heat-1995/", "heat-1995"),
        (cells.parse_series, "Alien|Alien vs. Predator", "Alien"),
    ],
)
def test_ids_are_read_from_their_urls(parse_cell, cell, expected):
    assert parse_cell(cell) == expected


@pytest.mark.parametrize(
    "parse_cell", [cells.parse_runtime, cells.parse_countries, cells.parse_series, cells.parse_wikidata_id]
)
@pytest.mark.parametrize("cell", ["", "N/A", "\\N"])
def test_a_null_marker_is_an_empty_cell(parse_cell, cell):
    assert not parse_cell(cell)
