"""How alike two people's stars are, and how much their shared films can say about it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsite.ratings.packing import PackedRatings

MAX_AGREEMENT_GAP_STARS = 0.5
MIN_SHARED_FILMS = 10
# Below this, an inconclusive interval means too little data, and not unrelated tastes.
MIN_CONCLUSIVE_FILMS = 20
NORMAL_QUANTILE_90 = 1.2816  # for an 80% interval, like that of predicted stars
MAX_CORRELATION = 0.9999  # atanh(1) is infinite
MIN_NOTABLE_CORRELATION = 0.1
# By the lower bound of the correlation's interval, so that a strong verdict takes many shared films.
VERDICTS_BY_LOWER_BOUND = (
    (0.55, "Very similar tastes"),
    (0.3, "Similar tastes"),
    (MIN_NOTABLE_CORRELATION, "Somewhat similar tastes"),
)


class AlignedRatings(NamedTuple):
    """Two people's stars for the films that both have rated. Each array has shape (shared films,)."""

    film_ids: NDArray[np.int64]
    member_stars: NDArray[np.float32]
    other_stars: NDArray[np.float32]

    @property
    def gaps(self) -> NDArray[np.float32]:
        return np.abs(self.member_stars - self.other_stars)

    def compute_correlation(self) -> float | None:
        """Return Pearson's r, or None if either person's stars have no variance."""
        if len(self.film_ids) and np.ptp(self.member_stars) * np.ptp(self.other_stars):
            return float(np.corrcoef(self.member_stars, self.other_stars)[0, 1])
        return None


@dataclass(frozen=True)
class TasteMatch:
    """`low` and `high` bound the 80% interval of `correlation`. All three are None if it cannot be estimated."""

    shared_film_count: int
    close_film_count: int  # rated within MAX_AGREEMENT_GAP_STARS of each other
    verdict: str
    correlation: float | None = None
    low: float | None = None
    high: float | None = None


def align_ratings(member_ratings: PackedRatings, other_ratings: PackedRatings) -> AlignedRatings:
    film_ids, member_indices, other_indices = np.intersect1d(
        member_ratings.film_ids, other_ratings.film_ids, assume_unique=True, return_indices=True
    )
    return AlignedRatings(film_ids, member_ratings.stars[member_indices], other_ratings.stars[other_indices])


def compute_taste_match(member_ratings: PackedRatings, other_ratings: PackedRatings) -> TasteMatch:
    """The interval is Fisher's (1921): tanh(atanh(r) ± 1.28 / sqrt(n - 3)), for n shared films."""
    aligned = align_ratings(member_ratings, other_ratings)
    shared_count, close_count = len(aligned.film_ids), int((aligned.gaps <= MAX_AGREEMENT_GAP_STARS).sum())
    if shared_count < MIN_SHARED_FILMS:
        return TasteMatch(shared_count, close_count, "Too early to tell")
    if (correlation := aligned.compute_correlation()) is None:
        return TasteMatch(shared_count, close_count, "Too little variety to tell")
    center = math.atanh(max(-MAX_CORRELATION, min(correlation, MAX_CORRELATION)))
    margin = NORMAL_QUANTILE_90 / math.sqrt(shared_count - 3)
    low, high = min(math.tanh(center - margin), correlation), max(math.tanh(center + margin), correlation)
    return TasteMatch(shared_count, close_count, _select_verdict(low, high, shared_count), correlation, low, high)


def _select_verdict(low: float, high: float, shared_film_count: int) -> str:
    for lower_bound, verdict in VERDICTS_BY_LOWER_BOUND:
        if low > lower_bound:
            return verdict
    if high < -MIN_NOTABLE_CORRELATION:
        return "Opposite tastes"
    return "No clear likeness" if shared_film_count >= MIN_CONCLUSIVE_FILMS else "Too early to tell"
