"""The options of a recommendation list, and their query parameters."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from django import forms
from django.core.exceptions import BadRequest
from django.http import QueryDict

from recommender.algorithms.registry import METHODS
from recsite.catalog.filters import FilmFilter, InvalidFilterError
from recsite.lists.queries import ListSelection, get_list_selection_or_404
from recsite.ratings.queries import History

# Twice the page's box, because removing a chip rewrites the request, which can lengthen it.
MAX_MOOD_LENGTH = 600


@dataclass(frozen=True)
class RecommendationQuery:
    method: str = "best"
    film_filter: FilmFilter = field(default_factory=FilmFilter)
    obscurity: int = 0  # from -2, the best-known films, to 2, the least known
    watchlist_only: bool = False
    mood: str = ""  # a typed request: see `recommender.moods`
    started_series_only: bool = False  # the next part of each series that the member has started
    film_list: ListSelection | None = None

    def get_chosen_film_ids(self, history: History) -> frozenset[int] | None:
        """Return the only films allowed, if the query names the watchlist or a list."""
        if self.film_list is None:
            return history.watchlist if self.watchlist_only else None
        return self.film_list.film_ids & history.watchlist if self.watchlist_only else self.film_list.film_ids

    @property
    def applies_series_order(self) -> bool:
        """Whether later parts are withheld: not from a list that the member chose, nor from an exact kNN ranking."""
        is_exempt = (
            self.watchlist_only
            or self.film_list
            or "series" in self.film_filter.values
            or METHODS[self.method].has_score_breakdown
        )
        return self.started_series_only or not is_exempt

    @property
    def is_filtered(self) -> bool:
        return self != RecommendationQuery(self.method)

    @property
    def url(self) -> str:
        """The URL of the list's first page, whose parameters `parse_recommendation_query` maps back to this query."""
        return f"/recommendations/?{urlencode(self.get_query_pairs())}".removesuffix("?")

    def get_query_pairs(self) -> list[tuple[str, object]]:
        options = {
            "method": self.method != "best" and self.method,
            "mood": self.mood,
            "obscurity": self.obscurity,
            "watchlist": self.watchlist_only and "on",
            "sequels": self.started_series_only and "on",
            "list": self.film_list and self.film_list.id,
        }
        return [*((name, value) for name, value in options.items() if value), *self.film_filter.get_query_pairs()]


class RecommendationOptionsForm(forms.Form):
    """The parameters other than those of `FilmFilter`."""

    method = forms.ChoiceField(choices=[(name, method.label) for name, method in METHODS.items()], required=False)
    obscurity = forms.IntegerField(min_value=-2, max_value=2, required=False)
    watchlist = forms.BooleanField(required=False)
    sequels = forms.BooleanField(required=False)
    list = forms.IntegerField(min_value=1, required=False)
    mood = forms.CharField(max_length=MAX_MOOD_LENGTH, required=False)


def parse_recommendation_query(parameters: QueryDict, member_id: int | None = None) -> RecommendationQuery:
    """Raise `BadRequest` with a message for each invalid parameter, and `Http404` for another member's list."""
    if not parameters:
        return RecommendationQuery()
    form = RecommendationOptionsForm(parameters)
    field_errors = {name: str(errors[0]) for name, errors in form.errors.items()}
    try:
        film_filter = FilmFilter.parse(parameters)
    except InvalidFilterError as error:
        field_errors |= error.field_errors
    if field_errors:
        raise BadRequest(" ".join(f"{name}: {message}" for name, message in field_errors.items()))
    options = form.cleaned_data
    return RecommendationQuery(
        method=options["method"] or "best",
        film_filter=film_filter,
        obscurity=options["obscurity"] or 0,
        watchlist_only=options["watchlist"],
        mood=options["mood"],
        started_series_only=options["sequels"],
        film_list=options["list"] and get_list_selection_or_404(member_id, options["list"]),
    )
