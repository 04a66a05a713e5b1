import pytest
from django.test import Client

from recsite.accounts.auth import issue_token
from recsite.ratings.queries import get_history
from recsite.ratings.services import rate_film
from tests.support.factories import make_film


@pytest.fixture
def token_client(member):
    return Client(headers={"Authorization": f"Bearer {issue_token(member, 'phone')}"})


@pytest.fixture
def film(db):
    ids = {"movielens_id": 6, "tmdb_id": 949, "imdb_id": "tt0113277"}
    return make_film(genres=["Crime"], director="Michael Mann", description="A thief and a detective.", **ids)


def put_rating(client, reference, **body):
    return client.put(f"/api/v1/me/ratings/{reference}", body, content_type="application/json")


@pytest.mark.parametrize("reference", ["movielens:6", "tmdb:949", "imdb:tt0113277"])
def test_a_film_can_be_read_by_any_of_its_ids(client, film, reference):
    body = client.get(f"/api/v1/films/{reference}").json()
    assert (body["id"], body["genres"], body["directors"]) == (film.pk, ["Crime"], ["Michael Mann"])


def test_the_film_list_takes_the_pages_filters(client, film):
    make_film("Jaws", 1975, ["Horror"])
    assert [item["title"] for item in client.get("/api/v1/films?genre=Crime").json()["films"]] == ["Heat"]
    assert "genre" in client.get("/api/v1/films?genre=x").json()["detail"]


def test_a_token_writes_reads_and_removes_only_its_owners_ratings(token_client, member, other, film):
    rate_film(other, film.pk, 1)
    put_rating(token_client, "tmdb:949", stars=4.5, rated_at="2015-03-01T12:00:00Z")
    [rating] = token_client.get("/api/v1/me/ratings").json()["ratings"]
    assert (rating["film"]["id"], rating["stars"], rating["rated_at"]) == (film.pk, 4.5, "2015-03-01T12:00:00Z")
    assert token_client.delete(f"/api/v1/me/ratings/{film.pk}").status_code == 204
    assert (get_history(member).stars, get_history(other).stars) == ({}, {film.pk: 1})


@pytest.mark.parametrize(
    ("body", "field"), [({"stars": 3.3}, "stars"), ({"stars": 3, "rated_at": "9999-01-01T00:00:00Z"}, "rated_at")]
)
def test_an_invalid_rating_is_rejected_with_the_field_name(token_client, film, body, field):
    response = put_rating(token_client, film.pk, **body)
    assert (response.status_code, field in response.text) == (422, True)


def test_a_session_does_not_authenticate_a_token_endpoint(member_client, film):
    assert put_rating(member_client, film.pk, stars=3).status_code == 401
    for header in ("Bearer", "Bearer ", "bearer wrong"):
        assert member_client.get("/api/v1/me/ratings", headers={"Authorization": header}).status_code == 401


def test_the_openapi_page_loads_nothing_from_another_host(client, db):
    page = client.get("/api/v1/docs").text
    assert "//" not in page
    assert client.get("/static/ninja/swagger-ui-bundle.js").status_code == 200
