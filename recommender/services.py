"""The recommender's interface for views, the API and commands. Every function also works without a model."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isnan
from typing import NamedTuple

import numpy as np

from recommender.algorithms.elicitation import select_films_to_rate
from recommender.algorithms.popularity import PRIOR_STD, estimate_member_mean
from recommender.algorithms.protocol import MAX_EXPLANATIONS, NO_FILM, MemberScorer, build_predictions
from recommender.algorithms.registry import METHODS
from recommender.candidates import (
    build_eligibility_mask,
    get_unindexed_candidate_ids,
    query_candidate_ids,
    select_candidates,
)
from recommender.moods.parser import parse_mood
from recommender.moods.parts import Mood
from recommender.neighbors import is_correlation_undefined
from recommender.pipeline import RankingPipeline
from recommender.query import RecommendationQuery
from recommender.reasons import Explanations, Reason, find_reasons
from recommender.serving import RecommenderModel, model_store
from recsite.arrays.types import Ints
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.ratings.queries import History

MAX_LIST_LENGTH = 1000
ONBOARDING_CANDIDATE_COUNT = 300

NO_MODEL_NOTICE = "Personal lists are not ready yet, so these are the most popular films."
NO_RATINGS_NOTICE = "These are popular films. Rate a few, and the list becomes your own."
UNINDEXED_RATINGS_NOTICE = "These are popular films. The ones you rated are new here, and count from the next update."
TOO_FEW_NEIGHBORS_NOTICE = (
    "This method uses only imported raters and members who chose to share their ratings, and too few of them have "
    "films in common with you. The films without predicted stars are chosen by their stories instead."
)
EQUAL_RATINGS_NOTICE = (
    "You gave every film the same stars, so they cannot rise and fall with anybody else’s. Rate a film higher or "
    "lower to use this method. Until then, these films are chosen by their stories."
)


@dataclass(frozen=True)
class RecommendationList:
    films: list[FilmSummary]
    predicted_stars: dict[int, float] = field(default_factory=dict)
    explanations: Explanations = field(default_factory=dict)
    is_popular: bool = False  # whether the list is the popularity ranking rather than a personalized one
    notice: str = ""  # tells the member why a fallback was used
    has_more: bool = False
    mood: Mood | None = None  # how `RecommendationQuery.mood` was read


class RatingPrediction(NamedTuple):
    """Predicted stars with an 80% prediction interval."""

    stars: float
    low: float
    high: float


class ExplainedPrediction(NamedTuple):
    stars: float
    low: float
    high: float
    reasons: list[Reason]


class SimilarFilms(NamedTuple):
    by_ratings: list[FilmSummary]
    by_content: list[FilmSummary]


class RecommendationService:
    """Produces lists for one history during one request, and creates each method's member scorer only once.

    Pass `rater_id` if `history` is an imported rater's. A card shows one reason, so a page needs no more.
    """

    def __init__(self, history: History, rater_id: int | None = None, max_reason_count: int = MAX_EXPLANATIONS) -> None:
        self._max_reason_count = max_reason_count
        self.history, self._rater_id, self._model = history, rater_id, model_store.get_model()
        self._member_scorers: dict[str, MemberScorer] = {}

    def get_recommendations(
        self, query: RecommendationQuery, start: int = 0, stop: int = 24, *, explain: bool = True
    ) -> RecommendationList:
        """Return the slice `start:stop` of the list. Predicted stars and explanations are optional, to save time."""
        history, model = self.history, self._model
        mood = parse_mood(query.mood) if query.mood else None
        if model is None:
            candidate_ids = query_candidate_ids(history, query, mood)
            films, has_more = load_slice(lambda count: list(candidate_ids[:count]), history, start, stop)
            return RecommendationList(films, is_popular=True, notice=NO_MODEL_NOTICE, has_more=has_more, mood=mood)
        index = model.catalog_index
        ratings = history.feedback if query.method == "best" else history.ratings
        is_personalized = query.method != "popular" and bool((index.find_rows(ratings.film_ids) != NO_FILM).any())
        pipeline = self._build_pipeline(model, query, mood, is_personalized)
        films, has_more = load_slice(pipeline.rank_film_ids, history, start, stop)
        scored_ids = [film.id for film in films if explain and film.id not in pipeline.backfilled_ids]
        return RecommendationList(
            films,
            _predict_indexed_stars(model, pipeline.scorer, scored_ids),
            find_reasons(
                model, pipeline.scorer, history, scored_ids if is_personalized else [], self._max_reason_count
            ),
            is_popular=not is_personalized,
            notice=self._get_notice(query, pipeline, films, is_personalized),
            has_more=has_more,
            mood=mood,
        )

    def get_explanations(self, film_ids: Sequence[int]) -> Explanations:
        """Explain `film_ids` under `best`. One call for several lists costs little more than a call for one."""
        if not (model := self._model):
            return {}
        scorer = self._get_member_scorer(model, "best")
        return find_reasons(model, scorer, self.history, film_ids, self._max_reason_count)

    def _build_pipeline(
        self, model: RecommenderModel, query: RecommendationQuery, mood: Mood | None, is_personalized: bool
    ) -> RankingPipeline[MemberScorer]:
        index, eligible = model.catalog_index, build_eligibility_mask(model, self.history, query)
        candidates, mood_relevances = select_candidates(model, eligible, query, mood)
        # `content` needs no other raters, so it can rank the films for which a kNN method has too few neighbors.
        fallback_method = "content" if METHODS[query.method].has_score_breakdown else "popular"
        is_calibrated = is_personalized and query.method == "best" and index.prior_coverage > 0
        return RankingPipeline(
            index,
            candidates=candidates,
            scorer=self._get_member_scorer(model, query.method if is_personalized else fallback_method),
            get_fallback_scorer=partial(self._get_member_scorer, model, fallback_method),
            get_unindexed_film_ids=partial(get_unindexed_candidate_ids, index, self.history, query, mood),
            mood_relevances=mood_relevances,
            calibration_rows=model.build_profile(self.history.feedback).films if is_calibrated else None,
        )

    def _get_member_scorer(self, model: RecommenderModel, method: str) -> MemberScorer:
        if method not in self._member_scorers:
            self._member_scorers[method] = model.create_member_scorer(method, self.history, self._rater_id)
        return self._member_scorers[method]

    def _get_notice(
        self,
        query: RecommendationQuery,
        pipeline: RankingPipeline[MemberScorer],
        films: list[FilmSummary],
        is_personalized: bool,
    ) -> str:
        if not is_personalized and query.method != "popular":
            return UNINDEXED_RATINGS_NOTICE if self.history.stars else NO_RATINGS_NOTICE
        backfilled_ids = pipeline.backfilled_ids.intersection(film.id for film in films)
        if not pipeline.catalog_index.build_film_mask(backfilled_ids).any():
            return ""
        return (
            EQUAL_RATINGS_NOTICE if is_correlation_undefined(self.history, query.method) else TOO_FEW_NEIGHBORS_NOTICE
        )


def get_recommendations(
    history: History,
    query: RecommendationQuery | None = None,
    start: int = 0,
    stop: int = 24,
    *,
    rater_id: int | None = None,
) -> RecommendationList:
    """A shortcut for a request that needs only one list."""
    return RecommendationService(history, rater_id).get_recommendations(query or RecommendationQuery(), start, stop)


def predict_stars(history: History, film_ids: Sequence[int]) -> dict[int, float]:
    """Return the stars under `best` by film id, omitting unindexed films. Every page of cards calls this."""
    model = model_store.get_model()
    return _predict_indexed_stars(model, model.create_member_scorer("best", history), film_ids) if model else {}


def predict_ratings(history: History, film_ids: Sequence[int], method: str = "best") -> list[RatingPrediction | None]:
    """Return a prediction for each of `film_ids`, in order.

    An unindexed film gets the history's damped mean rating, or None under a kNN method.
    """
    model = model_store.get_model()
    predictions = np.full((len(film_ids), 3), np.nan)
    if not METHODS[method].has_score_breakdown:
        predictions[:] = build_predictions(np.array(estimate_member_mean(history.ratings.stars)), PRIOR_STD)
    if model:
        rows = model.catalog_index.find_rows(film_ids)
        if (is_indexed := rows != NO_FILM).any():
            # BLAS rounding depends on a row's position in the matrix, so a repeated film is predicted only once.
            distinct_rows, inverse = np.unique(rows[is_indexed], return_inverse=True)
            scorer = model.create_member_scorer(method, history)
            predictions[is_indexed] = np.column_stack(scorer.predict(distinct_rows))[inverse]
    return [None if isnan(row[0]) else RatingPrediction(*row) for row in predictions.tolist()]


def explain_prediction(history: History, film_id: int) -> ExplainedPrediction | None:
    """Predict one film under `best`. Return None if `history` has no ratings or the film is unindexed."""
    model = model_store.get_model()
    if not (model and history.stars and (rows := model.catalog_index.find_rows([film_id]))[0] != NO_FILM):
        return None
    scorer = model.create_member_scorer("best", history)
    stars, low, high = (float(column[0]) for column in scorer.predict(rows))
    reasons = [] if film_id in history.stars else find_reasons(model, scorer, history, [film_id])[film_id]
    return ExplainedPrediction(stars, low, high, reasons)


def get_similar_films(film_id: int, history: History, limit: int = 6) -> SimilarFilms:
    """Return the nearest neighbors of `film_id` by ratings and by content, without the films in `history.hidden`."""
    model = model_store.get_model()
    if not model or (row := model.catalog_index.find_rows([film_id])[0]) == NO_FILM:
        return SimilarFilms([], [])
    index = model.catalog_index
    neighbor_rows = index.collaborative_neighbors[row], index.content_neighbors[row]
    id_lists = [index.film_ids[rows[rows != NO_FILM]].tolist() for rows in neighbor_rows]
    films = {film.id: film for film in get_film_summaries(list({*id_lists[0], *id_lists[1]} - history.hidden))}
    return SimilarFilms(*([films[pk] for pk in ids if pk in films][:limit] for ids in id_lists))


def select_onboarding_films(history: History, skipped_ids: Collection[int], limit: int) -> list[FilmSummary]:
    """Return the popular films whose ratings would be most informative, given `history` and `skipped_ids`."""
    model = model_store.get_model()
    if model is None:
        candidate_ids = query_candidate_ids(history, RecommendationQuery())
        return get_film_summaries(list(candidate_ids.exclude(id__in=skipped_ids)[:limit]))
    index, profile = model.catalog_index, model.build_profile(history.ratings)
    eligible = build_eligibility_mask(model, history, RecommendationQuery()) & ~index.build_film_mask(skipped_ids)
    popular_rows = model.scorers["popular"].fold_in(profile).rank(eligible, ONBOARDING_CANDIDATE_COUNT).films
    scorer, skipped_rows = (
        model.create_member_scorer("best", history),
        np.flatnonzero(index.build_film_mask(skipped_ids)),
    )

    def rank_film_ids(count: int) -> list[int]:
        rows = select_films_to_rate(index, scorer, popular_rows, profile, skipped_rows, count)
        return [int(index.film_ids[row]) for row in rows]

    return load_slice(rank_film_ids, history, 0, limit)[0]


def load_slice(
    rank_film_ids: Callable[[int], list[int]], history: History, start: int, stop: int
) -> tuple[list[FilmSummary], bool]:
    """Return the slice `start:stop` of the ranked films that are still visible, and whether more follow.

    `rank_film_ids(count)` returns at least the first `count` ids, if there are that many.
    """
    if start >= MAX_LIST_LENGTH:
        return [], False
    count = stop + 1
    while True:
        film_ids = rank_film_ids(count)[:count]
        films = get_film_summaries(film_ids, history.member_id)
        if len(films) > stop or len(film_ids) < count:
            return films[start:stop], stop < min(len(films), MAX_LIST_LENGTH)
        count *= 2


def _select_indexed_films(model: RecommenderModel, film_ids: Sequence[int]) -> tuple[list[int], Ints]:
    """Return the ids and the rows of those `film_ids` that have a row."""
    rows = model.catalog_index.find_rows(film_ids)
    rows = rows[rows != NO_FILM]
    return model.catalog_index.film_ids[rows].tolist(), rows


def _predict_indexed_stars(model: RecommenderModel, scorer: MemberScorer, film_ids: Sequence[int]) -> dict[int, float]:
    indexed_ids, rows = _select_indexed_films(model, film_ids)
    return dict(zip(indexed_ids, scorer.predict(rows).stars.tolist(), strict=True)) if indexed_ids else {}
