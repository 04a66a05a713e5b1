"""The stages that produce a recommendation list: filter, rank, calibrate, diversify and backfill.

The stages take masks and scorers, not a history, so they serve a member and a group alike. A mask has shape
(films,), and a row is an index into the `CatalogIndex`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from recommender.algorithms.catalog_index import DIVERSITY_WINDOW, CatalogIndex
from recommender.algorithms.eras import calibrate_eras
from recommender.algorithms.protocol import Ranker, Ranking
from recsite.arrays.types import Floats, Ints, Mask

# With a mood, this many leading films are reordered by MOOD_WEIGHT x relevance - log2(RANK_OFFSET + rank).
MOOD_WINDOW, MOOD_WEIGHT, RANK_OFFSET = 384, 10, 12


def filter_candidates(
    catalog_index: CatalogIndex, eligible: Mask, filter_mask: Mask | None = None, obscurity: int = 0
) -> Mask:
    """Return the `eligible` films that pass `filter_mask` and `obscurity`."""
    candidates = eligible if filter_mask is None else eligible & filter_mask
    return candidates & catalog_index.build_obscurity_mask(obscurity) if obscurity else candidates


def calibrate_ranking(catalog_index: CatalogIndex, ranking: Ranking, rated_rows: Ints) -> Ints:
    """Match the first DIVERSITY_WINDOW films' mix of eras to that of `rated_rows`.

    Without priors, the reranker has learned from ratings all that is known about the eras, and nothing moves.
    """
    window = Ranking(ranking.films[:DIVERSITY_WINDOW], ranking.scores[:DIVERSITY_WINDOW])
    calibrated = calibrate_eras(window, catalog_index.eras, rated_rows, catalog_index.prior_coverage)
    return np.concatenate([calibrated, ranking.films[DIVERSITY_WINDOW:]])


def promote_relevant_films(rows: Ints, relevances: Floats) -> Ints:
    """Reorder ranked `rows`, so that a favorite that barely fits the mood does not head the list."""
    window = rows[:MOOD_WINDOW]
    scores = MOOD_WEIGHT * relevances[window] - np.log2(RANK_OFFSET + np.arange(len(window)))
    return np.concatenate([window[np.argsort(-scores, kind="stable")], rows[MOOD_WINDOW:]])


def diversify_ranking(catalog_index: CatalogIndex, rows: Ints) -> Ints:
    """Reorder `rows` so that one franchise does not fill the top of the list, and a series is in viewing order."""
    window = catalog_index.series.sort_parts(catalog_index.diversify_by_franchise(rows[:DIVERSITY_WINDOW]))
    return np.concatenate([window, rows[DIVERSITY_WINDOW:]])


def backfill_ranking(fallback_scorer: Ranker, candidates: Mask, ranked_rows: Ints, limit: int) -> Ints:
    """Return up to `limit` of the `candidates` that are not in `ranked_rows`, ranked by `fallback_scorer`."""
    remaining = candidates.copy()
    remaining[ranked_rows] = False
    return fallback_scorer.rank(remaining, limit).films


@dataclass
class RankingPipeline[Scorer: Ranker]:
    """Runs the stages that follow `filter_candidates`. The two callables are called only if the list needs backfill."""

    catalog_index: CatalogIndex
    candidates: Mask
    scorer: Scorer
    get_fallback_scorer: Callable[[], Ranker]
    get_unindexed_film_ids: Callable[[int], list[int]]  # takes a limit; returns candidates that have no row
    mood_relevances: Floats | None = None  # (films,)
    calibration_rows: Ints | None = None  # the rated films, if the list should match their mix of eras
    backfilled_ids: set[int] = field(default_factory=set, init=False)  # set by `rank_film_ids`

    def rank_film_ids(self, min_count: int) -> list[int]:
        """Return the first `min_count` film ids or more, or all of them if there are fewer."""
        # Diversification must see the same rows for every `min_count`, or pages would overlap.
        limit = max(min_count, DIVERSITY_WINDOW if self.mood_relevances is None else MOOD_WINDOW)
        ranking = self.scorer.rank(self.candidates, limit)
        rows = ranking.films
        if self.calibration_rows is not None:
            rows = calibrate_ranking(self.catalog_index, ranking, self.calibration_rows)
        if self.mood_relevances is not None:
            rows = promote_relevant_films(rows, self.mood_relevances)
        rows = diversify_ranking(self.catalog_index, rows)
        film_ids: list[int] = self.catalog_index.film_ids[rows].tolist()
        if len(rows) < limit:
            fallback_rows = backfill_ranking(self.get_fallback_scorer(), self.candidates, rows, limit)
            backfill = self.catalog_index.film_ids[fallback_rows].tolist() + self.get_unindexed_film_ids(limit)
            self.backfilled_ids = set(backfill)
            film_ids += backfill
        return film_ids[:limit]
