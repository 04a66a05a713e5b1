"""The vector space model (Salton, Wong and Yang, 1975), over a film's title and description.

    tf = count / length        idf = ln(N / df)        score = cosine of the two tf x idf vectors

A film's norm is taken over all its terms. Over the query's terms alone, every match of a one-word query would score 1.
"""

from collections import Counter

import numpy as np

from recsite.arrays.inverted_index import InvertedIndex, build_count_matrix
from recsite.arrays.serialization import pack_strings, unpack_strings
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Arrays, Ints, Mask
from recsite.text.encoder import SentenceEncoder
from recsite.text.stemming import extract_classic_terms
from search.algorithms.protocol import Corpus, Hits, Method, TermContribution


def build_index(corpus: Corpus) -> Arrays:
    term_ids: dict[str, int] = {}
    texts = (extract_classic_terms(f"{film.title} {film.description}") for film in corpus.documents)
    encoded = [np.array([term_ids.setdefault(term, len(term_ids)) for term in text], dtype=np.int32) for text in texts]
    lengths = np.array([len(text) for text in encoded])
    film_count = len(encoded)
    tf = build_count_matrix(np.concatenate(encoded), np.arange(film_count).repeat(lengths), (len(term_ids), film_count))
    tf.data /= lengths[tf.indices]
    df = np.diff(tf.indptr)
    idf = np.log(film_count / df)
    norms = np.sqrt(np.bincount(tf.indices, (tf.data * idf.repeat(df)) ** 2, minlength=film_count))
    return InvertedIndex.pack("tfidf", tf) | {
        "tfidf_terms": pack_strings(list(term_ids)),
        "tfidf_idf": idf,
        "tfidf_norms": np.where(norms > 0, norms, 1).astype(np.float32),
    }


class TfIdfSearcher:
    def __init__(self, arrays: Arrays, encoder: SentenceEncoder | None = None) -> None:
        self.term_ids = {term: term_id for term_id, term in enumerate(unpack_strings(arrays["tfidf_terms"]))}
        self.tf, self.idf, self.norms = InvertedIndex("tfidf", arrays), arrays["tfidf_idf"], arrays["tfidf_norms"]

    def search(self, query: str, limit: int, allowed: Mask | None = None) -> Hits:
        weights = self._compute_query_weights(query)
        cosines = self.tf.score_query({self.term_ids[term]: weight for term, weight in weights.items()}) / self.norms
        rows = select_top_k(cosines if allowed is None else cosines * allowed, limit)
        return Hits(rows, cosines[rows], frozenset(weights))

    def explain_scores(self, query: str, rows: Ints) -> list[list[TermContribution]]:
        breakdowns: list[list[TermContribution]] = [[] for _ in rows]
        for term, weight in self._compute_query_weights(query).items():
            tfs, idf = self.tf.score_query({self.term_ids[term]: 1})[rows], float(self.idf[self.term_ids[term]])
            for breakdown, tf, norm in zip(breakdowns, tfs.tolist(), self.norms[rows].tolist(), strict=True):
                if tf:
                    breakdown.append(TermContribution(term, tf, idf, weight * tf / norm))
        return [sorted(breakdown, key=lambda entry: -entry.contribution) for breakdown in breakdowns]

    def compute_mean_tf(self, term: str, is_counted: Mask) -> float:
        """Return the mean tf of `term` over the films of the mask `is_counted`."""
        if (term_id := self.term_ids.get(term)) is None:
            return 0
        span = slice(*self.tf.starts[term_id : term_id + 2])
        return float(self.tf.weights[span] @ is_counted[self.tf.rows[span]]) / max(int(np.count_nonzero(is_counted)), 1)

    def _compute_query_weights(self, query: str) -> dict[str, float]:
        """Return each term's multiplier of a film's tf / norm: idf times its component of the query's unit vector."""
        counts = Counter(term for term in extract_classic_terms(query) if term in self.term_ids)
        idf = self.idf[[self.term_ids[term] for term in counts]]
        vector = np.array(list(counts.values())) * idf
        return dict(zip(counts, (idf * vector / (np.linalg.norm(vector) or 1)).tolist(), strict=True))


METHOD = Method("tfidf", "Classic tf-idf", build_index, TfIdfSearcher)
