import pytest
from django.core.management import call_command

from recsite.catalog.models import Keyword
from tests.search.films import FILMS
from tests.support.factories import make_film


@pytest.fixture
def catalog(db):
    """The films_by_title films by title. For a duplicate title, the value is the later document."""
    films_by_title = {}
    for document in FILMS:
        film = make_film(
            document.title, document.year, document.genres, cast=document.people, description=document.description
        )
        for title in document.alternate_titles:
            film.titles.create(text=title)
        Keyword.objects.bulk_create(Keyword(film=film, name=name) for name in document.keywords)
        films_by_title[document.title] = film
    return films_by_title


@pytest.fixture
def films(catalog):
    """The same films, with a search model built."""
    call_command("recompute", "search")
    return catalog
