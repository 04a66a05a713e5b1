import pytest

from recsite.member_data.services import resolve_ambiguous_rows, undo_import
from recsite.ratings.queries import get_history
from tests.member_data.uploads import (
    encode_lines,
    get_outcomes,
    get_stars_by_title,
    import_upload,
    make_ratings_csv,
    preview_upload,
)
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db
AMBIGUOUS_CSV = make_ratings_csv("Emma,1996,4,")


@pytest.fixture
def namesake_ids():
    return {make_film("Emma", 1996).pk for _ in range(2)}


def test_a_title_without_a_year_is_saved_and_listed_for_review(member, member_client):
    make_film("Night Ferry", 1995, renown=5)
    history_import = import_upload(member, encode_lines("Title,Rating", "Night Ferry,4"))
    assert get_stars_by_title(member) == {"Night Ferry": 4}
    assert "Not this film" in member_client.get(history_import.get_absolute_url(), {"show": "approximate"}).text


def test_a_series_is_never_an_approximate_match(member):
    make_film("Night Ferry: The Movie", 1995, renown=8)
    content = encode_lines("Const,Your Rating,Title,Title Type,Year", "tt0000002,6,Night Ferry,TV Series,1995")
    assert get_outcomes(import_upload(member, content)) == ["doubtful"]


def test_the_films_offered_for_a_row_are_excluded_for_that_member_alone(member, other, namesake_ids):
    import_upload(member, AMBIGUOUS_CSV)
    assert (get_history(member).excluded_film_ids, get_history(other).excluded_film_ids) == (namesake_ids, set())


def test_a_selection_ends_the_exclusion_of_the_other_candidates(member, namesake_ids):
    history_import = import_upload(member, AMBIGUOUS_CSV)
    resolve_ambiguous_rows(history_import, {history_import.rows.get().pk: min(namesake_ids)})
    assert get_history(member).excluded_film_ids == {min(namesake_ids)}


def test_a_preview_a_watchlist_and_an_undone_import_exclude_nothing(member, namesake_ids):
    undo_import(import_upload(member, AMBIGUOUS_CSV))
    preview_upload(member, AMBIGUOUS_CSV)
    import_upload(member, encode_lines("Title,Year", "Emma,1996"), kind="watchlist")
    assert get_history(member).excluded_film_ids == set()


def test_adding_a_film_offers_the_one_with_a_similar_title(member_client):
    film = make_film("The Ferry", 1999)
    assert film.get_absolute_url() in member_client.post("/films/add/", {"title": "Ferry", "year": 1999}).text


def test_adding_a_film_never_offers_another_members_pending_film(member_client, member, other):
    make_film("Night Ferry", 1999, status="pending", added_by=other)
    response = member_client.post("/films/add/", {"title": "Night Ferry", "year": 1999})
    assert response.url == member.added_films.get().get_absolute_url()
