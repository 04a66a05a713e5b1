"""An inverted index stored as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recsite.arrays.types import Arrays, Floats, Ints


def build_count_matrix(terms: Ints, rows: Ints, shape: tuple[int, int]) -> csr_array:
    """Return the (terms, rows) counts of the pairs (`terms[i]`, `rows[i]`)."""
    return csr_array((np.ones(len(terms), dtype=np.float32), (terms, rows)), shape=shape)


class InvertedIndex:
    """For each term, the rows that contain it and its weight in each."""

    def __init__(self, name: str, arrays: Arrays) -> None:
        self.starts, self.rows, self.weights = (arrays[f"{name}_{part}"] for part in ("starts", "rows", "weights"))
        self.row_count = int(arrays[f"{name}_shape"][1])

    @staticmethod
    def pack(name: str, matrix: csr_array) -> dict[str, NDArray[Any]]:
        """Return the arrays, prefixed with `name`, of a (terms, rows) weight matrix."""
        matrix.sort_indices()
        return {
            f"{name}_starts": matrix.indptr,
            f"{name}_rows": matrix.indices.astype(np.int32),
            f"{name}_weights": matrix.data.astype(np.float32),
            f"{name}_shape": np.array(matrix.shape),
        }

    def score_query(self, query: dict[int, float]) -> Floats:
        """Return the (rows,) dot products with `query`, which maps term indices to weights."""
        scores = np.zeros(self.row_count, dtype=np.float32)
        if query:
            start = self.starts.item
            spans = [slice(start(term), start(term + 1)) for term in query]
            weights = np.concatenate([self.weights[span] for span in spans])
            weights *= np.array([*query.values()], dtype=np.float32).repeat([span.stop - span.start for span in spans])
            np.add.at(scores, np.concatenate([self.rows[span] for span in spans], dtype=np.intp), weights)
        return scores
