"""What holds for every endpoint of the API."""

import pytest

from recsite.accounts.auth import issue_token
from tests.support.synthetic_site import HORROR

FILM = HORROR[0]


def post_json(client, endpoint, **body):
    return client.post(f"/api/v1/{endpoint}", body, "application/json")


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("get", "/api/", 404),
        ("get", "/api/v1/", 404),
        ("post", "/api/v1/nothing", 404),
        ("get", "/api/v2/films", 404),
        ("get", "/api/v1/recommendations", 405),
        ("delete", "/api/v1/films", 405),
    ],
)
def test_an_unknown_path_or_method_gets_json(db, client, method, path, status):
    response = getattr(client, method)(path)
    assert (response.status_code, response.json()) == (status, {"detail": response.reason_phrase})
    assert response.has_header("Allow") == (status == 405)


@pytest.mark.parametrize("endpoint", ["recommendations", "predictions"])
def test_an_integer_names_the_same_film_as_its_string(site, client, endpoint):
    responses = [
        post_json(client, endpoint, ratings=[{"film": film, "stars": 5}], films=[film]) for film in (FILM, str(FILM))
    ]
    assert (responses[0].status_code, responses[0].json()) == (200, responses[1].json())


def test_a_viewing_takes_an_integer_film_id(site, client, member):
    headers = {"Authorization": f"Bearer {issue_token(member, 'phone')}"}
    assert client.post("/api/v1/me/viewings", {"film": FILM}, "application/json", headers=headers).status_code == 201


@pytest.mark.parametrize("film", [True, 1.5, -1, 10**40, None])
def test_no_other_json_value_names_a_film(site, client, film):
    assert post_json(client, "predictions", ratings=[], films=[film]).status_code == 422


def test_a_boolean_is_not_a_number(site, client, member):
    headers = {"Authorization": f"Bearer {issue_token(member, 'phone')}"}
    responses = [
        client.put(f"/api/v1/me/ratings/{FILM}", {"stars": True}, "application/json", headers=headers),
        client.post("/api/v1/me/viewings", {"film": FILM, "stars": True}, "application/json", headers=headers),
        post_json(client, "recommendations", ratings=[{"film": FILM, "stars": True}]),
        post_json(client, "recommendations", ratings=[], limit=True),
        post_json(client, "search", query="film", limit=True),
    ]
    assert [response.status_code for response in responses] == [422] * 5
