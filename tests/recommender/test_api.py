import pytest

from recommender.algorithms.registry import METHODS
from tests.support.factories import get_card_ids, make_film
from tests.support.synthetic_site import HORROR, rate_films

HORROR_FAN_RATINGS = [{"film": f"movielens:{500 + film}", "stars": 5} for film in HORROR[:5]] + [
    {"film": "31", "stars": 1}
]


def post_json(client, endpoint, **body):
    return client.post(f"/api/v1/{endpoint}", body, content_type="application/json")


def test_recommendations_include_predicted_stars_and_explanations(site, client):
    films = post_json(client, "recommendations", ratings=HORROR_FAN_RATINGS, limit=5).json()["films"]
    assert [film["genres"] for film in films] == [["Horror"]] * 5
    assert all(film["predicted"] > 3.5 for film in films)
    reasons = [reason for film in films for reason in film["because"]]
    assert len(reasons) >= 5
    assert all(reason["id"] in HORROR[:5] and reason["stars"] >= 4 for reason in reasons)


@pytest.mark.parametrize("method", METHODS)
def test_the_api_and_the_page_give_the_same_list(site, client, member, member_client, method):
    rate_films(member, dict.fromkeys(HORROR[:5], 5) | {31: 1})
    films = post_json(client, "recommendations", ratings=HORROR_FAN_RATINGS, method=method).json()["films"]
    assert [film["id"] for film in films] == get_card_ids(member_client.get("/recommendations/", {"method": method}))


def test_an_empty_history_gets_the_popular_list(site, client):
    response_body = post_json(client, "recommendations", ratings=[], limit=3).json()
    assert response_body["popular"]
    assert len(response_body["films"]) == 3


def test_predictions_are_in_request_order_with_an_interval(site, client):
    liked, disliked, repeated = post_json(
        client, "predictions", ratings=HORROR_FAN_RATINGS, films=["10", "40", "10"]
    ).json()["predictions"]
    assert liked == repeated
    assert disliked["low"] < disliked["stars"] < liked["stars"] <= liked["high"]


@pytest.mark.parametrize("fixture_name", ["site", "catalog"], ids=["a new film", "no model"])
def test_best_predicts_an_unindexed_film_where_knn_returns_null(request, client, fixture_name):
    request.getfixturevalue(fixture_name)
    body = {"ratings": HORROR_FAN_RATINGS, "films": [str(make_film().pk)]}
    best, knn = (
        post_json(client, "predictions", **body, method=name).json()["predictions"] for name in ("best", "pearson")
    )
    assert 3.5 < best[0]["stars"] < 5
    assert knn == [{"stars": None, "low": None, "high": None}]


@pytest.mark.parametrize(
    "rated_at", ["2015-03-01", "2015-03-01T10:00:00+02:00", "0001-01-01T00:00:00+10:00", "9999-12-31"]
)
def test_any_iso_date_is_accepted(site, client, rated_at):
    assert (
        post_json(
            client, "recommendations", ratings=[HORROR_FAN_RATINGS[0] | {"rated_at": rated_at}, HORROR_FAN_RATINGS[1]]
        ).status_code
        == 200
    )


def test_the_last_rating_of_a_duplicated_film_is_used(site, client):
    with_duplicate, without_duplicate = ([{"film": "1", "stars": 1}, *HORROR_FAN_RATINGS], HORROR_FAN_RATINGS)
    assert (
        post_json(client, "recommendations", ratings=with_duplicate).json()
        == post_json(client, "recommendations", ratings=without_duplicate).json()
    )


@pytest.mark.parametrize(
    ("endpoint", "body", "field"),
    [
        ("recommendations", {"ratings": [{"film": "999", "stars": 4}]}, "film"),
        ("recommendations", {"ratings": [{"film": "1\x00", "stars": 4}]}, "film"),
        ("recommendations", {"ratings": [{"film": "\ud800", "stars": 4}]}, "film"),
        ("recommendations", {"ratings": [{"film": "1", "stars": 4.2}]}, "stars"),
        ("recommendations", {"ratings": [{"film": "1", "stars": float("nan")}]}, "stars"),
        ("recommendations", {"ratings": [{"film": "1", "stars": 4, "rated_at": "soon"}]}, "rated_at"),
        ("recommendations", {"ratings": [HORROR_FAN_RATINGS[0]] * 20_001}, "ratings"),
        ("recommendations", {"ratings": [], "limit": 0}, "limit"),
        ("recommendations", {"ratings": [], "method": "nope"}, "method"),
        ("predictions", {"ratings": [], "films": ["tmdb:1"]}, "films"),
        ("predictions", {"ratings": [], "films": ["1"] * 5_001}, "films"),
    ],
)
def test_invalid_input_is_rejected_with_the_field_name(catalog, client, endpoint, body, field):
    response = post_json(client, endpoint, **body)
    assert response.status_code == 422
    assert field in response.json()["detail"][0]["loc"]
