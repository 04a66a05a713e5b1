"""Dense embeddings: of the film content, of the implicit feedback (who rated what), and of both combined.

Every film has an item embedding, rated or not, which lets the ranking cover the long tail. It concatenates four
blocks, each of at most unit norm: implicit feedback, text (description, keywords and people), genres and release year.
The implicit block is shrunk toward a ridge regression on the content, more strongly the fewer ratings a film has.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.utils.extmath import randomized_svd

from recommender.algorithms.data import MEAN_ACCLAIM, FilmFacts, Ratings, TrainingData, WarmStart
from recommender.algorithms.hybrid.item_features import compute_item_features
from recommender.algorithms.popularity import MIN_RATERS
from recsite.arrays.linalg import divide_or_zero, normalize_rows, replace_values, scale_rows
from recsite.arrays.optimizers import fit_ridge_regression
from recsite.arrays.types import Arrays, Floats

TEXT_DIMENSIONS = 48
YEAR_DIMENSIONS, YEAR_BANDWIDTH = 10, 5
IMPLICIT_DIMENSIONS, UNDAMPED_DIMENSIONS = 96, 8
IMPLICIT_BLOCK_DIMENSIONS = 64
TAG_SCALE = 0.35
IMPUTATION_RIDGE, IMPUTATION_STEPS = 3.0, 15
IMPUTATION_PRIOR_COUNT = 3  # the rating count at which the observed and imputed vectors have equal weight
MAX_NEIGHBOR_CANDIDATES = 12_000  # keeps the search for similar films linear in the catalog size


class ContentEmbeddings(NamedTuple):
    """The film representations that do not depend on ratings. Each has one row per film."""

    text: Floats
    genres: Floats
    year_basis: Floats  # Cauchy kernels centered on quantiles of the release years
    years: Floats  # (films,) with the median imputed where missing
    facts: Floats  # the priors and tags; no columns if the catalog has none
    design_matrix: csr_array  # a column per term and person, then `text`, `genres`, `year_basis` and an intercept

    @property
    def dense(self) -> Floats:
        return np.hstack([self.text, self.genres, self.year_basis, self.facts])


class ImplicitEmbeddings(NamedTuple):
    """A truncated SVD of the binary rating matrix. Each array has IMPLICIT_DIMENSIONS columns."""

    projection: Floats  # a row per film; a rater's embedding is the sum of their films' rows / sqrt(rating count)
    raters: Floats
    films: Floats  # the same normalized sum over each film's raters


def compute_content_embeddings(data: TrainingData) -> ContentEmbeddings:
    features = data.features
    terms = hstack([features.text_tfidf, 0.7 * features.people_tfidf], format="csr", dtype=np.float32)
    terms = terms[:, np.bincount(terms.indices, minlength=terms.shape[1]) > 1]
    text = _compute_text_embeddings(terms, features.sentence_embeddings)
    genres = normalize_rows(features.genres.astype(np.float32))
    known_years = features.years[np.isfinite(features.years)]
    quantiles = np.linspace(0.02, 0.98, YEAR_DIMENSIONS)
    centers = np.quantile(known_years, quantiles) if len(known_years) else np.zeros(YEAR_DIMENSIONS)
    kernels = 1 / (1 + ((features.years[:, None] - centers) / YEAR_BANDWIDTH) ** 2)
    year_basis = normalize_rows(np.nan_to_num(kernels).astype(np.float32))
    years = np.nan_to_num(features.years, nan=float(np.median(centers)))
    dense = csr_array(np.hstack([text, genres, year_basis, np.ones((len(years), 1), np.float32)]))
    return ContentEmbeddings(
        text, genres, year_basis, years, _encode_facts(data.facts), hstack([terms, dense], format="csr")
    )


def compute_implicit_embeddings(ratings: Ratings, warm_start: WarmStart | None = None) -> ImplicitEmbeddings:
    """A warm start keeps the previous projection, in whose basis the raters' prior is stored."""
    rater_counts = np.maximum(np.diff(ratings.stars.indptr), 1)
    binary = replace_values(ratings.stars, np.ones_like(ratings.stars.data))
    normalized = scale_rows(binary, rater_counts**-0.5)
    if warm_start:
        projection = warm_start.arrays["implicit_projection"][warm_start.rows] * warm_start.is_known[:, None]
    else:
        projection = _fit_projection(normalized)
    raters = normalized @ projection
    films = binary.T @ raters / np.sqrt(ratings.film_counts + 1, dtype=np.float32)[:, None]
    film_scale = divide_or_zero(_compute_column_stds(raters), _compute_column_stds(films[ratings.film_counts > 0]))
    return ImplicitEmbeddings(projection, raters, films * film_scale)


