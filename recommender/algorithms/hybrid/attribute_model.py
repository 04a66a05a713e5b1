"""A ranking that needs no other raters: each film's priors, adjusted by the member's affinity for its attributes.

An attribute f is a series, director, actor, tag, origin, genre, period, or level of renown or acclaim. With n the
member's ratings, weighted by their stars, o_f those that have f, and p_f the share of the catalog's audience that
watches films with f:

    lift_f  = log((o_f + k) / (n p_f + k))         the posterior rate of a Gamma-Poisson model
    bias_f  = sum of residual stars / (count_f + BIAS_PRIOR_COUNT)
    score_j = log audience_j + ACCLAIM_WEIGHT acclaim_j + sum over j's attributes of w (lift_f + BIAS_WEIGHT bias_f)

The score approximates the log odds that the member watches and likes film j.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from recommender.algorithms.data import DEFAULT_ACCLAIM, STARS_PER_ACCLAIM_LEVEL, RatingProfile, TrainingData
from recsite.arrays.linalg import replace_values, scale_rows
from recsite.arrays.serialization import pack_matrix, unpack_matrix
from recsite.arrays.types import Arrays, Floats, Ints


class KindParameters(NamedTuple):
    weight: float  # w, which a film divides by the square root of its number of attributes of that kind
    prior_count: float  # k


PARAMETERS = {
    "series": KindParameters(0.7, 1),
    "director": KindParameters(0.9, 1.5),
    "actor": KindParameters(0.5, 2),
    "tag": KindParameters(0.7, 2),
    "origin": KindParameters(0.2, 3),
    "genre": KindParameters(0.3, 2),
    "period": KindParameters(0.55, 3),
    "renown": KindParameters(0.45, 5),
    "acclaim": KindParameters(0.4, 5),
}
RENOWN_WEIGHT, ACCLAIM_WEIGHT = 0.85, 0.25
STARS_SLOPE = 0.4  # a rating's weight is 1 + STARS_SLOPE x (stars - NEUTRAL_STARS), and at least 0
NEUTRAL_STARS = 3.5
BIAS_WEIGHT, BIAS_PRIOR_COUNT = 0.25, 4
PERIOD_YEARS = (4, 12)


def fit_attribute_model(data: TrainingData) -> Arrays:
    facts, years = data.facts, data.features.years
    acclaim = np.nan_to_num(facts.acclaim, nan=DEFAULT_ACCLAIM)
    matrices = {
        **facts.attributes,
        "genre": csr_array(data.features.genres, dtype=np.float32),
        "period": hstack([_encode_bins(years / width) for width in PERIOD_YEARS], format="csr"),
        "renown": _encode_bins(facts.renown),
        "acclaim": _encode_bins(facts.acclaim),
    }
    blocks = [
        scale_rows(matrices[kind], weight / np.sqrt(np.maximum(np.diff(matrices[kind].indptr), 1)))
        for kind, (weight, _) in PARAMETERS.items()
    ]
    weights = hstack(blocks, format="csr", dtype=np.float32)
    audience = np.exp2(facts.renown) - 1
    shares = audience @ replace_values(weights, np.ones_like(weights.data)) / max(audience.sum(), 1)
    prior_counts = [parameters.prior_count for parameters in PARAMETERS.values()]
    return pack_matrix("weights", weights) | {
        "audience_shares": shares.astype(np.float32),
        "prior_counts": np.repeat(np.array(prior_counts, np.float32), [block.shape[1] for block in blocks]),
        "prior_scores": RENOWN_WEIGHT * facts.renown + ACCLAIM_WEIGHT * acclaim,
        "expected_stars": STARS_PER_ACCLAIM_LEVEL * acclaim,
    }


def _encode_bins(values: Floats) -> csr_array:
    """Return a one-hot (films, bins) matrix of the integer parts of `values`. A NaN is in no bin."""
    is_known = np.isfinite(values)
    bins, columns = np.unique(values[is_known].astype(int), return_inverse=True)
    indptr = np.r_[0, np.cumsum(is_known)].astype(np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns.astype(np.int32), indptr), (len(values), len(bins)))


class AttributeModel:
    def __init__(self, arrays: Arrays) -> None:
        self.weights = unpack_matrix("weights", arrays)  # (films, attributes)
        self.audience_shares, self.prior_counts = arrays["audience_shares"], arrays["prior_counts"]
        self.prior_scores, self.expected_stars = arrays["prior_scores"], arrays["expected_stars"]


class AttributeScorer:
    def __init__(self, model: AttributeModel, profile: RatingProfile) -> None:
        self.model = model
        weights = np.maximum(1 + STARS_SLOPE * (profile.stars - NEUTRAL_STARS), 0)
        # The sufficient statistics of each rating, shape (3, ratings): its weight, its residual stars and a count.
        self.statistics = np.array(
            [weights, profile.stars - model.expected_stars[profile.films], np.ones(len(profile))], np.float32
        )
        rated = model.weights[profile.films]
        self.rated = replace_values(rated, np.ones_like(rated.data))  # (ratings, attributes)
        self.sums, self.totals = (self.rated.T @ self.statistics.T).T, self.statistics.sum(axis=1, keepdims=True)
        self.affinities = self._compute_affinities(self.sums, self.totals, slice(None))

    def compute_scores(self) -> Floats:
        """Return shape (films,)."""
        scores: Floats = self.model.prior_scores + self.model.weights @ self.affinities
        return scores

    def compute_effects(self, films: Ints, indices: Ints) -> Floats:
        """Return how far each film's score falls without each rating at `indices`: (len(films), len(indices))."""
        weights = self.model.weights[films]
        columns, removed = np.unique(weights.indices), self.statistics[:, indices, None]
        sums = self.sums[:, None, columns] - removed * self.rated[indices][:, columns].toarray()
        changes = self.affinities[columns] - self._compute_affinities(sums, self.totals[:, None] - removed, columns)
        effects: Floats = weights[:, columns].toarray() @ changes.T
        return effects

    def _compute_affinities(self, sums: Floats, totals: Floats, columns: Ints | slice) -> Floats:
        """`sums` adds the `statistics` over the ratings that have each attribute, and `totals` over all ratings."""
        (weights, residuals, counts), (total_weight, total_residual, total_count) = sums, totals
        prior_counts = self.model.prior_counts[columns]
        lifts = np.log((weights + prior_counts) / (total_weight * self.model.audience_shares[columns] + prior_counts))
        biases = (residuals - counts * (total_residual / np.maximum(total_count, 1))) / (counts + BIAS_PRIOR_COUNT)
        affinities: Floats = lifts + BIAS_WEIGHT * biases
        return affinities
