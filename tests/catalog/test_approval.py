import pytest

from recsite.catalog.approval import approve_films
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.services import IMPORT_LOCK
from recsite.core import locks
from recsite.ratings.queries import get_history
from recsite.ratings.services import rate_film
from tests.catalog.admin_forms import submit_film_form
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db
FILMS_URL = "/admin/catalog/film/"


def add_rated_film(member, title="Night Ferry", year=2018, **fields):
    film = make_film(title, year, status="pending", added_by=member, **fields)
    rate_film(member, film.pk, 4)
    return film


@pytest.mark.parametrize("selected_indices", [[0], [1], [0, 1]])
@pytest.mark.parametrize("other_title", ["night ferry", "The Night Ferry"])
def test_two_members_copies_become_one_film(member, other, selected_indices, other_title):
    films = add_rated_film(member), add_rated_film(other, other_title)
    assert approve_films([films[index].pk for index in selected_indices]) == (1, 1, 0)
    assert get_history(member).stars == get_history(other).stars == {Film.objects.listed().get().pk: 4}


def test_a_copy_with_another_year_is_merged_only_when_it_is_approved(member, other):
    first, second = add_rated_film(member), add_rated_film(other, year=2019)
    assert approve_films([first.pk]) == (1, 0, 0)
    assert approve_films([second.pk]) == (0, 1, 0)


def test_films_with_different_ids_stay_apart(member, other):
    films = add_rated_film(member, imdb_id="tt0000001"), add_rated_film(other, imdb_id="tt0000002")
    assert approve_films([film.pk for film in films]) == (2, 0, 0)


def test_a_film_that_its_member_called_another_film_is_flagged_instead_of_merged(member):
    listed, pending = make_film("Night Ferry", 2018), add_rated_film(member)
    assert approve_films([pending.pk]) == (1, 0, 1)
    assert DuplicateCandidate.objects.values_list("film", "other").get() == (pending.pk, listed.pk)


def test_approving_twice_acts_once(member):
    film = add_rated_film(member)
    assert [approve_films([film.pk]) for _ in range(2)] == [(1, 0, 0), (0, 0, 0)]


def test_approval_waits_for_a_running_import(staff_client, member, monkeypatch):
    monkeypatch.setattr(locks, "SHORT_TIMEOUT_SECONDS", 0)
    data = {"action": "approve", "_selected_action": add_rated_film(member).pk}
    with locks.acquire_lock(IMPORT_LOCK):
        assert "An import is running" in staff_client.post(FILMS_URL, data, follow=True).text
    assert not Film.objects.listed().exists()


def test_listing_a_film_in_its_form_approves_it(staff_client, member, other, django_capture_on_commit_callbacks):
    film, _ = add_rated_film(member), add_rated_film(other)
    with django_capture_on_commit_callbacks(execute=True):
        submit_film_form(staff_client, film, status="listed")
    assert list(Film.objects.order_by("id").values_list("status", flat=True)) == ["listed", "merged"]