def fit_item_embeddings(content: ContentEmbeddings, implicit: ImplicitEmbeddings, ratings: Ratings) -> Arrays:
    """Return the item embeddings with their block layout, and the other per-film arrays of the model."""
    counts = ratings.film_counts
    is_rated = counts > 0
    implicit_block = implicit.films[:, 1 : IMPLICIT_BLOCK_DIMENSIONS + 1]  # component 0 encodes only popularity
    observed = np.column_stack([normalize_rows(implicit_block), np.log1p(counts, dtype=np.float32)])
    coefficients = fit_ridge_regression(
        content.design_matrix[is_rated], observed[is_rated], IMPUTATION_RIDGE, IMPUTATION_STEPS
    )
    imputed = content.design_matrix @ coefficients
    observed_weight = (counts / (counts + IMPUTATION_PRIOR_COUNT)).astype(np.float32)[:, None]
    smoothed = observed_weight * observed + (1 - observed_weight) * imputed
    blocks = [normalize_rows(smoothed[:, :-1]), content.text, content.genres, content.year_basis]
    widths = [block.shape[1] for block in blocks]
    log_popularity = smoothed[:, -1] - np.log1p(ratings.stars.shape[0])  # of the smoothed fraction of all raters
    most_rated = np.argsort(-counts, kind="stable")[:MAX_NEIGHBOR_CANDIDATES]
    return {
        "item_embeddings": np.hstack(blocks),
        "embedding_block_masks": np.repeat(np.eye(len(blocks), dtype=np.float32), widths, axis=1),
        "embedding_block_ends": np.cumsum(widths),
        "log_popularity": log_popularity.astype(np.float32),
        "item_features": compute_item_features(ratings, log_popularity, content.years),
        "neighbor_candidates": most_rated[counts[most_rated] >= MIN_RATERS],
    }


def compute_truncated_svd(matrix: csr_array | Floats, rank: int) -> tuple[Floats, Floats]:
    """Return the (columns, rank) right singular vectors and their singular values, zero beyond the numerical rank."""
    components, singular_values = np.zeros((matrix.shape[1], rank), np.float32), np.zeros(rank, np.float32)
    if max_rank := min(rank, *matrix.shape):
        _, values, vectors = randomized_svd(matrix, max_rank, n_iter=3, random_state=0)
        is_significant = values > 1e-3 * values[0]
        components[:, :max_rank], singular_values[:max_rank] = vectors.T * is_significant, values * is_significant
    return components, singular_values


def _fit_projection(normalized: csr_array) -> Floats:
    """Scale the leading columns to a standard deviation of 1 and the rest to less, so ridge shrinks those more."""
    components, singular_values = compute_truncated_svd(normalized, IMPLICIT_DIMENSIONS)
    target_stds = np.minimum(divide_or_zero(singular_values, singular_values[UNDAMPED_DIMENSIONS]), 1) ** 1.5
    return components * divide_or_zero(target_stds, _compute_column_stds(normalized @ components))


def _encode_facts(facts: FilmFacts) -> Floats:
    """Return the regressors that let the factorization learn what acclaim and each tag mean on this site's scale."""
    acclaim = np.nan_to_num(facts.acclaim - MEAN_ACCLAIM)
    columns = np.column_stack([acclaim, np.isfinite(facts.acclaim), TAG_SCALE * facts.attributes["tag"].toarray()])
    encoded: Floats = columns[:, columns.any(axis=0)].astype(np.float32)
    return encoded


def _compute_text_embeddings(terms: csr_array, sentence_embeddings: Floats | None) -> Floats:
    """Concatenate the centered LSA of `terms` and the centered sentence embeddings, and reduce to TEXT_DIMENSIONS."""
    has_terms = np.diff(terms.indptr) > 0
    if not has_terms.any():
        return np.zeros((len(has_terms), 0), np.float32)
    lsa = terms @ compute_truncated_svd(terms, 2 * TEXT_DIMENSIONS)[0]
    blocks = [lsa] if sentence_embeddings is None else [lsa, sentence_embeddings]
    concatenated = np.hstack([_center_and_normalize(block) for block in blocks])
    return normalize_rows(concatenated @ compute_truncated_svd(concatenated, TEXT_DIMENSIONS)[0])


def _center_and_normalize(vectors: Floats) -> Floats:
    """Zero rows are missing values: they are excluded from the mean, and stay zero."""
    is_present = vectors.any(axis=1, keepdims=True)
    return normalize_rows((vectors - vectors.sum(axis=0) / max(int(is_present.sum()), 1)) * is_present)


def _compute_column_stds(vectors: Floats) -> Floats:
    """The variance has a floor of 5% of the mean square, so that scaling does not amplify a near-constant column."""
    row_count = max(len(vectors), 1)
    mean_squares = (vectors**2).sum(axis=0) / row_count
    stds: Floats = np.sqrt(np.maximum(mean_squares - (vectors.sum(axis=0) / row_count) ** 2, 0.05 * mean_squares))
    return stds
