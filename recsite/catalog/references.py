"""The base of a member's rows that name a film which the catalog may lack."""

from django.db import models

from recsite.catalog.models import Film
from recsite.catalog.titles import MAX_TITLE_LENGTH


class FilmReference(models.Model):
    """`film` is null until the row is matched. The other fields are as imported, and are displayed until then."""

    film = models.ForeignKey(Film, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    title = models.CharField(max_length=MAX_TITLE_LENGTH, blank=True)
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    imdb_id = models.CharField(max_length=11, blank=True)
    tmdb_id = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        abstract = True
