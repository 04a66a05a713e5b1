"""Ranking metrics."""

from collections.abc import Mapping, Sequence
from math import log2

NDCG_CUTOFF = 10


def compute_ndcg(ranked: Sequence[int], grades: Mapping[int, float]) -> float:
    """Return NDCG@10: sum(grade / log2(rank + 1)) over that of the ideal order (Järvelin and Kekäläinen, 2002).

    `ranked` holds film ids, best first, and `grades` the relevance of each relevant film.
    """

    def compute_dcg(gains: Sequence[float]) -> float:
        return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains[:NDCG_CUTOFF], 1))

    return compute_dcg([grades.get(film, 0) for film in ranked]) / compute_dcg(sorted(grades.values(), reverse=True))
