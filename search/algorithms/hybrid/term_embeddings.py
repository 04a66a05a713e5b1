"""A second embedding of each film: the sum of its terms' embeddings, weighted by BM25F.

The embedding of a description is dominated by its names and its setting, which a query from memory rarely has. This one
gives each rare word its weight, and covers the title, tags and genres too. The two are added at index time, so a query
still needs one cosine for each film.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recsite.arrays.types import Arrays, Floats
from recsite.text.encoder import SentenceEncoder
from search.algorithms.hybrid.vocabulary import TermMapping

# Bounds the encoding time, which the first recompute spends in full.
MAX_EMBEDDED_TERMS = 12_000
# A term that is a person's name in more than this share of its films says nothing about a plot.
MAX_NAME_AFFINITY = 0.3


def compute_term_embeddings(
    bm25_arrays: Arrays, term_mapping: TermMapping, name_affinities: Floats, encoder: SentenceEncoder
) -> NDArray[np.float32]:
    """Return unnormalized vectors of shape (films, dimensions). `name_affinities` has shape (terms,)."""
    words_by_term_id: dict[int, str] = {}
    for word, term_id in term_mapping.content_term_ids.items():
        if name_affinities[term_id] <= MAX_NAME_AFFINITY:
            words_by_term_id.setdefault(term_id, word)
    term_ids = list(words_by_term_id)[:MAX_EMBEDDED_TERMS]
    vectors = encoder.encode_words([words_by_term_id[term_id] for term_id in term_ids])
    # All single words share a large component, which would dominate the sum.
    vectors -= vectors.sum(axis=0) / max(len(vectors), 1)
    postings = bm25_arrays["bm25_weights"], bm25_arrays["bm25_rows"], bm25_arrays["bm25_starts"]
    embeddings: NDArray[np.float32] = csr_array(postings, shape=tuple(bm25_arrays["bm25_shape"]))[term_ids].T @ vectors
    return embeddings
