"""The tf-idf weighting of tokenized documents."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array


def build_tfidf_matrix(documents: Iterable[Iterable[str]]) -> csr_array:
    """Return (documents, terms) rows of (1 + log tf) x log(1 + N / df), L2-normalized.

    A term with df = 1 adds nothing to any similarity, and is dropped.
    """
    columns: dict[str, int] = {}
    indices: list[int] = []
    counts: list[int] = []
    indptr = [0]
    for document in documents:
        terms = Counter(document)
        indices += (columns.setdefault(term, len(columns)) for term in terms)
        counts += terms.values()
        indptr.append(len(indices))
    parts = 1 + np.log(counts), np.array(indices, np.int32), np.array(indptr, np.int32)
    document_frequency = np.bincount(parts[1], minlength=len(columns))
    matrix = csr_array(parts, shape=(len(indptr) - 1, len(columns)))[:, document_frequency > 1]
    matrix.data *= np.log1p(matrix.shape[0] / document_frequency[document_frequency > 1])[matrix.indices]
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix.astype(np.float32)
