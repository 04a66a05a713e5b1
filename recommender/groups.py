"""A group's list: `GroupRanker` in the pipeline that makes one member's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from recommender.algorithms.groups import Attendee, GroupRanker
from recommender.candidates import (
    build_selection_mask,
    build_series_mask,
    get_unindexed_candidate_ids,
    query_candidate_ids,
    select_candidates,
)
from recommender.moods.parser import parse_mood
from recommender.moods.parts import Mood
from recommender.pipeline import RankingPipeline
from recommender.query import RecommendationQuery
from recommender.reasons import Explanations
from recommender.services import NO_MODEL_NOTICE, RecommendationService, load_slice, predict_ratings
from recommender.serving import RecommenderModel, model_store
from recsite.catalog.queries import FilmSummary
from recsite.ratings.queries import History

MIN_GROUP_SIZE, MAX_GROUP_SIZE = 2, 30
CALIBRATION_SAMPLE_SIZE = 100


@dataclass(frozen=True)
class GroupRecommendationList:
    films: list[FilmSummary]
    # By film id, in the order of the histories. A member who has rated the film has that rating.
    predicted_stars: dict[int, list[float]]
    watchlist_counts: dict[int, int]
    explanations: dict[int, Explanations] = field(default_factory=dict)  # by index of the history
    is_popular: bool = False
    notice: str = ""
    has_more: bool = False
    mood: Mood | None = None


def get_group_recommendations(
    histories: Sequence[History],
    query: RecommendationQuery,
    start: int = 0,
    stop: int = 24,
    *,
    allow_rewatches: bool = False,
    excluded_film_ids: Collection[int] = (),
    explained_indices: Collection[int] = (),
) -> GroupRecommendationList:
    """Return the slice `start:stop` of the group's list, which always uses `best`.

    `query.watchlist_only` allows the films on any member's watchlist. Explanations cite a member's ratings, so they
    are made only for the histories at `explained_indices`.
    """
    query, mood = replace(query, method="best"), parse_mood(query.mood) if query.mood else None
    model = model_store.get_model()
    exclusions = (history.hidden if allow_rewatches else history.excluded_film_ids for history in histories)
    # It has no member id, so that nobody's private films are listed.
    merged_history = History(
        watchlist=frozenset().union(*(history.watchlist for history in histories)),
        hidden=frozenset(excluded_film_ids).union(*exclusions),
    )
    if model is None:
        candidate_ids = query_candidate_ids(merged_history, query, mood)
        films, has_more = load_slice(lambda count: list(candidate_ids[:count]), merged_history, start, stop)
    else:
        pipeline = _build_pipeline(model, histories, merged_history, query, mood)
        films, has_more = load_slice(pipeline.rank_film_ids, merged_history, start, stop)
    film_ids = [film.id for film in films]
    stars_by_member = [_predict_stars(history, film_ids) for history in histories]
    return GroupRecommendationList(
        films,
        predicted_stars=dict(zip(film_ids, map(list, zip(*stars_by_member, strict=True)), strict=True)),
        watchlist_counts={pk: sum(pk in history.watchlist for history in histories) for pk in film_ids},
        explanations={index: _explain_unrated_films(histories[index], film_ids) for index in explained_indices},
        is_popular=model is None,
        notice=NO_MODEL_NOTICE if model is None else "",
        has_more=has_more,
        mood=mood,
    )


def _build_pipeline(
    model: RecommenderModel,
    histories: Sequence[History],
    merged_history: History,
    query: RecommendationQuery,
    mood: Mood | None,
) -> RankingPipeline[GroupRanker]:
    index = model.catalog_index
    eligible = build_selection_mask(index, merged_history, query)
    for history in histories:
        eligible &= build_series_mask(model, history, query)
    candidates, mood_relevances = select_candidates(model, eligible, query, mood)
    attendees = [
        Attendee(
            model.create_hybrid_scorer(history),
            is_on_watchlist=index.build_film_mask(history.watchlist),
            is_seen=index.build_film_mask(history.excluded_film_ids),
        )
        for history in histories
    ]
    # Equal samples, so that the longest history does not decide the mix of eras.
    samples = [
        rows[np.linspace(0, len(rows) - 1, min(len(rows), CALIBRATION_SAMPLE_SIZE), dtype=int)]
        for rows in (attendee.scorer.profile.films for attendee in attendees)
    ]
    return RankingPipeline(
        index,
        candidates=candidates,
        scorer=GroupRanker(attendees),
        get_fallback_scorer=partial(model.create_member_scorer, "popular", merged_history),
        get_unindexed_film_ids=partial(get_unindexed_candidate_ids, index, merged_history, query, mood),
        mood_relevances=mood_relevances,
        calibration_rows=np.concatenate(samples) if index.prior_coverage else None,
    )


def _predict_stars(history: History, film_ids: Sequence[int]) -> list[float]:
    predictions = predict_ratings(history, film_ids)
    return [
        history.stars.get(pk, prediction.stars)
        for pk, prediction in zip(film_ids, predictions, strict=True)
        if prediction
    ]


def _explain_unrated_films(history: History, film_ids: Sequence[int]) -> Explanations:
    return RecommendationService(history).get_explanations([pk for pk in film_ids if pk not in history.stars])
