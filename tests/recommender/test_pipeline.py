"""The stages run on masks and scorers alone, without a history."""

from types import SimpleNamespace

import numpy as np

from recommender.algorithms.protocol import Ranking
from recommender.pipeline import RankingPipeline, filter_candidates
from recommender.serving import model_store


def make_scorer(ranked_rows):
    """Return a scorer that ranks only `ranked_rows`, in that order."""

    def rank(candidates, limit):
        rows = np.array([row for row in ranked_rows if candidates[row]][:limit], int)
        return Ranking(rows, np.zeros(len(rows)))

    return SimpleNamespace(rank=rank)


def test_the_stages_filter_rank_and_backfill_for_any_scorer(site):
    catalog_index = model_store.get_model().catalog_index
    film_ids = catalog_index.film_ids
    pipeline = RankingPipeline(
        catalog_index,
        candidates=filter_candidates(catalog_index, eligible=film_ids != 2, filter_mask=film_ids <= 5),
        scorer=make_scorer([9, 4, 1, 0]),
        get_fallback_scorer=lambda: make_scorer(range(len(film_ids))),
        get_unindexed_film_ids=lambda limit: [1000],
    )
    assert pipeline.rank_film_ids(10) == [5, 1, 3, 4, 1000]
    assert pipeline.backfilled_ids == {3, 4, 1000}
