"""The film filters that the browse, search and recommendation pages share.

To add a filter, add one `FilterDefinition` to `FILTERS`. All three pages then accept its query parameter.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict

from recsite.catalog.attributes import MAX_FACETS_PER_KIND
from recsite.catalog.cells import MAX_RUNTIME_MINUTES, make_name_key
from recsite.catalog.countries import normalize_country, normalize_language
from recsite.catalog.genres import GENRES
from recsite.catalog.models import Credit, Facet, Film, FilmQuerySet
from recsite.catalog.tags import TAGS

if TYPE_CHECKING:  # Django's start-up must not import NumPy.
    from recsite.arrays.types import Ints, Mask

MIN_YEAR, MAX_YEAR = 1, 9999
NULL_CHARACTER_MESSAGE = "A name cannot hold a null character."


@dataclass(frozen=True)
class FilmColumns:
    """The per-film arrays that both the recommender's and search's models hold, as of their last build."""

    film_ids: Ints  # (films,) ascending
    years: Ints  # (films,) 0 where unknown
    genres: Mask  # (len(GENRES), films)


@dataclass(frozen=True)
class FilterDefinition:
    """One query parameter, and the films that a value of it selects.

    Both callables receive the value that `field` cleaned; that of a `MultipleChoiceField` is a sorted tuple.
    """

    parameter: str
    field: forms.Field
    # The condition must match a film at most once: use a subquery for a to-many relation, not a join.
    build_condition: Callable[[Any], Q]
    # Returns shape (films,). If None, each request derives the mask from `build_condition` with one query.
    build_mask: Callable[[Any, FilmColumns], Mask] | None = None
    error_message: str = ""  # replaces the field's own messages in `str(InvalidFilterError)`
    heading_format: str = ""  # appended to `FilmFilter.heading`, with the value in place of {}
    is_selective: bool = False  # whether the condition is an indexed lookup of a few film ids

    def clean_value(self, texts: Sequence[str]) -> Any:
        """Validate the parameter's raw values. Return None if they are blank."""
        texts = [text.strip() for text in texts]
        if isinstance(self.field, forms.MultipleChoiceField):
            return tuple(sorted(set(self.field.clean(list(filter(None, texts)))))) if any(texts) else None
        return self.field.clean(texts[-1]) if texts[-1] else None


def _define_genre_filter(parameter: str, *, exclude: bool = False, **options: Any) -> FilterDefinition:
    """Select the films that have any of the given genres, or with `exclude` those that have none."""

    def build_condition(names: Sequence[str]) -> Q:
        has_genre = Exists(Film.genres.through.objects.filter(film=OuterRef("pk"), genre__name__in=names))
        return Q(~has_genre if exclude else has_genre)

    def build_mask(names: Sequence[str], columns: FilmColumns) -> Mask:
        has_genre: Mask = columns.genres[GENRES.index(names[0])]
        for name in names[1:]:
            has_genre = has_genre | columns.genres[GENRES.index(name)]
        return ~has_genre if exclude else has_genre

    field = forms.MultipleChoiceField(choices=[(name, name) for name in GENRES])
    return FilterDefinition(parameter, field, build_condition, build_mask, "There is no such genre.", **options)


def _define_year_filter(
    parameter: str, field: forms.Field, to_range: Callable[[int], tuple[int, int]], **options: Any
) -> FilterDefinition:
    """Select the films whose year is in the inclusive range `to_range(value)`. A film with no year is in no range."""

    def get_bounds(value: int | str) -> tuple[int, int]:
        first_year, last_year = to_range(int(value))
        return max(first_year, MIN_YEAR), last_year

    def build_mask(value: int | str, columns: FilmColumns) -> Mask:
        first_year, last_year = get_bounds(value)
        return (columns.years >= first_year) & (columns.years <= last_year)

    return FilterDefinition(parameter, field, lambda value: Q(year__range=get_bounds(value)), build_mask, **options)


def _define_min_year_filter(parameter: str, field: forms.Field, **options: Any) -> FilterDefinition:
    return _define_year_filter(parameter, field, lambda year: (year, MAX_YEAR), heading_format="from {}", **options)


