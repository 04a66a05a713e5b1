import re

import pytest

from recsite.pages.statistics import GroupStatistics, compute_statistics
from recsite.ratings.services import TimestampedRating, add_flag, add_flags, rate_film, save_ratings
from tests.support.factories import count_queries, get_card_ids, make_dataset, make_film


@pytest.fixture
def films(member):
    heat = make_film("Heat", 1995, ["Crime", "Action"])
    amelie = make_film("Amélie", 2001, ["Romance"])
    casino = make_film("Casino", 1996, ["Crime"])
    make_dataset([{heat: 3, amelie: 4, casino: 4}] * 5)
    ratings = {heat.pk: (5, 1_425_211_200), amelie.pk: (2, None), casino.pk: (4, 1_500_000_000)}
    save_ratings(member, {film_id: TimestampedRating(*rating) for film_id, rating in ratings.items()})
    return {film.pk: film.title for film in (heat, amelie, casino)}


@pytest.mark.parametrize(
    ("query", "expected_titles"),
    [
        ("", ["Casino", "Heat", "Amélie"]),
        ("sort=highest", ["Heat", "Casino", "Amélie"]),
        ("sort=lowest", ["Amélie", "Casino", "Heat"]),
        ("sort=title", ["Amélie", "Casino", "Heat"]),
        ("sort=year", ["Amélie", "Casino", "Heat"]),
        ("q=HEA", ["Heat"]),
        ("q=amelie", ["Amélie"]),
    ],
)
def test_a_members_ratings_can_be_searched_and_sorted(member_client, films, query, expected_titles):
    assert [films[film_id] for film_id in get_card_ids(member_client.get(f"/you/ratings/?{query}"))] == expected_titles


def test_a_rating_shows_its_date_only_when_it_is_known(member_client, films):
    page = member_client.get("/you/ratings/").text
    assert re.findall(r'<td class="date">(.*)</td>', page) == ["14 Jul 2017", "1 Mar 2015", ""]


def test_another_member_sees_none_of_a_members_films(other_client, member, films):
    add_flag(member, "watchlist", next(iter(films)))
    assert get_card_ids(other_client.get("/you/ratings/")) == get_card_ids(other_client.get("/you/watchlist/")) == []


def test_a_withdrawn_film_stays_in_a_members_lists(member_client, member):
    film = make_film(status="withdrawn")
    rate_film(member, film.pk, 4)
    add_flag(member, "watchlist", film.pk)
    assert (
        get_card_ids(member_client.get("/you/ratings/"))
        == get_card_ids(member_client.get("/you/watchlist/"))
        == [film.pk]
    )


@pytest.mark.parametrize("url", ["/you/ratings/", "/you/watchlist/", "/you/taste/"])
def test_more_films_need_no_more_queries(member_client, member, films, url):
    add_flag(member, "watchlist", next(iter(films)))
    baseline_query_count = count_queries(member_client, url)
    for number in range(15):
        film = make_film(f"Film {number}", 1900 + 10 * number, ["Drama"])
        rate_film(member, film.pk, 3)
        add_flag(member, "watchlist", film.pk)
    assert count_queries(member_client, url) == baseline_query_count


def test_statistics_compare_the_member_with_the_community_on_the_same_films(member, films):
    statistics = compute_statistics(member)
    assert statistics.genres[0] == GroupStatistics("Crime", 2, 4.5, 3.5)
    assert statistics.decades == [GroupStatistics("2000", 1, 2, 4), GroupStatistics("1990", 2, 4.5, 3.5)]
    assert [comparison.title for comparison in statistics.liked_more] == ["Heat"]
    assert [comparison.title for comparison in statistics.liked_less] == ["Amélie"]


def test_the_statistics_page_works_with_no_community_genres_or_years(member_client, member):
    rate_film(member, make_film(year=None).pk, 3)
    assert "You give 3.0 stars on average, over 1 film." in member_client.get("/you/taste/").text


def test_the_seen_page_lists_flagged_and_logged_films_once_newest_first(member_client, member):
    logged, flagged, both, undated = (make_film(title).pk for title in "ABCD")
    add_flags(member, "seen", {flagged: 1_600_000_000, both: 1_000_000_000})
    for film_id, day in [(logged, "2019-01-01"), (logged, "2010-01-01"), (both, "2024-01-01"), (undated, None)]:
        member.viewings.create(film_id=film_id, watched_on=day)
    member.viewings.create(title="Unmatched")
    assert get_card_ids(member_client.get("/you/seen/")) == [both, flagged, logged, undated]
