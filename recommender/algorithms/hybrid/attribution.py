"""Leave-one-out attribution of a film's score to the member's favorite films."""

import numpy as np

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.hybrid.blending import ScoreBlender
from recommender.algorithms.hybrid.features import FIRST_EMBEDDING_CHANNEL, FIXED_WEIGHTS, FeatureExtractor
from recommender.algorithms.hybrid.reranker import score_candidates
from recommender.algorithms.protocol import MAX_EXPLANATIONS
from recsite.arrays.types import Floats, Ints

# The reranker's leave-one-out features are approximated. The attribute model's effects are exact but for rounding.
RERANKER_MARGIN, ATTRIBUTE_MARGIN = 0.025, 0.001
MAX_CANDIDATES = 9


class Explainer:
    def __init__(self, extractor: FeatureExtractor, blender: ScoreBlender | None, profile: RatingProfile) -> None:
        self.extractor, self.blender = extractor, blender
        # The same ratings, as indices into the extractor's history and into `profile`.
        self.history_indices = np.flatnonzero(profile.is_favorite[extractor.history.order])
        self.profile_indices = extractor.history.order[self.history_indices]

    def find_explanations(self, films: Ints) -> list[list[int]]:
        """Return, for each film, the favorites with the largest contributions whose removal lowers its score."""
        if not len(self.history_indices):
            return [[] for _ in films]
        affinities = self.extractor.compute_affinities(films)
        channel_weights = FIXED_WEIGHTS @ self.extractor.history.weights
        contributions = np.einsum("co,cop->po", channel_weights, affinities)[:, self.history_indices]
        weights: Floats = np.ones((len(films), 1), np.float32)
        attribute_effects = np.zeros_like(contributions)
        if self.blender:
            weights = self.blender.rating_weights[films, None]
            effects = self.blender.attribute_scorer.compute_effects(films, self.profile_indices)
            attribute_effects = (1 - weights) * (effects - ATTRIBUTE_MARGIN)
        candidates = np.argsort(-weights * contributions - attribute_effects, axis=1, kind="stable")[:, :MAX_CANDIDATES]

        explanations: list[list[int]] = [[] for _ in films]
        rows = np.arange(len(films))
        # FIXED_WEIGHTS only approximate the reranker, so the largest true effect may be among the later candidates.
        for columns in np.split(candidates, [MAX_EXPLANATIONS], axis=1):
            if not columns[rows].size:
                break
            removed = self.history_indices[columns[rows]]
            effects = weights[rows] * (
                self._compute_reranker_effects(films[rows], affinities[..., rows], removed) - RERANKER_MARGIN
            )
            effects += np.take_along_axis(attribute_effects[rows], columns[rows], axis=1)
            for row, row_effects, rated_films in zip(
                rows.tolist(), effects.tolist(), self.extractor.history.films[removed].tolist(), strict=True
            ):
                ranked = sorted(zip(row_effects, rated_films, strict=True), reverse=True)[:MAX_EXPLANATIONS]
                explanations[row] = [film for effect, film in ranked if effect > 0]
            rows = rows[effects.max(axis=1) <= 0]
        return explanations

    def _compute_reranker_effects(self, films: Ints, affinities: Floats, removed_indices: Ints) -> Floats:
        """Return the fall in each film's score without each of its (films, k) history `removed_indices`."""
        features = self.extractor.extract_features(films, affinities[:FIRST_EMBEDDING_CHANNEL])
        features_without = self.extractor.extract_leave_one_out_features(films, affinities, removed_indices)
        scores = score_candidates(self.extractor.model, np.concatenate([features, features_without]))
        effects: Floats = scores[: len(films), None] - scores[len(films) :].reshape(removed_indices.shape)
        return effects
