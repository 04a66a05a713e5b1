"""The ratings app's raw SQL, against its ORM equivalent."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recsite.ratings.models import FilmFlag, Rater, Rating
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History, get_history, get_rater_history, get_rating, get_ratings_by_rater
from recsite.ratings.services import TimestampedRating, add_flag, add_flags, rate_film, save_ratings
from tests.support.factories import make_dataset, make_film

FILM_IDS = [1, 2, 3, 2**27 - 1]
TIMESTAMPED_RATINGS = st.builds(
    TimestampedRating, st.integers(1, 10).map(lambda half_stars: half_stars / 2), st.none() | st.integers(0, 2**32 - 1)
)


def load_ratings_with_orm(rater):
    rows = Rating.objects.filter(rater=rater).order_by("film")
    return {row.film_id: TimestampedRating(row.stars, row.timestamp) for row in rows}


def pack_ratings(ratings):
    stars = [rating.stars for rating in ratings.values()]
    return PackedRatings.from_arrays(list(ratings), stars, [rating.timestamp or 0 for rating in ratings.values()])


def test_every_query_returns_the_saved_ratings(member):
    for film_id in FILM_IDS:
        make_film(id=film_id)

    @settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.fixed_dictionaries(dict.fromkeys(FILM_IDS, st.none() | TIMESTAMPED_RATINGS)))
    def check_round_trip(changes):
        save_ratings(member, changes)
        expected = {film_id: rating for film_id, rating in sorted(changes.items()) if rating}
        history = get_history(member)
        assert load_ratings_with_orm(member.rater) == expected
        assert history.stars == {film_id: rating.stars for film_id, rating in expected.items()}
        assert history.ratings.timestamps.tolist() == [rating.timestamp or 0 for rating in expected.values()]
        assert history.ratings == get_rater_history(member.rater).ratings == pack_ratings(expected)
        assert {film_id: get_rating(member, film_id) for film_id in FILM_IDS} == changes

    check_round_trip()


def test_ratings_by_rater_equal_the_orm_rows_and_omit_raters_without_any(member):
    heat, fog = make_film(), make_film("Fog")
    raters = make_dataset([{fog: 4, heat: 0.5}, {heat: 5}])
    expected = {rater.pk: pack_ratings(load_ratings_with_orm(rater)) for rater in raters}
    assert get_ratings_by_rater(list(Rater.objects.values_list("id", flat=True))) == expected
    assert get_ratings_by_rater([]) == {}


def test_a_history_has_only_its_own_members_flags(member, other):
    first, second, third = (make_film().pk for _ in range(3))
    add_flags(member, "watchlist", dict.fromkeys([first, second]))
    add_flag(member, "hidden", third)
    add_flag(other, "seen", first)
    history = get_history(member)
    assert (history.watchlist, history.seen, history.hidden) == ({first, second}, set(), {third})
    for kind in FilmFlag.Kind.values:
        assert getattr(history, kind) == {flag.film_id for flag in FilmFlag.objects.filter(member=member, kind=kind)}


def test_a_history_can_be_restricted_to_one_film(member):
    first, second = make_film().pk, make_film().pk
    for film_id in (first, second):
        rate_film(member, film_id, 4)
        add_flag(member, "seen", film_id)
    history = get_history(member, film_id=second)
    assert (history.stars, history.seen) == ({second: 4}, {second})


def test_a_flag_of_an_unknown_kind_is_ignored(member):
    add_flag(member, "favorite", make_film().pk)
    assert get_history(member) == History(member.pk)
