import pytest

from classifier.algorithms.registry import METHODS
from classifier.services import MAX_TEXT_LENGTH
from tests.classifier.synthetic_plots import WESTERN_PLOT


@pytest.mark.parametrize("method", METHODS)
def test_genres_are_sorted_by_descending_probability(published_model, call_api, method):
    genres = call_api(WESTERN_PLOT, method=method).json()["genres"]
    assert genres[0] == {"name": "Western", "probability": pytest.approx(1, abs=0.2), "assigned": True}
    assert [genre["assigned"] for genre in genres] == [True, False, False]
    assert genres[1]["probability"] >= genres[2]["probability"]


@pytest.mark.parametrize("method", METHODS)
def test_an_unclassifiable_text_gets_no_genres(published_model, call_api, method):
    for text in ["", " \n", "?!", "the and of", "1234 5", "qwxz vbnm", "A submarine sinks", "\x00", "🎬"]:
        body = call_api(text, method=method).json()
        assert body["genres"] == []
        assert body["notice"].startswith("Cannot tell")


def test_a_text_of_the_maximum_length_is_classified(published_model, call_api):
    assert call_api((WESTERN_PLOT * 2000)[:MAX_TEXT_LENGTH]).json()["genres"][0]["name"] == "Western"


@pytest.mark.parametrize(
    ("text", "method", "field"),
    [
        (None, "best", "text"),
        ("a" * (MAX_TEXT_LENGTH + 1), "best", "text"),
        ("\ud800", "best", "text"),
        ("", "x", "method"),
    ],
    ids=["no text", "too long", "a lone surrogate", "an unknown method"],
)
def test_invalid_input_is_rejected_with_its_field_name(db, call_api, text, method, field):
    response = call_api(text, method=method)
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"][-1] == field


def test_without_a_model_the_response_has_a_notice(films, call_api):
    assert call_api(WESTERN_PLOT).json() == {"genres": [], "notice": "The genre model has not been built yet."}