def _define_max_year_filter(parameter: str, field: forms.Field, **options: Any) -> FilterDefinition:
    return _define_year_filter(parameter, field, lambda year: (MIN_YEAR, year), heading_format="up to {}", **options)


def _define_credit_filter(parameter: str, roles: Sequence[str], heading_format: str) -> FilterDefinition:
    return FilterDefinition(
        parameter,
        forms.CharField(),
        lambda name: Q(pk__in=Credit.objects.filter(role__in=roles, key=make_name_key(name)).values("film")),
        error_message=NULL_CHARACTER_MESSAGE,
        heading_format=heading_format,
        is_selective=True,
    )


def _define_facet_filter(kind: Facet.Kind, field: forms.Field, **options: Any) -> FilterDefinition:
    """Select the films that have any of the given values. A predicted tag counts as a tag."""
    kinds = [kind, Facet.Kind.PREDICTED_TAG] if kind is Facet.Kind.TAG else [kind]

    def build_condition(names: Sequence[str]) -> Q:
        return Q(pk__in=Facet.objects.filter(kind__in=kinds, name__in=names).values("film"))

    return FilterDefinition(kind.value, field, build_condition, is_selective=True, **options)


def _define_runtime_filter(parameter: str, lookup: str, heading_format: str) -> FilterDefinition:
    """A film with no runtime is in no range."""
    return FilterDefinition(
        parameter,
        forms.IntegerField(min_value=1, max_value=MAX_RUNTIME_MINUTES),
        lambda minutes: Q(**{f"runtime__{lookup}": minutes}),
        error_message="A runtime is a number of minutes, such as 100.",
        heading_format=heading_format,
    )


class NamesField(forms.MultipleChoiceField):
    """Accepts any names, and respells each with `normalize_name`."""

    def __init__(self, normalize_name: Callable[[str], str]) -> None:
        super().__init__()
        self.normalize_name = normalize_name

    def to_python(self, value: Any) -> list[str]:
        return [self.normalize_name(name) for name in value[:MAX_FACETS_PER_KIND]]

    def valid_value(self, value: str) -> bool:
        return "\0" not in value


class DecadeField(forms.RegexField):
    """Any year stands for its decade."""

    def clean(self, value: Any) -> str:
        return f"{super().clean(value)[:3]}0"


FILTERS = {
    definition.parameter: definition
    for definition in (
        _define_genre_filter("genre"),
        _define_genre_filter("without", exclude=True, heading_format="without {}"),
        _define_year_filter(
            "decade",
            DecadeField(r"\A[0-9]{4}\Z"),
            lambda year: (year, year + 9),
            error_message="A decade looks like 1990.",
            heading_format="of the {}s",
        ),
        # The search form submits `since` and `until`, and the recommendation form `year_from` and `year_to`.
        _define_min_year_filter("since", forms.RegexField(r"\A\d{1,4}\Z"), error_message="A year looks like 1995."),
        _define_max_year_filter("until", forms.RegexField(r"\A\d{1,4}\Z"), error_message="A year looks like 1995."),
        _define_min_year_filter("year_from", forms.IntegerField(min_value=MIN_YEAR, max_value=MAX_YEAR)),
        _define_max_year_filter("year_to", forms.IntegerField(min_value=MIN_YEAR, max_value=MAX_YEAR)),
        _define_credit_filter("director", [Credit.Role.DIRECTOR], "directed by {}"),
        _define_credit_filter("actor", [Credit.Role.ACTOR], "with {}"),
        _define_credit_filter("person", Credit.Role.values, "by or with {}"),
        FilterDefinition(
            "series",
            forms.CharField(),
            lambda name: Q(series__iexact=name),
            error_message=NULL_CHARACTER_MESSAGE,
            heading_format="in the {} series",
        ),
        _define_facet_filter(
            Facet.Kind.COUNTRY,
            NamesField(normalize_country),
            error_message=NULL_CHARACTER_MESSAGE,
            heading_format="from {}",
        ),
        _define_facet_filter(
            Facet.Kind.LANGUAGE,
            NamesField(normalize_language),
            error_message=NULL_CHARACTER_MESSAGE,
            heading_format="in {}",
        ),
        _define_facet_filter(
            Facet.Kind.TAG,
            forms.MultipleChoiceField(choices=[(name, name) for name in TAGS]),
            error_message="There is no such tag.",
            heading_format="tagged {}",
        ),
        _define_runtime_filter("runtime_min", "gte", "of at least {} minutes"),
        _define_runtime_filter("runtime_max", "lte", "of at most {} minutes"),
    )
}


