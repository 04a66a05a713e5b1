"""The one declaration of each film attribute.

A declaration supplies the model field, the column aliases and cell parser for operators' tables (`columns`), the
upsert rule (`film_state`), the merge rule (`merge`), the admin fieldset, the film page and the
recompute fingerprint. To add an attribute, add a field to `FilmAttributes` and run `makemigrations`:

    studios = declare(
        StringListField(default=list, blank=True),
        Attribute(aliases=["studios", "studio"], parse_cell=parse_names, page_label="Studio"),
    )
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from typing import Any

from django.apps import apps
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from recsite.catalog import cells
from recsite.catalog.cells import parse_description, parse_genre_labels, parse_names, parse_poster_url
from recsite.catalog.fields import StringListField
from recsite.tabular.values import VALID_YEARS, parse_id, parse_imdb_id, parse_year

MAX_CREDITS_PER_ROLE = 30
MAX_KEYWORDS = 60
MAX_FACETS_PER_KIND = 20
MAX_LEVEL = 9
MAX_SERIES_POSITION = 999
MAX_SITELINK_COUNT = 999
# The fields of `Film` that the site maintains itself, and that no source supplies.
DERIVED_FIELDS = (
    *("id", "status", "added_by", "merged_into", "updated_at", "provenance"),
    *("rating_count", "rating_mean", "weighted_mean", "histogram", "renown"),
)


class UpdatePolicy(Enum):
    """How an upsert and a merge combine two values. No upsert overwrites a staff edit or erases a value."""

    # Upsert: a source of higher priority, or the value's own source, replaces it. Merge: fills an empty value.
    SOURCE_PRIORITY = auto()
    # Upsert and merge: fills an empty value.
    FILL_EMPTY = auto()
    # For lists. Upsert and merge: appends the missing items.
    UNION = auto()
    # Upsert and merge: `get_description_priority` decides. The value's own source also replaces it.
    DESCRIPTION_PRIORITY = auto()
    # Upsert and merge: `get_genre_priority` decides.
    GENRE_PRIORITY = auto()
    # As `SOURCE_PRIORITY`, but a series without a position never replaces one with a position.
    SERIES = auto()


@dataclass(frozen=True)
class RelatedTable:
    """Where a list is stored as one row per item: in `value_field` of the rows that match `filters`."""

    model_name: str
    value_field: str
    filters: Mapping[str, str] = field(default_factory=dict)

    @property
    def model(self) -> type[models.Model]:
        return apps.get_model("catalog", self.model_name)

    def get_queryset(self) -> models.QuerySet[Any]:
        return self.model._default_manager.filter(**self.filters).order_by("id")


@dataclass(frozen=True, kw_only=True)
class Attribute:
    # The column headers that denote it, preferred first.
    aliases: Sequence[str]
    # Returns a falsy value for an empty cell, and raises `RowError` for an invalid one.
    parse_cell: Callable[[str], Any]
    policy: UpdatePolicy = UpdatePolicy.SOURCE_PRIORITY
    # The title of its admin fieldset; None for the first, untitled one.
    fieldset: str | None = None
    # Its heading among the facts on the film page. If empty, the page omits it or lays it out itself.
    page_label: str = ""
    # The filter that the film page links each value to.
    filter_parameter: str = ""
    # The name and the URL format of the page on another site that the value identifies.
    external_link: tuple[str, str] | None = None
    # For an external id, its key in `FilmRecord.ids`. Records are matched to films by it.
    id_kind: str = ""
    # The fields of `Film` that qualify the value, and are replaced together with it.
    metadata_fields: Sequence[str] = ()
    # For a list.
    max_items: int | None = None
    ignores_case: bool = False
    related_table: RelatedTable | None = None

    # `_bind` derives these where the declaration omits them.
    name: str = ""
    column_key: str = ""  # its key in `COLUMN_ALIASES`
    is_list: bool = False


_declarations: list[tuple[models.Field[Any, Any], Attribute]] = []


def declare[F: models.Field[Any, Any]](model_field: F, attribute: Attribute) -> F:
    """Register `attribute`, and return `model_field` unchanged so that type checkers see an ordinary field."""
    _declarations.append((model_field, attribute))
    return model_field


def _describe_id(kind: str, aliases: Sequence[str], parse_cell: Callable[[str], Any], **options: Any) -> Attribute:
    return Attribute(
        id_kind=kind, aliases=aliases, parse_cell=parse_cell, policy=UpdatePolicy.FILL_EMPTY, fieldset="Ids", **options
    )


def _declare_prior(label: str, aliases: Sequence[str], maximum: int, help_text: str) -> Any:
    validators = [MinValueValidator(1), MaxValueValidator(maximum)]
    return declare(
        models.PositiveSmallIntegerField(label, null=True, blank=True, validators=validators, help_text=help_text),
        Attribute(
            aliases=aliases,
            parse_cell=partial(cells.parse_bounded_integer, label=label, maximum=maximum),
            fieldset="Priors",
        ),
    )


class FilmAttributes(models.Model):
    """The attributes that are columns of `Film`."""

    # External ids, most reliable first. TMDB's come last because MovieLens repeats some.
    movielens_id = declare(
        models.PositiveIntegerField("MovieLens id", null=True, blank=True, unique=True),
        _describe_id("movielens", ["movielensId", "movieId"], partial(parse_id, label="MovieLens id")),
    )
    imdb_id = declare(
        models.CharField("IMDb id", max_length=12, blank=True, db_index=True),
        _describe_id(
            "imdb",
            ["imdbId", "imdb", "tconst", "const"],
            parse_imdb_id,
            external_link=("IMDb", "https://www.imdb.com/title/{}/"),
        ),
    )
    wikidata_id = declare(
        models.CharField(
            "Wikidata id",
            max_length=12,
            blank=True,
            db_index=True,
            validators=[RegexValidator(rf"\A{cells.WIKIDATA_ID.pattern}\Z", "A Wikidata id looks like Q83495.")],
        ),
        _describe_id("wikidata", ["wikidataId", "wikidata", "qid"], cells.parse_wikidata_id),
    )
    tmdb_id = declare(
        models.PositiveIntegerField("TMDB id", null=True, blank=True, db_index=True),
        _describe_id(
            "tmdb",
            ["tmdbId", "tmdb"],
            partial(parse_id, label="TMDB id"),
            external_link=("TMDB", "https://www.themoviedb.org/movie/{}"),
        ),
    )
    wikipedia_title = declare(
        models.CharField("English Wikipedia article", max_length=cells.MAX_NAME_LENGTH, blank=True),
        Attribute(
            aliases=["wikipedia", "wikipedia title"],
            parse_cell=cells.parse_wikipedia_title,
            fieldset="Ids",
            external_link=("Wikipedia", "https://en.wikipedia.org/wiki/{}"),
        ),
    )
    letterboxd_slug = declare(
        models.CharField(
            "Letterboxd slug",
            max_length=cells.MAX_NAME_LENGTH,
            blank=True,
            validators=[RegexValidator(rf"\A{cells.LETTERBOXD_SLUG.pattern}\Z", "A slug looks like the-matrix.")],
        ),
        Attribute(
            aliases=["letterboxd", "letterboxd slug"],
            parse_cell=cells.parse_letterboxd_slug,
            fieldset="Ids",
            external_link=("Letterboxd", "https://letterboxd.com/film/{}/"),
        ),
    )

    title = declare(
        models.CharField(max_length=500),
        Attribute(
            aliases=["title", "film title", "movie title", "primaryTitle", "film", "movie", "name"],
            parse_cell=str,
        ),
    )
    year = declare(
        models.PositiveSmallIntegerField(
            null=True, blank=True, validators=[MinValueValidator(VALID_YEARS[0]), MaxValueValidator(VALID_YEARS[-1])]
        ),
        Attribute(aliases=["year", "release year", "startYear"], parse_cell=parse_year),
    )
    runtime = declare(
        models.PositiveSmallIntegerField(
            null=True, blank=True, validators=[MinValueValidator(1)], help_text="Minutes."
        ),
        Attribute(
            aliases=["runtime", "runtimeMinutes", "runtime (mins)", "running time", "duration", "minutes"],
            parse_cell=cells.parse_runtime,
        ),
    )
    series = declare(
        models.CharField(max_length=cells.MAX_NAME_LENGTH, blank=True, db_index=True),
        Attribute(
            aliases=["series", "franchise"],
            parse_cell=cells.parse_series,
            policy=UpdatePolicy.SERIES,
            metadata_fields=["series_position"],
        ),
    )
    description = declare(
        models.TextField(blank=True),
        Attribute(
            aliases=["overview", "description", "plot", "synopsis", "summary"],
            parse_cell=parse_description,
            policy=UpdatePolicy.DESCRIPTION_PRIORITY,
            metadata_fields=["description_kind", "description_source", "description_licence"],
            fieldset="Description",
        ),
    )
    poster_url = declare(
        models.URLField(max_length=500, blank=True),
        Attribute(aliases=["poster url", "poster"], parse_cell=parse_poster_url),
    )

    # What stands in for ratings where a film has few. Never shown as a rating.
    renown_level = _declare_prior("renown level", ["renown"], MAX_LEVEL, "How widely it is known, from 1 to 9.")
    acclaim_level = _declare_prior("acclaim level", ["acclaim"], MAX_LEVEL, "How well it is regarded, from 1 to 9.")
    sitelink_count = _declare_prior(
        "sitelink count", ["sitelinks"], MAX_SITELINK_COUNT, "The number of Wikimedia sites that have a page about it."
    )
    review_score = _declare_prior("review score", ["review score"], 100, "The critics' score, out of 100.")

    class Meta:
        abstract = True


def _describe_facet(
    name: str, kind: str, aliases: Sequence[str], parse_cell: Callable[[str], Any], page_label: str = ""
) -> Attribute:
    table = RelatedTable("Facet", "name", {"kind": kind})
    return Attribute(
        name=name,
        related_table=table,
        aliases=aliases,
        parse_cell=parse_cell,
        max_items=MAX_FACETS_PER_KIND,
        page_label=page_label,
        filter_parameter=kind,
    )


# The lists that have a table of their own, because queries filter or join on their items.
_RELATED_DECLARATIONS = (
    Attribute(
        name="genres",
        related_table=RelatedTable("Film_genres", "genre__name"),
        aliases=["genres", "genre"],
        parse_cell=parse_genre_labels,
        policy=UpdatePolicy.GENRE_PRIORITY,
        metadata_fields=["genres_from"],
    ),
    Attribute(
        name="titles",
        related_table=RelatedTable("Title", "text"),
        aliases=["other titles", "alternate titles", "alternative titles", "aka"],
        parse_cell=parse_names,
        policy=UpdatePolicy.UNION,
    ),
    Attribute(
        name="directors",
        related_table=RelatedTable("Credit", "name", {"role": "director"}),
        aliases=["director", "directors"],
        page_label="Directed by",
        filter_parameter="director",
        parse_cell=parse_names,
        max_items=MAX_CREDITS_PER_ROLE,
    ),
    Attribute(
        name="cast",
        related_table=RelatedTable("Credit", "name", {"role": "actor"}),
        aliases=["cast", "actors"],
        page_label="With",
        filter_parameter="actor",
        parse_cell=parse_names,
        max_items=MAX_CREDITS_PER_ROLE,
    ),
    _describe_facet(
        "countries", "country", ["country", "countries", "country of origin"], cells.parse_countries, "Country"
    ),
    _describe_facet(
        "languages", "language", ["language", "languages", "original language"], cells.parse_languages, "Language"
    ),
    # A column named `tags` holds free text, so it belongs to `keywords`.
    _describe_facet("tags", "tag", ["site tags"], cells.parse_tags),
    Attribute(
        name="keywords",
        related_table=RelatedTable("Keyword", "name"),
        aliases=["keywords", "tags"],
        parse_cell=parse_names,
        policy=UpdatePolicy.UNION,
        max_items=MAX_KEYWORDS,
        ignores_case=True,
    ),
)


def _bind(attribute: Attribute, name: str, *, is_list: bool) -> Attribute:
    return replace(
        attribute,
        name=name,
        column_key=attribute.column_key or attribute.id_kind or name,
        is_list=is_list,
    )


COLUMN_ATTRIBUTES = tuple(
    _bind(attribute, model_field.name, is_list=isinstance(model_field, StringListField))
    for model_field, attribute in _declarations
)
ATTRIBUTES = (
    *COLUMN_ATTRIBUTES,
    *(_bind(attribute, attribute.name, is_list=True) for attribute in _RELATED_DECLARATIONS),
)
RELATED_ATTRIBUTES = [(attribute, attribute.related_table) for attribute in ATTRIBUTES if attribute.related_table]
# Every column of `Film` that a declaration covers.
ATTRIBUTE_FIELDS = (
    *(attribute.name for attribute in COLUMN_ATTRIBUTES),
    *(name for attribute in ATTRIBUTES for name in attribute.metadata_fields),
)
# The field name by id kind, most reliable first.
ID_FIELDS = {attribute.id_kind: attribute.name for attribute in ATTRIBUTES if attribute.id_kind}


def get_attribute_value(film: FilmAttributes, attribute: Attribute) -> Any:
    """Return the stored value. An attribute with a `related_table` costs one query."""
    if table := attribute.related_table:
        return list(table.get_queryset().filter(film=film).values_list(table.value_field, flat=True))
    return getattr(film, attribute.name)
