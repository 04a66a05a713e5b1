"""Content-based filtering, which needs no other raters.

A film's vector x concatenates its text, genre and people features, each block scaled to a fixed norm. A member's
vector is p = sum((r - 3) x) over their rated films, so that likes add and dislikes subtract. A film's score is
cos(x, p) plus a small popularity prior. A missing block stays zero and x is not renormalized: otherwise films with
only genres would have the highest cosines.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from recommender.algorithms import popularity
from recommender.algorithms.data import Features, RatingProfile, TrainingData
from recommender.algorithms.popularity import PRIOR_STD, estimate_member_mean
from recommender.algorithms.protocol import (
    NO_FILM,
    Method,
    Predictions,
    Ranking,
    ReportStep,
    build_predictions,
    build_ranking,
    select_explanations,
)
from recsite.arrays.linalg import divide_or_zero, normalize_rows, scale_rows
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.serialization import pack_matrix, unpack_matrix
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Arrays, Floats, Ints, Mask

NEUTRAL_STARS = 3.0
SQUARED_NORMS = {"text": 0.55, "sentences": 0.15, "genres": 0.1, "people": 0.2}  # of each block of x
TAG_SQUARED_NORM = 0.2
SENTENCE_DIMENSIONS = 96
POPULARITY_WEIGHT = 0.08


def fit(data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep) -> Arrays:
    features = data.features
    norms = {block: squared_norm**0.5 for block, squared_norm in SQUARED_NORMS.items()}
    genre_idf = features.genres * np.log1p(data.film_count / (1 + features.genres.sum(axis=0)))
    sparse = hstack([features.text_tfidf * norms["text"], features.people_tfidf * norms["people"]], format="csr")
    dense = np.hstack(
        [normalize_rows(genre_idf) * norms["genres"], _reduce_sentence_embeddings(features) * norms["sentences"]]
    )
    log_scores = np.log1p(np.maximum(popularity.fit(data, run_blocks, report_step)["scores"], 0))
    tags = data.facts.attributes["tag"]
    tags = scale_rows(tags, (TAG_SQUARED_NORM / np.maximum(np.diff(tags.indptr), 1)) ** 0.5)
    return (
        pack_matrix("sparse", csr_array(sparse, dtype=np.float32))
        | pack_matrix("tags", tags)
        | {
            "term_count": np.array([features.text_tfidf.shape[1]]),
            "dense": dense.astype(np.float32),
            "has_text": features.has_text,
            "popularity_prior": (POPULARITY_WEIGHT * log_scores / log_scores.max(initial=1)).astype(np.float32),
        }
    )


def _reduce_sentence_embeddings(features: Features) -> Floats:
    """Return the embeddings' top SENTENCE_DIMENSIONS principal components, as unit rows. Zero rows stay zero."""
    embeddings = features.sentence_embeddings
    if embeddings is None or not embeddings.any():
        return np.zeros((len(features.years), 0))
    is_present = np.linalg.norm(embeddings, axis=1) > 0
    centered = (embeddings - embeddings[is_present].mean(axis=0)) * is_present[:, None]
    components = np.linalg.eigh(centered.T @ centered).eigenvectors[:, -SENTENCE_DIMENSIONS:]
    return normalize_rows(centered @ components)


