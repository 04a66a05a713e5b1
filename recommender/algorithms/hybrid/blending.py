"""Blend the collaborative scores with the attribute model's, in proportion to each film's number of ratings.

The two share a unit, log odds, but not an origin, so the collaborative scores are first shifted to the same weighted
mean. A film without ratings then competes on equal terms with one that has many.
"""

from functools import cached_property

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.hybrid.attribute_model import AttributeModel, AttributeScorer
from recsite.arrays.types import Floats, Ints


class ScoreBlender:
    def __init__(self, attribute_model: AttributeModel, rating_weights: Floats, profile: RatingProfile) -> None:
        self.attribute_scorer, self.rating_weights = AttributeScorer(attribute_model, profile), rating_weights

    @cached_property
    def attribute_scores(self) -> Floats:
        return self.attribute_scorer.compute_scores()

    def blend_scores(
        self, films: Ints | slice, collaborative_scores: Floats, reference: Ints | slice = slice(None)
    ) -> Floats:
        """`reference` indexes the entries of `films` that determine the shift."""
        weights, attribute_scores = self.rating_weights[films], self.attribute_scores[films]
        differences = collaborative_scores - attribute_scores
        shift = weights[reference] @ differences[reference] / (weights[reference].sum() + 1e-6)
        scores: Floats = attribute_scores + weights * (differences - shift)
        return scores
