"""How likes and viewings reach a history, and through it the recommender."""

from datetime import UTC, date, datetime

import pytest

from recommender.query import RecommendationQuery
from recommender.services import get_recommendations
from recsite.ratings.queries import get_history
from recsite.ratings.services import TimestampedRating, add_flags, save_rating
from tests.support.factories import make_film
from tests.support.synthetic_site import HORROR, MUSICALS, rate_films


def to_unix_time(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("dates", "expected_parts"),
    [
        ([date(2011, 3, 4), date(2015, 6, 7), None], (2015, 6, 7)),
        ([date(2020, 1, 1)], (2020, 1, 1, 21)),
        ([None], (2020, 1, 1, 21)),
        ([date(1965, 1, 1)], (2020, 1, 1, 21)),
    ],
)
def test_a_rating_is_dated_by_the_latest_viewing_on_another_day(member, dates, expected_parts):
    unlogged, film = make_film("Fog"), make_film()
    for film_id in (unlogged.pk, film.pk):
        save_rating(member, film_id, TimestampedRating(4, to_unix_time(2020, 1, 1, 21)))
    for watched_on in dates:
        member.viewings.create(film=film, watched_on=watched_on)
    history = get_history(member)
    assert history.feedback.timestamps.tolist() == [to_unix_time(2020, 1, 1, 21), to_unix_time(*expected_parts)]
    assert set(history.ratings.timestamps) == {to_unix_time(2020, 1, 1, 21)}


def test_a_logged_film_is_seen_by_its_member_only(member, other):
    film = make_film()
    member.viewings.create(film=film)
    member.viewings.create(title="Unmatched", watched_on=date(2020, 1, 1))
    assert get_history(member).seen == get_history(member).excluded_film_ids == {film.pk}
    assert not get_history(other).seen


@pytest.mark.parametrize(("stars", "expected_like_stars"), [(5, 5), (2, 4)])
def test_a_like_counts_only_where_there_are_no_stars(member, stars, expected_like_stars):
    rated, liked = make_film().pk, make_film("Fog").pk
    rate_films(member, {rated: stars})
    add_flags(member, "liked", {rated: 1, liked: 2})
    history = get_history(member)
    assert history.feedback.stars.tolist() == [stars, expected_like_stars]
    assert history.stars == {rated: stars}


def test_likes_alone_personalize_best_but_no_other_method(site, member):
    add_flags(member, "liked", dict.fromkeys(HORROR[:5]))
    recommendations = get_recommendations(get_history(member), stop=8)
    assert not recommendations.is_popular
    assert {film.id for film in recommendations.films} <= set(HORROR[5:])
    assert get_recommendations(get_history(member), RecommendationQuery(method="pearson")).is_popular


def test_a_reason_never_cites_a_like(site, member):
    rate_films(member, {HORROR[0]: 5, MUSICALS[0]: 1})
    add_flags(member, "liked", dict.fromkeys(HORROR[1:5]))
    explanations = get_recommendations(get_history(member)).explanations
    assert {reason.film.id for reasons in explanations.values() for reason in reasons} == {HORROR[0]}


def test_a_liked_film_shows_no_stars(site, member, member_client):
    rate_films(member, {HORROR[0]: 5})
    add_flags(member, "liked", {HORROR[1]: 1})
    page = member_client.get("/you/liked/").text
    assert f'data-film="{HORROR[1]}"' in page
    assert 'class="predicted"' not in page
    assert 'class="filled"' not in page


def test_a_new_viewing_date_changes_the_scores_at_once(site, member):
    for film_id in HORROR[:5] + MUSICALS[:5]:
        save_rating(member, film_id, TimestampedRating(5, to_unix_time(2020, 1, 1)))
    horror_counts = []
    for year, film_ids in [(2021, HORROR[:5]), (2024, MUSICALS[:5])]:
        for day, film_id in enumerate(film_ids, 1):
            member.viewings.create(film_id=film_id, watched_on=date(year, 1, day))
        horror_counts.append(sum(film.id in HORROR for film in get_recommendations(get_history(member)).films))
    assert horror_counts[0] > horror_counts[1]