class ContentScorer:
    def __init__(self, arrays: Arrays) -> None:
        self.sparse, self.dense = unpack_matrix("sparse", arrays), arrays["dense"]
        self.has_text, self.popularity_prior = arrays["has_text"], arrays["popularity_prior"]
        self.tags, self.term_count = unpack_matrix("tags", arrays), int(arrays["term_count"][0])

    def fold_in(self, profile: RatingProfile) -> ContentMemberScorer:
        return ContentMemberScorer(self, profile)

    def compute_dot_products(self, films: Ints, other_films: Ints) -> Floats:
        """Return shape (len(films), len(other_films))."""
        products: Floats = self.dense[films] @ self.dense[other_films].T
        products += (self.sparse[films] @ self.sparse[other_films].T).toarray()
        return products

    def find_similar_films(self, films: Ints, limit: int) -> Ints:
        """Compare stories: tags take the place of people. Only films with text have neighbors or are neighbors."""
        neighbors = np.full((len(films), limit), NO_FILM)
        query_indices = np.flatnonzero(self.has_text[films])
        query_films = films[query_indices]
        candidates, sparse, dense = self._candidate_vectors
        products = self.dense[query_films] @ dense + (self._get_story_vectors(query_films) @ sparse).toarray()
        prior = self.popularity_prior[candidates]
        for index, row in zip(query_indices, products, strict=True):
            nearest = select_top_k(row + prior, limit, (row > 0) & (candidates != films[index]))
            neighbors[index, : len(nearest)] = candidates[nearest]
        return neighbors

    @cached_property
    def _candidate_vectors(self) -> tuple[Ints, csr_array, Floats]:
        """The films with text, and their sparse and dense blocks with one column per film."""
        films = np.flatnonzero(self.has_text)
        return films, self._get_story_vectors(films).T.tocsr(), self.dense[films].T

    def _get_story_vectors(self, films: Ints) -> csr_array:
        return hstack([self.sparse[films][:, : self.term_count], self.tags[films]], format="csr")


class ContentMemberScorer:
    def __init__(self, model: ContentScorer, profile: RatingProfile) -> None:
        self.model, self.profile = model, profile
        self.weights = (profile.stars - NEUTRAL_STARS).astype(np.float32)

    def rank(self, allowed: Mask, limit: int) -> Ranking:
        products = self._dot_with_profile(self.weights)
        profile_norm = np.sqrt(np.abs(self.weights @ products[self.profile.films]))
        return build_ranking(divide_or_zero(products, profile_norm) + self.model.popularity_prior, allowed, limit)

    def predict(self, films: Ints) -> Predictions:
        """m + sum(s (r - m)) / (sum(s) + 0.5), with m the member's mean and s the dot product with each rated film."""
        stars = self.profile.stars
        mean = estimate_member_mean(stars)
        std = np.sqrt((((stars - mean) ** 2).sum() + 5 * PRIOR_STD**2) / (len(stars) + 5)).item()
        weighted_sum, weight_sum = self._dot_with_profile(np.column_stack([stars - mean, np.ones_like(stars)]), films).T
        return build_predictions(mean + weighted_sum / (np.maximum(weight_sum, 0) + 0.5), std)

    def explain_scores(self, films: Ints) -> list[list[int]]:
        """Exact leave-one-out attribution: the liked films whose removal lowers cos(x, p) the most."""
        rated_films, weights, model = self.profile.films, self.weights, self.model
        terms = model.compute_dot_products(films, rated_films) * weights
        rated_products = self._dot_with_profile(weights, rated_films)
        rated_squared_norms = model.sparse[rated_films].power(2).sum(axis=1) + (model.dense[rated_films] ** 2).sum(
            axis=1
        )
        squared_norm = np.abs(weights @ rated_products)
        squared_norms_without = squared_norm - 2 * weights * rated_products + weights**2 * rated_squared_norms
        products = terms.sum(axis=1, keepdims=True)
        cosines = divide_or_zero(products, np.sqrt(squared_norm))
        cosines_without = divide_or_zero(
            products - terms, np.sqrt(squared_norms_without * (squared_norms_without > 1e-4))
        )
        return select_explanations((cosines - cosines_without - 1e-6) * self.profile.is_favorite, rated_films)

    def _dot_with_profile(self, weights: Floats, films: Ints | None = None) -> Floats:
        """Return x . sum(weight x_rated) for the vector x of each of `films`, or of every film if it is None."""
        rated_films = self.profile.films
        sparse, dense = self.model.sparse, self.model.dense
        sparse_sum, dense_sum = sparse[rated_films].T @ weights, dense[rated_films].T @ weights
        if films is not None:
            sparse, dense = sparse[films], dense[films]
        products: Floats = sparse @ sparse_sum + dense @ dense_sum
        return products


METHOD = Method(
    "content",
    "Similar stories",
    "Films whose plot, genres and people are like those you liked.",
    fit,
    ContentScorer,
)
