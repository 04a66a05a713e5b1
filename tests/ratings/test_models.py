import pytest
from django.db import IntegrityError
from django.db.models import ProtectedError

from recsite.ratings.aggregates import refresh_aggregates
from recsite.ratings.models import Dataset, Rating
from recsite.ratings.services import add_flag, rate_film, set_privacy
from tests.support.factories import make_dataset, make_film

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("half_stars", [0, 11])
def test_the_database_rejects_half_stars_out_of_range(member, half_stars):
    with pytest.raises(IntegrityError):
        Rating.objects.create(rater=member.rater, film=make_film(), half_stars=half_stars)


def test_the_database_rejects_a_second_rating_of_a_film(member):
    film = make_film()
    rate_film(member, film.pk, 3)
    with pytest.raises(IntegrityError):
        Rating.objects.create(rater=member.rater, film=film, half_stars=4)


def test_a_film_that_a_member_rated_or_flagged_cannot_be_deleted(member):
    rated, flagged = make_film("Rated"), make_film("Flagged")
    rate_film(member, rated.pk, 3)
    add_flag(member, "hidden", flagged.pk)
    for film in (rated, flagged):
        with pytest.raises(ProtectedError):
            film.delete()


def test_a_film_with_only_imported_ratings_can_be_deleted():
    film = make_film()
    make_dataset([{film: 3}])
    film.delete()
    assert not Rating.objects.exists()


def test_an_average_and_a_histogram_need_five_raters(member):
    film = make_film()
    make_dataset([{film: 4}] * 4)
    film.refresh_from_db()
    assert (film.rating_count, film.rating_mean, film.histogram) == (4, None, [])
    set_privacy(member, "anonymous")
    rate_film(member, film.pk, 1.5)
    film.refresh_from_db()
    assert (film.rating_count, film.rating_mean, film.histogram) == (5, 3.5, [0, 0, 1, 0, 0, 0, 0, 4, 0, 0])


def test_an_unpublished_data_set_is_not_counted():
    film = make_film()
    make_dataset([{film: 4}] * 5)
    Dataset.objects.update(published=False)
    refresh_aggregates()
    film.refresh_from_db()
    assert (film.rating_count, film.rating_mean) == (0, None)
