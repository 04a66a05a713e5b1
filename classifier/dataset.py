"""Load the catalog as labeled examples, and decide which films and genres are eligible for training."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from django.db.models import Count, QuerySet

from classifier.algorithms.data import Examples, Text
from recsite.catalog.models import Film, Genre
from recsite.core.progress import Progress
from recsite.engines.registry import InsufficientDataError
from recsite.text.embeddings import embed_texts
from recsite.text.normalization import normalize_text

MIN_TRAINING_FILMS = 20
MIN_FILMS_PER_CLASS = 5  # for both the positive and the negative class of a genre


class DescribedFilm(NamedTuple):
    id: int
    description: str


@dataclass(frozen=True)
class Dataset:
    films: list[DescribedFilm]  # every listed film with a description
    texts: list[Text]  # parallel to `films`
    genres: list[str]  # the columns of `examples.labels`
    examples: Examples
    excluded_genres_notice: str  # empty if no genre is excluded
    encoder_metadata: dict[str, str]


def get_described_films() -> QuerySet[Film]:
    return Film.objects.listed().exclude(description="")


def get_training_films() -> QuerySet[Film]:
    """Return the films eligible for training and evaluation.

    An encyclopedia lead names the genre, which leaks the label. Predicted genres would create a feedback loop.
    """
    films = get_described_films().exclude(description_kind=Film.DescriptionKind.LEAD)
    return films.exclude(genres_from=Film.GenresFrom.PREDICTED)


def load_dataset(progress: Progress, words_only: bool = False) -> Dataset:
    """Raise `InsufficientDataError` with fewer than MIN_TRAINING_FILMS distinct descriptions, or no trainable genre."""
    progress.start_step("Reading descriptions")
    films = list(map(DescribedFilm._make, get_described_films().order_by("id").values_list(*DescribedFilm._fields)))
    genres_by_film = _load_genres_by_film()
    rows = [row for row, film in enumerate(films) if film.id in genres_by_film and normalize_text(film.description)]
    label_sets = [genres_by_film[films[row].id] for row in rows]
    genres, excluded_genres_notice = _select_trainable_genres(Counter(chain.from_iterable(label_sets)), len(label_sets))
    if message := _check_description_count(len({normalize_text(films[row].description) for row in rows})):
        raise InsufficientDataError(message)
    if not genres and excluded_genres_notice:
        raise InsufficientDataError(excluded_genres_notice)

    sentences = [film.description for film in films] + [f"A {genre} film." for genre in genres]
    embedding = embed_texts(sentences, progress.start_step, words_only)
    vectors = np.zeros((len(sentences), 0), np.float32) if embedding.vectors is None else embedding.vectors
    texts = [Text.from_string(film.description, vector) for film, vector in zip(films, vectors, strict=False)]
    labels = np.array([[genre in label_set for genre in genres] for label_set in label_sets])
    examples = Examples([texts[row] for row in rows], labels, vectors[len(films) :])
    return Dataset(films, texts, genres, examples, excluded_genres_notice, embedding.metadata)


def check_training_data() -> str:
    """Return why the catalog is insufficient for training, or "". Uses aggregate queries and loads no description."""
    labeled_films = get_training_films().filter(genres__isnull=False)
    description_count = labeled_films.values("description").distinct()[:MIN_TRAINING_FILMS].count()
    if message := _check_description_count(description_count):
        return message
    genre_counts = Counter(dict(labeled_films.values_list("genres__name").annotate(Count("id"))))
    film_count = labeled_films.values("id").distinct().count()
    genres, excluded_genres_notice = _select_trainable_genres(genre_counts, film_count)
    return "" if genres else excluded_genres_notice


def _check_description_count(description_count: int) -> str:
    """Return a message if `description_count` is below MIN_TRAINING_FILMS, otherwise an empty string."""
    if description_count >= MIN_TRAINING_FILMS:
        return ""
    return (
        f"There are too few described films to learn genres from. It takes {MIN_TRAINING_FILMS} with a genre and a "
        f"plot description of their own, and the catalogue has {description_count}."
    )


def _load_genres_by_film() -> dict[int, set[str]]:
    genres_by_film = defaultdict(set)
    for film_id, genre in get_training_films().filter(genres__isnull=False).values_list("id", "genres__name"):
        genres_by_film[film_id].add(genre)
    return genres_by_film


def _select_trainable_genres(genre_counts: Counter[str], film_count: int) -> tuple[list[str], str]:
    """Return the genres with MIN_FILMS_PER_CLASS positives and negatives, and a notice that lists the other genres."""
    genres = sorted(
        genre for genre, count in genre_counts.items() if min(count, film_count - count) >= MIN_FILMS_PER_CLASS
    )
    excluded_genres = Genre.objects.filter(films__status=Film.Status.LISTED).exclude(name__in=genres).distinct()
    details = ", ".join(f"{genre} ({genre_counts[genre.name]:,} of {film_count:,} films)" for genre in excluded_genres)
    if not details:
        return genres, ""
    return genres, (
        f"Too rare to learn, or too common: {details}. "
        f"A genre needs {MIN_FILMS_PER_CLASS} described films that have it and {MIN_FILMS_PER_CLASS} that do not."
    )
