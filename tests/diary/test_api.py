"""The API of viewings, and of the watchlist, likes, and seen and hidden films."""

import pytest
from django.test import Client
from django.utils import timezone

from recsite.accounts.auth import issue_token
from recsite.ratings.queries import get_history
from recsite.ratings.services import add_flag, add_flags
from tests.support.factories import make_film

URL, JSON = "/api/v1/me/viewings", "application/json"


@pytest.fixture
def api_client(member):
    return Client(headers={"Authorization": f"Bearer {issue_token(member, 'phone')}"})


def test_logging_rates_the_film_and_takes_it_off_the_watchlist(member, api_client, film):
    add_flag(member, "watchlist", film.pk)
    response = api_client.post(URL, {"film": str(film.pk), "stars": 4.5, "review": "<i>Yes", "tags": ["a, b"]}, JSON)
    expected = {"watched_on": str(timezone.localdate()), "review_html": "<p><i>Yes</i></p>", "tags": ["a", "b"]}
    assert response.status_code == 201
    assert response.json().items() >= expected.items()
    assert api_client.get(f"{URL}/{response.json()['id']}").json() == response.json()
    assert (get_history(member).stars, get_history(member).watchlist) == ({film.pk: 4.5}, set())


def test_a_retry_returns_the_stored_viewing(api_client, film):
    first, second = (api_client.post(URL, {"film": str(film.pk), "watched_on": None}, JSON) for _ in range(2))
    assert (second.status_code, second.json(), first.json()["watched_on"]) == (200, first.json(), None)


def test_a_patch_changes_only_the_given_fields(member, api_client, film, make_viewing):
    viewing = make_viewing(film, review="Kept", half_stars=4)
    api_client.patch(f"{URL}/{viewing.pk}", {"stars": None, "tags": ["new"]}, JSON)
    viewing.refresh_from_db()
    assert (viewing.review, viewing.stars, viewing.tags, viewing.watched_on.day) == ("Kept", None, ["new"], 9)


def test_the_list_is_filtered_and_includes_unmatched_viewings(api_client, film, make_viewing):
    make_viewing(film, "2023-01-01")
    make_viewing(title="Harbour Lights")
    assert [(row["title"], bool(row["film"])) for row in api_client.get(URL).json()["viewings"]] == [
        ("Harbour Lights", False),
        ("Heat", True),
    ]
    for query in (f"film={film.pk}", "year=2023", "q=heat", "offset=1"):
        assert [row["title"] for row in api_client.get(f"{URL}?{query}").json()["viewings"]] == ["Heat"]


@pytest.mark.parametrize(
    ("name", "value"), [("stars", 4.2), ("watched_on", "2999-01-01"), ("tags", ["x" * 101]), ("reviw", "typo")]
)
def test_an_invalid_field_is_named(member, api_client, film, name, value):
    response = api_client.post(URL, {"film": str(film.pk), name: value}, JSON)
    assert (response.status_code, member.viewings.count()) == (422, 0)
    assert name in response.text


def test_only_the_members_own_viewing_can_be_read_changed_or_deleted(api_client, film, make_viewing, other):
    foreign_url, own_url = f"{URL}/{make_viewing(film, owner=other).pk}", f"{URL}/{make_viewing(film).pk}"
    responses = api_client.get(foreign_url), api_client.patch(foreign_url, {}, JSON), api_client.delete(foreign_url)
    assert {response.status_code for response in responses} == {404}
    assert api_client.delete(own_url).status_code == 204
    assert [viewing.member for viewing in film.viewings.all()] == [other]


@pytest.mark.parametrize(
    ("path", "kind"), [("watchlist", "watchlist"), ("seen", "seen"), ("hidden", "hidden"), ("likes", "liked")]
)
def test_a_list_can_be_read_and_changed(member, other, api_client, film, path, kind):
    url, undated = f"/api/v1/me/{path}", make_film("Fog")
    add_flags(member, kind, {undated.pk: None})
    add_flag(other, kind, make_film("Theirs").pk)
    assert [api_client.put(f"{url}/{film.pk}").status_code for _ in range(2)] == [204, 204]
    rows = api_client.get(url).json()["films"]
    assert [(row["title"], bool(row["added_at"])) for row in rows] == [("Heat", True), ("Fog", False)]
    api_client.delete(f"{url}/{undated.pk}")
    assert getattr(get_history(member), kind) == {film.pk}


@pytest.mark.parametrize("path", ["viewings", "likes"])
def test_a_token_is_required(member_client, path):
    assert member_client.get(f"/api/v1/me/{path}").status_code == 401