class InvalidFilterError(BadRequest):
    """The message describes the first invalid parameter. `field_errors` maps each one to its field's message."""

    def __init__(self, field_errors: dict[str, str]) -> None:
        parameter, field_error = next(iter(field_errors.items()))
        super().__init__(FILTERS[parameter].error_message or f"{parameter}: {field_error}")
        self.field_errors = field_errors


@dataclass(frozen=True)
class FilmFilter:
    """The conjunction of a request's filters. It is hashable, and false if no filter is set."""

    items: tuple[tuple[str, Any], ...] = ()  # (parameter, cleaned value), in the order of FILTERS

    @classmethod
    def parse(cls, parameters: QueryDict) -> Self:
        """Read the parameters that `FILTERS` declares, and ignore the others. May raise `InvalidFilterError`."""
        items, field_errors = [], {}
        for parameter, definition in FILTERS.items():
            if parameter not in parameters:
                continue
            try:
                if (value := definition.clean_value(parameters.getlist(parameter))) is not None:
                    items.append((parameter, value))
            except ValidationError as error:
                field_errors[parameter] = error.messages[0]
        if field_errors:
            raise InvalidFilterError(field_errors)
        return cls(tuple(items))

    def __bool__(self) -> bool:
        return bool(self.items)

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.items)

    @property
    def heading(self) -> str:
        """For example, "Crime films of the 1990s directed by Michael Mann"."""
        texts = {parameter: " or ".join(_format_value(value)) for parameter, value in self.items}
        subject = f"{texts['genre']} films" if "genre" in texts else "Films"
        phrases = (FILTERS[parameter].heading_format.format(text) for parameter, text in texts.items())
        return " ".join([subject, *filter(None, phrases)])

    def get_query_pairs(self, exclude: Collection[str] = ()) -> list[tuple[str, str]]:
        """Return (parameter, text) pairs, which a form resubmits as hidden inputs where it has no control."""
        return [(name, text) for name, value in self.items if name not in exclude for text in _format_value(value)]

    def build_condition(self) -> Q:
        return Q(*(FILTERS[parameter].build_condition(value) for parameter, value in self.items))

    def filter_queryset(self, films: FilmQuerySet) -> FilmQuerySet:
        return films.filter(self.build_condition())

    def get_listed_films(self) -> FilmQuerySet:
        """Equivalent to `filter_queryset(Film.objects.listed())`, with a better SQLite plan for a selective filter."""
        if any(FILTERS[parameter].is_selective for parameter, _ in self.items):
            return Film.objects.listed_among(self.filter_queryset(Film.objects.all()).values("pk"))
        return self.filter_queryset(Film.objects.listed())

    def build_mask(self, columns: FilmColumns) -> Mask | None:
        """Return a read-only mask of the matching rows of `columns`, shape (films,), or None if no filter is set."""
        mask, conditions = None, []
        for parameter, value in self.items:
            definition = FILTERS[parameter]
            if definition.build_mask is None:
                conditions.append(definition.build_condition(value))
            else:
                mask = _intersect_masks(mask, definition.build_mask(value, columns))
        return _intersect_masks(mask, query_mask(conditions, columns)) if conditions else mask


def _format_value(value: Any) -> list[str]:
    return list(map(str, value)) if isinstance(value, tuple) else [str(value)]


def _intersect_masks(first: Mask | None, second: Mask) -> Mask:
    return second if first is None else first & second


def query_mask(conditions: Sequence[Q], columns: FilmColumns) -> Mask:
    """Return the rows of `columns` whose films meet all `conditions` in the database, shape (films,)."""
    import numpy as np

    film_ids = Film.objects.filter(*conditions).values_list("id", flat=True)
    return np.isin(columns.film_ids, np.fromiter(film_ids, np.int64))
