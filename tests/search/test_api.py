import pytest

pytestmark = pytest.mark.django_db


def post_search(client, **body):
    return client.post("/api/v1/search", body, content_type="application/json")


def test_the_response_includes_each_film_with_its_score(client, films):
    response_body = post_search(client, query="jwas", limit=1).json()
    assert response_body["films"][0].pop("score") > 0
    film = {"id": films["Jaws"].id, "title": "Jaws", "year": 1975, "genres": ["Horror"]}
    assert response_body == {
        "films": [film | dict.fromkeys(["movielens_id", "tmdb_id", "imdb_id"])],
        "did_you_mean": "Jaws",
    }


def test_the_method_can_be_chosen(client, films):
    assert [
        len(post_search(client, query="stallone", method=method).json()["films"]) for method in ("best", "tfidf")
    ] == [2, 0]


@pytest.mark.parametrize(
    ("field", "value"), [("query", "x" * 2001), ("query", None), ("query", "\ud800"), ("limit", 0), ("method", "magic")]
)
def test_invalid_input_is_rejected_with_the_field_name(client, field, value):
    response = post_search(client, **{"query": "heat", field: value})
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"][-1] == field


def test_the_schema_lists_the_methods(client):
    schema = client.get("/api/v1/openapi.json").json()["components"]["schemas"]["SearchIn"]
    assert schema["properties"]["method"]["enum"] == ["best", "tfidf"]
