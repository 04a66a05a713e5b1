"""Candidate generation for one history: as a mask over the model's films, and as a database query for the others."""

import numpy as np
from django.db.models import Q, QuerySet

from recommender.algorithms.catalog_index import CatalogIndex
from recommender.algorithms.protocol import NO_FILM
from recommender.moods.conditions import build_mood_condition
from recommender.moods.matching import match_mood
from recommender.moods.parts import Mood
from recommender.pipeline import filter_candidates
from recommender.query import RecommendationQuery
from recommender.serving import RecommenderModel
from recsite.arrays.types import Floats, Mask
from recsite.catalog.models import Film
from recsite.ratings.queries import History


def build_eligibility_mask(model: RecommenderModel, history: History, query: RecommendationQuery) -> Mask:
    """Return the films that `history` allows to be recommended, shape (films,)."""
    return build_selection_mask(model.catalog_index, history, query) & build_series_mask(model, history, query)


def build_selection_mask(index: CatalogIndex, history: History, query: RecommendationQuery) -> Mask:
    """Return the films that `history` does not exclude, within the watchlist or list that `query` names."""
    allowed = ~index.build_film_mask(history.excluded_film_ids)
    chosen_ids = query.get_chosen_film_ids(history)
    return allowed if chosen_ids is None else allowed & index.build_film_mask(chosen_ids)


def build_series_mask(model: RecommenderModel, history: History, query: RecommendationQuery) -> Mask:
    """Return the films that the viewing order of their series allows."""
    index = model.catalog_index
    if not (query.applies_series_order and len(index.series.rows)):
        return np.full(len(index), not query.started_series_only)
    profile = model.build_profile(history.ratings)
    is_seen, is_hidden = index.build_film_mask(history.seen | history.liked), index.build_film_mask(history.hidden)
    is_seen[profile.films] = True
    allowed = index.series.build_started_mask(is_seen) if query.started_series_only else np.ones(len(index), bool)
    allowed[index.series.find_blocked_rows(profile, is_seen, is_hidden)] = False
    return allowed


def select_candidates(
    model: RecommenderModel, eligible: Mask, query: RecommendationQuery, mood: Mood | None
) -> tuple[Mask, Floats | None]:
    """Return the `eligible` films that pass the filters and `mood`, and every film's relevance to `mood`."""
    filter_mask = query.film_filter.build_mask(model.film_columns)
    candidates = filter_candidates(model.catalog_index, eligible, filter_mask, query.obscurity)
    return match_mood(mood, model, candidates) if mood else (candidates, None)


def query_candidate_ids(history: History, query: RecommendationQuery, mood: Mood | None = None) -> QuerySet[Film, int]:
    """Return candidate ids by descending renown, without a model. `query.obscurity` is ignored."""
    if (chosen_ids := query.get_chosen_film_ids(history)) is not None:
        films = query.film_filter.filter_queryset(Film.objects.visible_to(history.member_id))
        films = films.filter(id__in=chosen_ids)
    else:
        films = query.film_filter.get_listed_films()
    if mood:
        films = films.filter(build_mood_condition(mood))
    return (
        films.exclude(id__in=history.excluded_film_ids)
        .order_by("-renown", "-rating_count", "id")
        .values_list("id", flat=True)
    )


def get_unindexed_candidate_ids(
    catalog_index: CatalogIndex,
    history: History,
    query: RecommendationQuery,
    mood: Mood | None,
    limit: int,
) -> list[int]:
    """Return the ids of up to `limit` candidates that have no row in `catalog_index`."""
    if query.started_series_only or query.obscurity < 0:
        return []
    if (chosen_ids := query.get_chosen_film_ids(history)) is not None:
        film_ids = np.fromiter(chosen_ids, int)
        is_unindexed = Q(id__in=film_ids[catalog_index.find_rows(film_ids) == NO_FILM].tolist())
    else:
        is_unindexed = Q(id__gt=int(catalog_index.film_ids[-1]))
    # There are usually none, and the full query has a parameter for every film in `history`.
    if not Film.objects.filter(is_unindexed).exists():
        return []
    return list(query_candidate_ids(history, query, mood).filter(is_unindexed)[:limit])
