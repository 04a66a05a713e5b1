"""The viewing order of each series: which part a member may be offered."""

import numpy as np

from recommender.algorithms.data import MAX_DISLIKED_STARS, FilmFacts, RatingProfile
from recsite.arrays.topk import MISSING, find_indices
from recsite.arrays.types import Arrays, Ints, Mask

# A later part with this many stars shows that the member has not given up on the series.
MIN_REDEEMING_STARS = 3.5
NO_POSITION = np.iinfo(np.int16).max


def build_series_index(facts: FilmFacts) -> Arrays:
    """Index the films that have a position in a series, sorted by series and then by position."""
    rows, labels = facts.attributes["series"].nonzero()
    has_position = facts.series_positions[rows] > 0
    rows, labels = rows[has_position], np.unique(labels[has_position], return_inverse=True)[1]
    order = np.lexsort((facts.series_positions[rows], labels))
    return {"rows": rows[order], "labels": labels[order], "positions": facts.series_positions[rows[order]]}


class SeriesIndex:
    """Each array has an entry for each part."""

    def __init__(self, arrays: Arrays) -> None:
        self.rows, self.labels, self.positions = arrays["rows"], arrays["labels"], arrays["positions"]
        self._starts = np.flatnonzero(np.diff(self.labels, prepend=-1))
        self._parts_by_sorted_row = np.argsort(self.rows)
        self._sorted_rows = self.rows[self._parts_by_sorted_row]

    def find_blocked_rows(self, profile: RatingProfile, is_seen: Mask, is_hidden: Mask) -> Ints:
        """Return the parts after the earliest unseen one, and those after a rejected one that no liked part follows.

        The masks have shape (films,), and `is_seen` includes the rated films. A hidden part counts as rejected.
        """
        stars = np.zeros(len(is_seen), np.float32)
        stars[profile.films] = profile.stars
        stars, is_seen, is_hidden = stars[self.rows], is_seen[self.rows], is_hidden[self.rows]
        last_liked = -self._reduce_minimum(-self.positions * (stars >= MIN_REDEEMING_STARS))
        is_rejected = (is_hidden | ((stars > 0) & (stars <= MAX_DISLIKED_STARS))) & (self.positions > last_liked)
        is_barrier = is_rejected | ~(is_seen | is_hidden)
        rows: Ints = self.rows[self.positions > self._reduce_minimum(np.where(is_barrier, self.positions, NO_POSITION))]
        return rows

    def build_started_mask(self, is_seen: Mask) -> Mask:
        """Return the parts that follow a seen part of their series, shape (films,)."""
        mask = np.zeros_like(is_seen)
        mask[self.rows] = self.positions > self._reduce_minimum(
            np.where(is_seen[self.rows], self.positions, NO_POSITION)
        )
        return mask

    def sort_parts(self, ranked_rows: Ints) -> Ints:
        """Permute the parts of each series among their own ranks, so that they appear in viewing order."""
        indices = find_indices(self._sorted_rows, ranked_rows)
        ranks = (indices != MISSING).nonzero()[0]
        parts = self._parts_by_sorted_row[indices[ranks]]
        reordered = ranked_rows.copy()
        reordered[ranks[self.labels[parts].argsort(kind="stable")]] = self.rows[np.sort(parts)]
        return reordered

    def _reduce_minimum(self, values: Ints) -> Ints:
        """Return, for each part, the minimum of `values` over its series."""
        return np.minimum.reduceat(values, self._starts)[self.labels] if len(values) else values
