"""One member's predicted stars: fold-in to the factorization, plus an item-neighborhood model of the residuals."""

import numpy as np

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.hybrid.posterior import (
    RANK,
    WIDTH,
    Posterior,
    build_regressors,
    compute_moments,
    estimate_precision_weights,
    solve_posterior,
)
from recommender.algorithms.protocol import Predictions, build_predictions
from recsite.arrays.types import Arrays, Floats, Ints

RATER_PRIOR_COUNT = 20
RESIDUAL_SHRINKAGE = 0.01


def build_side_features(implicit_embeddings: Floats, rating_counts: Ints) -> Floats:
    """Return the regressors of each row's prior mean: its implicit embedding, its log rating count and an intercept."""
    intercept = np.full(len(rating_counts), 10)
    return np.column_stack([implicit_embeddings, 2 * np.log1p(rating_counts), intercept]).astype(np.float32)


def get_film_posterior(model: Arrays, films: Ints) -> Posterior:
    names = "film_mean", "film_variance", "film_precision_weight"
    return Posterior(*(model[name].take(films, axis=0) for name in names))


class RatingPredictor:
    def __init__(self, model: Arrays, profile: RatingProfile) -> None:
        self.model, self.rating_count = model, len(profile)
        global_mean, self.noise_variance = model["global_mean_and_noise_variance"].tolist()
        film_posterior = get_film_posterior(self.model, profile.films)
        centered_stars = profile.stars.astype(np.float32) - global_mean
        projections = model["implicit_projection"].take(profile.films, axis=0)
        self.projection_sum = np.ones((1, self.rating_count), np.float32) @ projections
        self.prior_mean = self._compute_prior_mean(self.projection_sum, self.rating_count)
        prior_precision = model["rater_prior_precision"]
        moments = compute_moments(build_regressors(film_posterior)[None], centered_stars)
        weight: Floats = np.ones(1, np.float32)
        for _ in range(2):
            noise_precision = weight / self.noise_variance
            mean, variance, squared_error = solve_posterior(moments, self.prior_mean, prior_precision, noise_precision)
            weight = estimate_precision_weights(
                self.rating_count, squared_error, self.noise_variance, RATER_PRIOR_COUNT
            )
        self.precision_weight, self.variance = float(weight[0]), variance[0]
        self.precision = noise_precision * moments[0, :WIDTH, :WIDTH] + prior_precision
        self.intercept = global_mean + float(mean[0, RANK])
        self.factors = mean[0]
        self.factors[RANK] = 1  # replaces the member's bias, so that a dot product adds the film's bias
        self.head_indices = model["head_indices"][profile.films]
        self.residuals = (profile.stars - self.intercept - film_posterior.mean @ self.factors).astype(np.float32)

    def predict_mean(self, films: Ints | slice) -> Floats:
        """Return the factorization's stars, without the residual correction."""
        stars: Floats = self.model["film_mean"][films] @ self.factors + self.intercept
        return stars

    def predict_mean_and_std(self, films: Ints) -> tuple[Floats, Floats]:
        """Return the factorization's stars and their predictive standard deviation."""
        film = get_film_posterior(self.model, films)
        factor_variance = film.variance @ self.factors**2 + film.mean[:, :RANK] ** 2 @ self.variance[:RANK]
        noise_variance = self.noise_variance / self.precision_weight / film.precision_weight
        variance = noise_variance + factor_variance + self.variance[RANK]
        return film.mean @ self.factors + self.intercept, np.sqrt(variance)

    def predict(self, films: Ints) -> Predictions:
        stars, std = self.predict_mean_and_std(films)
        return build_predictions(stars + self._predict_residuals(films), std)

    def estimate_leave_one_out_shifts(self, rated_films: Ints, stars: Floats) -> Floats:
        """Return the change in the factors and bias without each rating, by one Newton step: (rated films, WIDTH)."""
        model, film = self.model, get_film_posterior(self.model, rated_films)
        noise_precision = film.precision_weight * (self.precision_weight / self.noise_variance)
        inputs = film.mean.copy()
        inputs[:, RANK] = 1
        covariance = np.linalg.inv(self.precision)
        leverage = np.minimum(noise_precision * np.vecdot(inputs @ covariance, inputs), 0.9)
        residuals = stars - self.predict_mean(rated_films)
        gradients = inputs * (noise_precision * residuals / (1 - leverage))[:, None]
        projection_sums = self.projection_sum - model["implicit_projection"][rated_films]
        prior_shift = self._compute_prior_mean(projection_sums, self.rating_count - 1) - self.prior_mean
        shifts: Floats = (prior_shift @ model["rater_prior_precision"] - gradients) @ covariance
        return shifts

    def _compute_prior_mean(self, projection_sums: Floats, rating_count: int) -> Floats:
        embeddings = projection_sums / max(rating_count, 1) ** 0.5
        side_features = build_side_features(embeddings, np.full(len(embeddings), rating_count))
        prior_mean: Floats = side_features @ self.model["rater_prior_coefficients"]
        return prior_mean

    def _predict_residuals(self, films: Ints) -> Floats:
        """Return sum(k e) / (sum(k) + RESIDUAL_SHRINKAGE) over the member's residuals e.

        k is the product of a pair's two EASE weights: its squared partial correlation, or 0 if that is negative. This
        captures local structure that low-rank factors miss, such as that between a film and its sequel.
        """
        ease_weights, head_indices = self.model["item_weights"][0], self.model["head_indices"][films, None]
        forward = head_indices * len(ease_weights) + self.head_indices
        backward = self.head_indices * len(ease_weights) + head_indices
        kernel = np.maximum(ease_weights.take(forward), 0) * ease_weights.take(backward)
        residuals: Floats = kernel @ self.residuals / (kernel.sum(axis=1) + RESIDUAL_SHRINKAGE)
        return residuals
