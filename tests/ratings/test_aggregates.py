"""A film's stored aggregates reflect sharing members' ratings immediately, and never a private member's."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.ratings.aggregates import MIN_RATERS, refresh_aggregates
from recsite.ratings.services import TimestampedRating, save_rating
from tests.support.factories import make_dataset, make_film

INDICES = st.integers(0, 1)
ACTIONS = st.one_of(
    st.tuples(st.just("rate"), INDICES, st.tuples(INDICES, st.sampled_from([None, 0.5, 3, 5]))),
    st.tuples(st.just("set privacy"), INDICES, st.sampled_from(User.Privacy.values)),
    st.tuples(st.just("delete"), INDICES, st.none()),
    st.tuples(st.just("recount"), INDICES, st.none()),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(actions=st.lists(ACTIONS, max_size=12))
def test_the_aggregates_equal_those_of_the_public_ratings_after_every_action(db, settings, actions):
    settings.RUN_JOBS_AFTER_REQUESTS = False
    with transaction.atomic():
        films = [make_film("Heat"), make_film("Fargo")]
        make_dataset([dict.fromkeys(films, 4)] * 4)
        members = [User.objects.create(username=f"member{index}", privacy="anonymous") for index in range(2)]
        stars_by_member = [{}, {}]
        for action, index, argument in actions:
            member = members[index]
            if member.pk is None:
                continue
            if action == "rate":
                film, stars = films[argument[0]], argument[1]
                save_rating(member, film.pk, stars and TimestampedRating(stars, None))
                stars_by_member[index][film] = stars
            elif action == "set privacy":
                member.privacy = argument
                member.save()
            elif action == "delete":
                member.delete()
            else:
                refresh_aggregates()
            shared = [
                stars_by_film
                for user, stars_by_film in zip(members, stars_by_member, strict=True)
                if user.pk and user.shares_ratings
            ]
            for film in films:
                assert_aggregates(
                    film, [4] * 4 + [stars_by_film[film] for stars_by_film in shared if stars_by_film.get(film)]
                )
        transaction.set_rollback(True)


def assert_aggregates(film, stars):
    stored = Film.objects.get(pk=film.pk)
    assert stored.rating_count == len(stars)
    if len(stars) < MIN_RATERS:
        assert (stored.rating_mean, stored.weighted_mean, stored.histogram) == (None, 0, [])
    else:
        assert stored.rating_mean == pytest.approx(sum(stars) / len(stars))
        assert stored.histogram == [stars.count(half_stars / 2) for half_stars in range(1, 11)]
