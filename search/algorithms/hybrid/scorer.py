"""Candidate generation and ranking by a weighted sum of lexical, prior and semantic scores.

    score = lexical + prior + semantic weight x (cosine - hubness weight x hubness)
    lexical = BM25F / max BM25F + title match + name match
    prior = popularity weight x popularity prior + year weight x year proximity

Cosines are computed only for the top films by lexical + prior, and for the query's approximate nearest neighbors.
"""

import numpy as np

from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Arrays, Floats, Ints, Mask
from recsite.text.encoder import SentenceEncoder
from search.algorithms.hybrid.bm25 import FIELDS, Bm25Index, build_bm25_index
from search.algorithms.hybrid.english import SYNONYM_GROUPS
from search.algorithms.hybrid.names import MAX_NAME_TERMS, NAME_FIELDS, NameIndex, build_name_index
from search.algorithms.hybrid.popularity import compute_popularity_prior
from search.algorithms.hybrid.query import Query, parse_query
from search.algorithms.hybrid.semantic import SemanticIndex, build_semantic_index
from search.algorithms.hybrid.term_embeddings import compute_term_embeddings
from search.algorithms.hybrid.title_index import TitleIndex, build_title_index, list_titles
from search.algorithms.hybrid.title_match import MAX_PARTIAL_MATCH_WORDS, TitleScores, score_titles
from search.algorithms.hybrid.vocabulary import UNKNOWN_TERM, Vocabulary, VocabularyBuilder
from search.algorithms.hybrid.weights import Weights, select_weights
from search.algorithms.hybrid.years import YEARS, compute_year_proximity
from search.algorithms.protocol import RETRIEVAL_DEPTH, Corpus, Hits, Method

NAME_WEIGHT = 1.5
# A year in a long query is as often the setting as the release year.
SHORT_QUERY_YEAR_WEIGHT, LONG_QUERY_YEAR_WEIGHT = 1.0, 0.25
# A query of years alone matches the films released then, ranked below those with the year in their title.
YEAR_ONLY_SCORE = 0.01


def build_index(corpus: Corpus) -> Arrays:
    films, builder = corpus.documents, VocabularyBuilder()
    titles = list_titles(films)
    field_streams = [builder.encode_field(map(field.get_values, films)) for field in FIELDS]
    name_streams = [builder.encode_rows(map(field.get_values, films)) for field in NAME_FIELDS]
    title_stream = builder.encode_rows((text,) for text, _ in titles)
    builder.encode_rows(SYNONYM_GROUPS)  # so that a synonym that no film has is a term too
    term_mapping = builder.build_term_mapping(np.exp2([film.renown for film in films], dtype=np.float32))
    bm25_arrays = build_bm25_index(field_streams, term_mapping, len(films))
    document_frequencies = np.diff(bm25_arrays["bm25_starts"])[: term_mapping.term_count]
    name_arrays, name_affinities = build_name_index(name_streams, term_mapping, document_frequencies, len(films))
    semantic_arrays: Arrays = {}
    if corpus.embeddings is not None and corpus.encoder:
        term_embeddings = compute_term_embeddings(bm25_arrays, term_mapping, name_affinities, corpus.encoder)
        semantic_arrays = build_semantic_index(films, corpus.embeddings, term_embeddings)
    return {
        **term_mapping.arrays,
        **bm25_arrays,
        **name_arrays,
        **build_title_index(titles, title_stream, term_mapping, document_frequencies),
        **semantic_arrays,
        "popularity_prior": compute_popularity_prior(films),
        "release_years": np.array([film.year or 0 for film in films]).clip(0, YEARS[-1]),
    }


