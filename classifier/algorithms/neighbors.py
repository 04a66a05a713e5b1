"""Nearest-neighbor search over descriptions: by sentence embedding, or by tf-idf without a sentence encoder."""

from collections.abc import Sequence

import numpy as np

from classifier.algorithms.data import Text
from classifier.algorithms.vocabulary import Vocabulary, apply_tfidf, compute_idf
from recsite.arrays.ann import SketchIndex, build_sketch_index
from recsite.arrays.inverted_index import InvertedIndex
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Arrays, Ints

CANDIDATE_COUNT = 200


def build_neighbor_index(texts: Sequence[Text]) -> Arrays:
    """Return the arrays of `EmbeddingNeighbors` if `texts` have embeddings, otherwise those of `TfIdfNeighbors`."""
    if texts[0].embedding.size:
        return build_sketch_index(np.array([text.embedding for text in texts], np.float32))
    documents = [text.terms for text in texts]
    vocabulary = Vocabulary.from_documents(documents)
    counts = vocabulary.count_terms(documents)
    idf = compute_idf(counts)
    return {
        "vocabulary": vocabulary.to_array(),
        "idf": idf,
        **InvertedIndex.pack("terms", apply_tfidf(counts, idf).T.tocsr()),
    }


class EmbeddingNeighbors:
    def __init__(self, arrays: Arrays) -> None:
        self.sketch_index = SketchIndex(arrays)

    def find_nearest_rows(self, text: Text, limit: int) -> Ints:
        embedding = np.asarray(text.embedding, np.float32)
        candidates = self.sketch_index.select_candidates(embedding, CANDIDATE_COUNT)
        return candidates[select_top_k(self.sketch_index.compute_cosines(embedding, candidates), limit)]


class TfIdfNeighbors:
    def __init__(self, arrays: Arrays) -> None:
        self.vocabulary, self.idf = Vocabulary.from_array(arrays["vocabulary"]), arrays["idf"]
        self.postings = InvertedIndex("terms", arrays)

    def find_nearest_rows(self, text: Text, limit: int) -> Ints:
        query = apply_tfidf(self.vocabulary.count_terms([text.terms]), self.idf)
        term_weights = dict(zip(query.indices.tolist(), query.data.tolist(), strict=True))
        return select_top_k(self.postings.score_query(term_weights), limit)
