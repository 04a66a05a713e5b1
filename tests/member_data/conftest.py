import pytest

from tests.support.factories import make_film


@pytest.fixture
def heat(db):
    return make_film("Heat", 1995, imdb_id="tt0113277", tmdb_id=949, movielens_id=6)


@pytest.fixture
def jaws(db):
    return make_film("Jaws", 1975, imdb_id="tt0073195", tmdb_id=578, movielens_id=1387)


@pytest.fixture
def same_title_films(db):
    return [make_film("Emma", 1996, director=director) for director in ("McGrath", "Lawrence")]
