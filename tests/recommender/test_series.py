"""A series is offered in viewing order."""

import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from recommender.algorithms.series import SeriesIndex, build_series_index
from recsite.catalog.models import Film
from recsite.ratings.services import add_flag
from tests.support.factories import get_card_ids
from tests.support.synthetic_data import make_facts, make_profile
from tests.support.synthetic_site import HORROR, rate_films, recompute_recommender

# Rows 3, 1, 0 and 2 are parts 1 to 4 of one series, rows 4 and 5 are another, and row 6 is in none.
INDEX = SeriesIndex(
    build_series_index(make_facts(7, series=[0, 0, 0, 0, 1, 1, -1], series_positions=[3, 2, 4, 1, 1, 2, 0]))
)
ROW_BY_PART = {1: 3, 2: 1, 3: 0, 4: 2}
PARTS = HORROR[20:24]


@pytest.mark.parametrize(
    ("stars_by_part", "seen_parts", "hidden_parts", "offered_parts"),
    [
        ({}, [], [], [1]),
        ({1: 4}, [], [], [2]),
        ({1: 3}, [2], [], [3]),
        ({3: 5}, [], [], [1]),
        ({1: 2}, [], [], []),
        ({1: 5, 2: 1}, [], [], []),
        ({1: 1, 2: 4}, [], [], [3]),
        ({1: 1, 2: 2.5}, [], [], []),
        ({}, [], [1], []),
        ({2: 4}, [], [1], [3]),
    ],
)
def test_only_the_next_part_is_offered(stars_by_part, seen_parts, hidden_parts, offered_parts):
    profile = make_profile({ROW_BY_PART[part]: stars for part, stars in stars_by_part.items()})
    is_seen, is_hidden = (
        np.isin(np.arange(7), [ROW_BY_PART[part] for part in parts])
        for parts in ([*stars_by_part, *seen_parts], hidden_parts)
    )
    excluded_rows = {*INDEX.find_blocked_rows(profile, is_seen, is_hidden), *np.flatnonzero(is_seen | is_hidden)}
    assert [part for part, row in ROW_BY_PART.items() if row not in excluded_rows] == offered_parts
    assert excluded_rows & {4, 5, 6} == {5}


@seed(0)
@given(st.lists(st.integers(0, 6), unique=True))
def test_sorting_moves_parts_only_among_the_ranks_of_their_series(rows):
    result = INDEX.sort_parts(np.array(rows, int)).tolist()
    labels = [0, 0, 0, 0, 1, 1, -1]
    assert [labels[row] for row in result] == [labels[row] for row in rows]
    assert [row for row in result if row < 4] == [row for row in ROW_BY_PART.values() if row in rows]


@pytest.fixture
def series_site(community, horror_fan):
    for position, film_id in enumerate(PARTS, 1):
        Film.objects.filter(pk=film_id).update(series="Crypt", series_position=position)
    recompute_recommender()


def test_the_page_follows_a_members_progress_through_a_series(series_site, member, member_client):
    def get_parts(query):
        return [pk for pk in get_card_ids(member_client.get(f"/recommendations/?{query}")) if pk in PARTS]

    assert (get_parts("genre=Horror"), get_parts("sequels=on")) == (PARTS[:1], [])
    assert get_parts("series=Crypt") == PARTS
    rate_films(member, {PARTS[0]: 5})
    assert get_card_ids(member_client.get("/recommendations/?sequels=on")) == [PARTS[1]]
    rate_films(member, {PARTS[0]: 1})
    assert get_parts("genre=Horror") == []
    for film_id in PARTS[2:]:
        add_flag(member, "watchlist", film_id)
    assert get_parts("watchlist=on") == PARTS[2:]
