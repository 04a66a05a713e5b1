import pytest

from recsite.catalog.priors import refresh_renown
from search.dataset import load_documents
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db


def test_an_unrated_film_is_indexed_with_its_renown_series_tags_and_directors():
    film = make_film(
        director="Ann Lee", cast=["Bob Ray"], tags=["cosy"], countries=["Peru"], series="Saga", renown_level=7
    )
    refresh_renown()
    document = load_documents()[film.pk]
    assert (document.renown, document.series, document.tags, document.directors) == (7, "Saga", ["cosy"], ["Ann Lee"])