class HybridSearcher:
    def __init__(self, arrays: Arrays, encoder: SentenceEncoder | None = None) -> None:
        self.vocabulary, self.encoder = Vocabulary(arrays), encoder
        self.bm25_index = Bm25Index(arrays)
        self.title_index = TitleIndex(arrays)
        self.name_index = NameIndex(arrays)
        self.semantic_index = SemanticIndex(arrays, encoder) if encoder and len(arrays["embedded_rows"]) else None
        self.popularity_prior, self.release_years = arrays["popularity_prior"], arrays["release_years"]

    def search(self, query: str, limit: int, allowed: Mask | None = None) -> Hits:
        parsed = parse_query(query, self.vocabulary, self.bm25_index, self.title_index, self.encoder)
        weights = select_weights(len(parsed.corrected_words), len(parsed.content_term_ids))
        depth = max(limit, RETRIEVAL_DEPTH)
        year_proximity = compute_year_proximity(parsed.year_ranges)[self.release_years] if parsed.year_ranges else None
        title_scores = score_titles(parsed, self.title_index, self.popularity_prior, year_proximity, weights.overlap)
        lexical = self._compute_lexical_scores(parsed, weights, title_scores, year_proximity, allowed)
        prior = self._compute_prior(parsed, weights, year_proximity)
        rows = select_top_k(lexical + prior * (lexical > 0), depth)
        scores = lexical[rows] + prior[rows]
        if self.semantic_index and parsed.has_known_content:
            rows, cosines = self.semantic_index.expand_candidates(parsed.text_to_embed, rows, depth // 2, allowed)
            is_match = (lexical[rows] > 0) | (cosines >= weights.min_cosine)
            rows, cosines = rows[is_match], cosines[is_match]
            hubness = weights.hubness * self.semantic_index.hubness[rows]
            scores = lexical[rows] + prior[rows] + weights.semantic * (cosines - hubness)
        order = (-scores).argsort(kind="stable")[:limit]
        terms = frozenset(
            self.vocabulary.terms[term_id] for term_id in parsed.content_term_ids if term_id != UNKNOWN_TERM
        )
        return Hits(rows[order], scores[order], terms, _select_correction(parsed, title_scores, rows[order]))

    def _compute_lexical_scores(
        self,
        query: Query,
        weights: Weights,
        title_scores: TitleScores,
        year_proximity: Floats | None,
        allowed: Mask | None,
    ) -> Floats:
        """Return scores of shape (films,), positive only for the allowed films that match lexically."""
        scores = self.bm25_index.score_terms(query.content_term_ids, weights.idf_exponent)
        scores *= 1 / (scores.max() or 1)
        scores += title_scores.scores
        if 0 < len(query.content_term_ids) <= MAX_NAME_TERMS:
            scores += NAME_WEIGHT * self.name_index.score_terms(query.content_term_ids)
        if year_proximity is not None and not query.non_year_words:
            scores += YEAR_ONLY_SCORE * (year_proximity == 1)
        return scores if allowed is None else scores * allowed

    def _compute_prior(self, query: Query, weights: Weights, year_proximity: Floats | None) -> Floats:
        popularity_weight = weights.popularity if self.semantic_index else weights.lexical_popularity
        prior: Floats = self.popularity_prior * popularity_weight
        if year_proximity is None:
            return prior
        return prior + year_proximity * (SHORT_QUERY_YEAR_WEIGHT if query.is_short else LONG_QUERY_YEAR_WEIGHT)


def _select_correction(query: Query, title_scores: TitleScores, ranked_rows: Ints) -> str:
    """Return the "Did you mean" text: the top film's fuzzily matched title, the corrected words, or an empty string."""
    if title_scores.has_literal_match or len(query.corrected_words) > MAX_PARTIAL_MATCH_WORDS:
        return ""
    if query.has_unknown_words and len(ranked_rows) and ranked_rows[0] in title_scores.fuzzy_titles:
        return title_scores.fuzzy_titles[ranked_rows[0]]
    return " ".join(query.corrected_words) if query.corrected_words != query.original_words else ""


METHOD = Method("best", "Best match", build_index, HybridSearcher)
