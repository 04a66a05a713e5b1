"""Genres for films that have none: suggested by a recompute, accepted by staff."""

from collections.abc import Iterator, Sequence
from itertools import batched

from django.db.models import QuerySet
from django.utils import timezone

from classifier.algorithms.attribution import says_something, spellings
from classifier.algorithms.protocol import Model
from classifier.algorithms.registry import DEFAULT
from classifier.dataset import Corpus, described
from classifier.models import Suggestion
from recsite.catalog.models import Film, Genre
from recsite.core.bulk import WriteThrottle

FILMS_PER_TURN = 500


def replace(catalogue: Corpus, model: Model) -> None:
    bare = set(described().filter(genres=None).values_list("id", flat=True))
    rows = [row for row, film in enumerate(catalogue.films) if film.id in bare]
    fresh = [each for batch in batched(rows, FILMS_PER_TURN) for each in _suggest(catalogue, model, batch)]
    Suggestion.objects.all().delete()
    turns = WriteThrottle()
    for suggestions in batched(fresh, FILMS_PER_TURN):
        with turns.take():
            Suggestion.objects.bulk_create(suggestions)


def _suggest(catalogue: Corpus, model: Model, rows: Sequence[int]) -> Iterator[Suggestion]:
    verdicts = model.judge([catalogue.texts[row] for row in rows])
    for row, order, chances, assigned in zip(
        rows, verdicts.order, verdicts.probabilities, verdicts.assigned, strict=True
    ):
        film, evidence = catalogue.films[row], model.evidence(catalogue.texts[row])
        if says_something(spellings(film.description, DEFAULT.split), evidence):
            genres = [(catalogue.genres[column], float(chances[column])) for column in order if assigned[column]]
            confidence = chances[assigned].mean()
            yield Suggestion(film_id=film.id, description=film.description, genres=genres, confidence=confidence)


def accept(chosen: QuerySet[Suggestion]) -> int:
    """Give the films their suggested genres, marked as predicted. Return how many films took them."""
    turns, accepted = WriteThrottle(), 0
    for film_ids in batched(list(chosen.values_list("pk", flat=True)), FILMS_PER_TURN):
        with turns.take():
            accepted += _accept(film_ids)
    return accepted


def _accept(film_ids: Sequence[int]) -> int:
    # An import may be giving these films real genres: wait for it, then look again.
    locked = list(Film.objects.filter(pk__in=film_ids).select_for_update().values_list("pk", flat=True))
    suggested = dict(Suggestion.objects.open().filter(pk__in=locked).values_list("pk", "genres"))
    genre_ids = dict(Genre.objects.values_list("name", "pk"))
    link = Film.genres.through
    link.objects.bulk_create(
        link(film_id=film_id, genre_id=genre_ids[name]) for film_id, genres in suggested.items() for name, _ in genres
    )
    return Film.objects.filter(pk__in=suggested).update(
        genres_from=Film.GenresFrom.PREDICTED, updated_at=timezone.now()
    )
