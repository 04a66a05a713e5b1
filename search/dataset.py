"""Load the films that search indexes from the database."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Max

from recsite.catalog.models import Film
from recsite.catalog.queries import (
    get_directors_by_film,
    get_genres_by_film,
    get_keywords_by_film,
    get_people_by_film,
    get_tags_by_film,
    get_titles_by_film,
)
from recsite.core.progress import Progress
from recsite.engines.registry import InsufficientDataError
from search.algorithms.protocol import Document


class SearchDataset(NamedTuple):
    film_ids: list[int]  # ascending
    documents: list[Document]  # in the order of `film_ids`
    last_updated_at: datetime  # the maximum of `Film.updated_at`


def load_dataset(progress: Progress) -> SearchDataset:
    progress.start_step("Reading the catalogue")
    # Read before the films, so that a film saved in between counts as newer than the model.
    last_updated_at = Film.objects.aggregate(latest=Max("updated_at"))["latest"]
    documents_by_id = load_documents()
    if not (last_updated_at and documents_by_id):
        raise InsufficientDataError("There are no films to search. Import some first.")
    return SearchDataset(list(documents_by_id), list(documents_by_id.values()), last_updated_at)


def load_documents() -> dict[int, Document]:
    """Return the listed films by ascending id."""
    films = list(
        Film.objects.listed().order_by("id").values_list("id", "title", "description", "year", "renown", "series")
    )
    titles, people, directors = get_titles_by_film(), get_people_by_film(), get_directors_by_film()
    keywords, genres, tags = get_keywords_by_film(), get_genres_by_film(), get_tags_by_film()
    return {
        film_id: Document(
            title,
            description,
            year,
            alternate_titles=[alternate for alternate in titles[film_id] if alternate != title],
            people=people[film_id],
            keywords=keywords[film_id],
            genres=genres[film_id],
            renown=renown,
            series=series,
            tags=tags[film_id],
            directors=directors[film_id],
        )
        for film_id, title, description, year, renown, series in films
    }
