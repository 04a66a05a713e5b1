from typing import Self

from django.db import models

from recsite.catalog.models import Film


class SuggestionQuerySet(models.QuerySet["Suggestion"]):
    def pending(self) -> Self:
        """Suggestions whose film is still listed, has no genre, and has the description that was classified."""
        return self.filter(
            film__status=Film.Status.LISTED, film__genres=None, film__description=models.F("description")
        )


class Suggestion(models.Model):
    """Predicted genres for a film that has none. Stored, so that staff accept exactly what was displayed."""

    # No database constraint: each recompute replaces all rows, and a row must never block a film's deletion.
    film = models.OneToOneField(Film, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    description = models.TextField()
    genres = models.JSONField(help_text="Pairs of a name and its probability, likeliest first.")
    confidence = models.FloatField(help_text="The mean of those probabilities.")

    objects = SuggestionQuerySet.as_manager()

    class Meta:
        verbose_name = "genre suggestion"

    def __str__(self) -> str:
        return f"Genres for {self.film}"


class Accuracy(Suggestion):
    """A proxy that gives the evaluation report, which is in the model's manifest, an admin page and a permission."""

    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name_plural = "accuracy of the methods"
