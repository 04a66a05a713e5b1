"""The mapping from terms to columns, and the count and tf-idf matrices over it. A document is a list of terms."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recsite.arrays.topk import MISSING
from recsite.arrays.types import Floats, Ints

# Equal to MISSING, so that `build_count_matrix` accepts the result of `find_indices`.
UNKNOWN_COLUMN = MISSING


class Vocabulary:
    def __init__(self, terms: Iterable[str]) -> None:
        self.terms = list(terms)
        self.column_by_term = {term: column for column, term in enumerate(self.terms)}

    def __len__(self) -> int:
        return len(self.column_by_term)

    @classmethod
    def from_documents(cls, documents: Iterable[Sequence[str]]) -> Self:
        return cls(dict.fromkeys(chain.from_iterable(documents)))

    @classmethod
    def from_array(cls, array: NDArray[np.uint8]) -> Self:
        return cls(array.tobytes().decode().split())

    def to_array(self) -> NDArray[np.uint8]:
        """Return the terms as space-separated UTF-8. A string array would pad every term to the longest."""
        return np.frombuffer(" ".join(self.terms).encode(), np.uint8)

    def get_terms(self, columns: Ints) -> list[str]:
        return [self.terms[column] for column in columns.tolist()]

    def encode_documents(self, documents: Sequence[Sequence[str]]) -> tuple[Ints, Ints]:
        """Return each token's document row, and its column or UNKNOWN_COLUMN. Both have shape (tokens,)."""
        rows = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
        columns = map(self.column_by_term.get, chain.from_iterable(documents), repeat(UNKNOWN_COLUMN))
        return rows, np.fromiter(columns, np.int64)

    def count_terms(self, documents: Sequence[Sequence[str]]) -> csr_array:
        """Return the counts of the known terms, shape (documents, terms)."""
        return build_count_matrix(*self.encode_documents(documents), shape=(len(documents), len(self)))


def build_count_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """Count the occurrences of each (row, column) pair, ignoring those with UNKNOWN_COLUMN."""
    flat_indices, counts = np.unique((rows * shape[1] + columns)[columns != UNKNOWN_COLUMN], return_counts=True)
    indptr = np.searchsorted(flat_indices, np.arange(shape[0] + 1) * shape[1])
    return csr_array((counts.astype(np.float32), flat_indices % max(shape[1], 1), indptr), shape=shape)


def compute_idf(counts: csr_array) -> Floats:
    """Return 1 + log((1 + document count) / (1 + document frequency)), shape (columns,)."""
    document_count, column_count = counts.shape
    document_frequencies = np.bincount(counts.indices, minlength=column_count)
    idf: Floats = 1 + np.log((1 + document_count) / (1 + document_frequencies), dtype=np.float32)
    return idf


def apply_tfidf(counts: csr_array, idf: Floats) -> csr_array:
    """Convert `counts` in place to (1 + log count) * idf with L2-normalized rows, and return it."""
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows]
    return counts
