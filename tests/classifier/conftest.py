import pytest

from tests.classifier.synthetic_plots import create_films, run_recompute


@pytest.fixture
def films(db):
    return create_films()


@pytest.fixture
def published_model(films):
    run_recompute()


@pytest.fixture
def call_api(client):
    def post_text(text, **options):
        return client.post("/api/v1/classify", {"text": text, **options}, content_type="application/json")

    return post_text
