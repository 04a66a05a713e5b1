import pytest

from recsite.ratings.services import rate_film
from tests.support.synthetic_site import HORROR, rate_films


def test_members_come_with_their_taste_match(catalog, get_api, member, other, club):
    for user in (member, other):
        rate_films(user, dict.fromkeys(HORROR[:6], 5) | dict.fromkeys(HORROR[6:12], 2))
    [listed] = get_api("members").json()["members"]
    details = get_api("members/@other").json()
    assert (listed["username"], listed["is_clubmate"], listed["rating_count"]) == ("other", True, 12)
    assert listed["taste_match"] == details["taste_match"]
    assert details["taste_match"]["correlation"] == pytest.approx(1)
    assert [(row["your_stars"], row["their_stars"]) for row in details["agreements"]] == [(5, 5)] * 4


def test_favorites_are_paged_and_can_leave_out_seen_films(catalog, get_api, member, other):
    rate_films(other, {1: 4, 2: 5, 3: 4.5, 4: 1})
    rate_film(member, 2, 3)

    def list_favorites(query):
        return [(film["id"], film["stars"]) for film in get_api(f"members/@other/favorites?{query}").json()["films"]]

    assert list_favorites("limit=2") == [(2, 5), (3, 4.5)]
    assert list_favorites("unseen=true&offset=1") == [(1, 4)]


def test_the_diary_has_no_private_entry_and_no_tags(get_api, other, film):
    other.viewings.create(film=film, watched_on="2024-03-09", review="<b>Good", tags=["therapy"], is_spoiler=True)
    other.viewings.create(film=film, is_private=True)
    [viewing] = get_api("members/@other/viewings").json()["viewings"]
    assert (viewing["title"], viewing["watched_on"], viewing["is_spoiler"]) == ("Heat", "2024-03-09", True)
    assert viewing["review_html"] == "<p><b>Good</b></p>"
    assert "tags" not in viewing


def test_a_films_ratings_are_those_of_named_members(get_api, other, club, make_member, film):
    for user, stars in [(other, 3), (make_member("fan"), 5), (make_member("anon", "anonymous"), 1)]:
        rate_film(user, film.pk, stars)
    other.viewings.create(film=film, review="Fine.")
    body = get_api(f"films/{film.pk}/ratings").json()
    assert (body["rating_count"], body["rating_mean"]) == (2, 4)
    assert [(row["username"], row["is_clubmate"], row["stars"], len(row["reviews"])) for row in body["ratings"]] == [
        ("other", True, 3, 1),
        ("fan", False, 5, 0),
    ]


@pytest.mark.parametrize(
    ("path", "status"), [("members/@member", 404), ("members?q=%00", 422), ("films/tmdb:9/ratings", 404)]
)
def test_invalid_input_gets_a_client_error(get_api, path, status):
    assert get_api(path).status_code == status
