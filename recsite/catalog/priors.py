"""`Film.renown`: how widely a film is known, on one scale for all sources. Each step is twice the audience."""

from collections.abc import Collection
from itertools import batched

from django.db.models import Expression, F, FloatField, Max, Value
from django.db.models.functions import Cast, Coalesce, Greatest, Log, Power, Round

from recsite.catalog.attributes import MAX_LEVEL
from recsite.catalog.models import Film
from recsite.core import bulk

# Added to the highest rating count, so that a small community cannot make a film famous.
PRIOR_MAX_RATING_COUNT = 2000
FILMS_PER_TRANSACTION = 2000


def refresh_renown(film_ids: Collection[int] | None = None) -> None:
    """Recompute `Film.renown` for `film_ids`, or for every film."""
    renown = _build_renown_expression()
    films = Film.objects.all() if film_ids is None else Film.objects.filter(pk__in=film_ids)
    throttle = bulk.WriteThrottle()
    for batch in batched(list(films.exclude(renown=renown).values_list("id", flat=True)), FILMS_PER_TRANSACTION):
        with throttle.open_transaction():
            Film.objects.filter(pk__in=batch).update(renown=renown)


def _build_renown_expression() -> Expression:
    max_count = Film.objects.listed().aggregate(count=Max("rating_count"))["count"] or 0
    audience_per_rating = (2**MAX_LEVEL - 1) / (max_count + PRIOR_MAX_RATING_COUNT)
    from_ratings = Log(2, 1 + F("rating_count") * audience_per_rating)
    from_sitelinks = Log(2, 1 + Power(Coalesce("sitelink_count", 0) / Value(5.0), 2))
    return Round(Coalesce(Cast("renown_level", FloatField()), Greatest(from_ratings, from_sitelinks)), 2)
