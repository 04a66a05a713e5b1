"""Fingerprints of the engines' inputs, so that a scheduled recompute can skip an engine whose inputs are unchanged."""

import hashlib
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from recsite.catalog.attributes import ATTRIBUTE_FIELDS, RELATED_ATTRIBUTES
from recsite.catalog.models import Film
from recsite.engines.registry import Engine
from recsite.ratings.models import Dataset, Rater, Rating

# It equals no fingerprint of inputs, so the next recompute always replaces a preliminary model.
PRELIMINARY_FINGERPRINT = "preliminary"


class InputFingerprints:
    """Hashes rows instead of comparing `updated_at`, which a bulk update can bypass.

    Imported ratings are immutable, so the digest of their data set stands for them.
    """

    def __init__(self, text_model: str) -> None:
        self.text_model = text_model

    def compute_fingerprint(self, engine: Engine) -> str:
        if not engine.uses_aggregates:
            return f"{self.text_model} {self._catalog_digest}"
        ratings_digest = self._member_ratings_digest if engine.uses_ratings else ""
        datasets_digest = _hash_rows(Dataset.objects.filter(published=True).values_list("id", "digest"))
        digests = [self.sharing_members_digest, self.text_model, self._catalog_digest, datasets_digest, ratings_digest]
        return " ".join(digests).strip()

    @cached_property
    def sharing_members_digest(self) -> str:
        """The prefix of the fingerprint of an engine that uses the films' aggregates, which count their ratings."""
        return _hash_rows(Rater.objects.sharing_members().values_list("id"))

    @cached_property
    def _catalog_digest(self) -> str:
        return compute_catalog_digest()

    @cached_property
    def _member_ratings_digest(self) -> str:
        ratings = Rating.objects.filter(rater__in=Rater.objects.sharing_members())
        return _hash_rows(ratings.values_list("rater", "film", "half_stars", "timestamp"))


def compute_catalog_digest() -> str:
    """Hash each film's status and declared attributes."""
    return _hash_rows(
        Film.objects.values_list("id", "status", "merged_into", *ATTRIBUTE_FIELDS),
        *(
            table.get_queryset().values_list("film", *table.filters, table.value_field)
            for _, table in RELATED_ATTRIBUTES
        ),
    )


def _hash_rows(*querysets: QuerySet[Any, Any]) -> str:
    digest = hashlib.sha256()
    for queryset in querysets:
        for row in queryset.order_by("pk").iterator():
            digest.update(repr(row).encode())
    return digest.hexdigest()[:32]
