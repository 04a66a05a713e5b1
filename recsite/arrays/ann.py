"""Approximate nearest-neighbor search over unit vectors.

A vector's sketch is one bit per dimension: whether it exceeds that dimension's mean. The Hamming distance between two
sketches grows with their angle (Charikar, 2002), and a sketch is 32 times smaller than its vector.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsite.arrays.types import Arrays


def build_sketch_index(vectors: NDArray[np.float32]) -> dict[str, NDArray[Any]]:
    """Return the arrays that `SketchIndex` needs, for vectors of shape (rows, dimensions)."""
    center = vectors.sum(axis=0) / np.float32(max(len(vectors), 1))
    return {"vectors": vectors, "vector_center": center, "vector_bits": _pack_bits(vectors > center).T.copy()}


def _pack_bits(signs: NDArray[np.bool_]) -> NDArray[np.uint64]:
    padded = np.zeros((len(signs), -(-signs.shape[1] // 64) * 64), dtype=bool)
    padded[:, : signs.shape[1]] = signs
    return np.packbits(padded, axis=1).view(np.uint64)


class SketchIndex:
    """Selects candidates by Hamming distance, and scores them by exact cosine."""

    def __init__(self, arrays: Arrays) -> None:
        self.vectors, self._center, self._bits = arrays["vectors"], arrays["vector_center"], arrays["vector_bits"]

    def select_candidates(
        self, query: NDArray[np.float32], size: int, allowed: NDArray[np.bool_] | None = None
    ) -> NDArray[np.intp]:
        """Return, in no order, up to `size` allowed rows that are likely to include the `size / 20` nearest."""
        rows = len(self.vectors)
        if (rows if allowed is None else np.count_nonzero(allowed)) <= size:
            return np.arange(rows) if allowed is None else np.flatnonzero(allowed)
        hamming_distances = np.bitwise_count(self._bits ^ _pack_bits((query > self._center)[None]).T).sum(
            axis=0, dtype=np.uint16
        )
        if allowed is not None:
            hamming_distances[~allowed] = np.iinfo(np.uint16).max
        candidates = np.flatnonzero(hamming_distances <= np.partition(hamming_distances, size - 1)[size - 1])
        nearest_rows: NDArray[np.intp] = candidates[np.argsort(hamming_distances[candidates], kind="stable")[:size]]
        return nearest_rows

    def compute_cosines(self, query: NDArray[np.float32], rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return the exact cosine of the query with each of `rows`."""
        cosines: NDArray[np.float32] = self.vectors.take(rows, axis=0) @ query
        return cosines
