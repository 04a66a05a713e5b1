"""Dense retrieval: cosine similarity between the sentence embeddings of the query and the descriptions.

A film without a description has no embedding, and a cosine of 0. The embedding of a title alone would be closer to any
short query than a description's is, and would rank the most obscure films first.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recsite.arrays.ann import SketchIndex, build_sketch_index
from recsite.arrays.linalg import normalize_rows
from recsite.arrays.types import Arrays, Floats, Ints, Mask
from recsite.text.encoder import SentenceEncoder
from search.algorithms.protocol import Document

TERM_EMBEDDING_WEIGHT = 0.8
HUBNESS_NEIGHBOR_COUNT = 10
MAX_SAMPLE_SIZE = 3000
BLOCK_SIZE = 2000
# Limits the bonus for an outlier, whose description is as often garbled as distinctive.
MIN_HUBNESS = -0.05


def build_semantic_index(
    films: Sequence[Document], description_embeddings: NDArray[np.float32], term_embeddings: NDArray[np.float32]
) -> Arrays:
    """Return the arrays of a `SemanticIndex`.

    `description_embeddings` has one row per film that has a description, and `term_embeddings` one per film.
    """
    embedded_rows = np.flatnonzero([bool(film.description) for film in films])
    embeddings = normalize_rows(
        description_embeddings + TERM_EMBEDDING_WEIGHT * normalize_rows(term_embeddings[embedded_rows])
    ).astype(np.float32, copy=False)
    embedding_indices, hubness = np.full(len(films), -1), np.zeros(len(films), dtype=np.float32)
    embedding_indices[embedded_rows] = np.arange(len(embeddings))
    hubness[embedded_rows] = _compute_hubness(embeddings)
    return build_sketch_index(embeddings) | {
        "embedded_rows": embedded_rows,
        "embedding_indices": embedding_indices,
        "hubness": hubness,
    }


def _compute_hubness(embeddings: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return each embedding's mean cosine with its nearest neighbors in a sample, minus the median of those means.

    A vague description is a hub: it is close to everything, including queries. Subtracting this value from its cosine
    is the hubness correction of Conneau et al. (2018).
    """
    sample = embeddings[:: len(embeddings) // MAX_SAMPLE_SIZE + 1]
    if len(sample) < 10 * HUBNESS_NEIGHBOR_COUNT:
        return np.zeros(len(embeddings), dtype=np.float32)
    blocks = (
        np.sort(embeddings[start : start + BLOCK_SIZE] @ sample.T) for start in range(0, len(embeddings), BLOCK_SIZE)
    )
    # The nearest neighbor is excluded, because it may be the embedding itself.
    mean_cosines = np.concatenate([cosines[:, -HUBNESS_NEIGHBOR_COUNT - 1 : -1].mean(axis=1) for cosines in blocks])
    hubness: NDArray[np.float32] = np.maximum(mean_cosines - np.median(mean_cosines), MIN_HUBNESS)
    return hubness


class SemanticIndex:
    def __init__(self, arrays: Arrays, encoder: SentenceEncoder) -> None:
        self._encoder, self._sketch_index, self.hubness = encoder, SketchIndex(arrays), arrays["hubness"]
        self._embedded_rows, self._embedding_indices = arrays["embedded_rows"], arrays["embedding_indices"]

    def expand_candidates(
        self, query: str, rows: Ints, neighbor_count: int, allowed: Mask | None
    ) -> tuple[Ints, Floats]:
        """Add up to `neighbor_count` allowed approximate neighbors of `query` to `rows`; return rows and cosines."""
        embedding = self._encoder.encode(query)
        allowed_embeddings = None if allowed is None else allowed[self._embedded_rows]
        neighbors = self._sketch_index.select_candidates(embedding, neighbor_count, allowed_embeddings)
        candidates = np.array(sorted({*rows.tolist(), *self._embedded_rows[neighbors].tolist()}), dtype=np.intp)
        indices = self._embedding_indices[candidates]
        return candidates, np.where(indices >= 0, self._sketch_index.compute_cosines(embedding, indices), 0)
