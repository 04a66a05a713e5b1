"""The form and the chips of a `RecommendationQuery`, which a member's list and a group's share."""

from collections.abc import Callable
from typing import Any

from recommender.moods.parts import Mood
from recommender.query import RecommendationQuery
from recsite.browse.fact_controls import build_fact_controls
from recsite.browse.templatetags.filter_chips import FilterChip
from recsite.catalog.genres import GENRES

OBSCURITY_LABELS = {-2: "very well known", -1: "well known", 1: "lesser known", 2: "obscure"}


def build_form_context(query: RecommendationQuery) -> dict[str, Any]:
    """Return the context of the filters in `recommender/query_form.html`."""
    return {
        "query": query,
        "filter_values": query.film_filter.values,
        **build_fact_controls(query.film_filter, other_controls=("genre", "without", "year_from", "year_to")),
        "genres": GENRES,
    }


def build_mood_chips(mood: Mood | None, build_url: Callable[[str], str]) -> list[tuple[str, str]]:
    """Return each part's label, and `build_url` of the typed request without that part."""
    return [(part.label, build_url(text)) for part, text in mood.removal_texts] if mood else []


def build_option_chips(query: RecommendationQuery, watchlist_label: str = "on your watchlist") -> list[FilterChip]:
    labels = {
        "obscurity": OBSCURITY_LABELS.get(query.obscurity),
        "watchlist": query.watchlist_only and watchlist_label,
        "sequels": query.started_series_only and "next in a series",
        "list": query.film_list and f"in {query.film_list.name}",
    }
    return [FilterChip(label, parameter) for parameter, label in labels.items() if label]
