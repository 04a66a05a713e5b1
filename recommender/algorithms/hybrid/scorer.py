"""Inference for the hybrid method: fold-in, candidate generation, reranking and similar films."""

from functools import cached_property

import numpy as np

from recommender.algorithms.data import RatingProfile
from recommender.algorithms.hybrid.attribute_model import AttributeModel
from recommender.algorithms.hybrid.attribution import Explainer
from recommender.algorithms.hybrid.blending import ScoreBlender
from recommender.algorithms.hybrid.features import FeatureExtractor
from recommender.algorithms.hybrid.rating_predictor import RatingPredictor
from recommender.algorithms.hybrid.reranker import score_candidates
from recommender.algorithms.protocol import NO_FILM, Predictions, Ranking
from recsite.arrays.serialization import select_prefix
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Arrays, Floats, Ints, Mask

TIER_SIZE = 96
REFERENCE_FILM_COUNT = 500
EASE_SIMILARITY_WEIGHT, IMPLICIT_SIMILARITY_WEIGHT = 3, 0.2


class HybridScorer:
    def __init__(self, arrays: Arrays) -> None:
        self.model = arrays
        # A catalog without priors gives the attribute model nothing to adjust, and has none.
        attribute_arrays = select_prefix("attributes", arrays)
        self.attribute_model = AttributeModel(attribute_arrays) if attribute_arrays else None

    def fold_in(self, profile: RatingProfile) -> HybridMemberScorer:
        return HybridMemberScorer(self.model, self.attribute_model, profile)

    def find_similar_films(self, films: Ints, limit: int) -> Ints:
        """Rank by the geometric mean of a pair's like probabilities, its EASE weight and its implicit cosine.

        Outside the head, only the cosine is nonzero.
        """
        model, candidates = self.model, self.model["neighbor_candidates"]
        implicit = model["item_embeddings"][:, : model["embedding_block_ends"][0]]
        ease_weights, like_probabilities, _ = model["item_weights"]
        rows = model["head_indices"][films]
        head_scores = (
            np.sqrt(like_probabilities[rows] * like_probabilities[:, rows].T)
            + EASE_SIMILARITY_WEIGHT * ease_weights[rows]
        )
        implicit_scores = IMPLICIT_SIMILARITY_WEIGHT * implicit[films] @ implicit[candidates].T
        similarities = head_scores.take(model["head_indices"][candidates], axis=1) + implicit_scores
        neighbors = np.full((len(films), limit), NO_FILM)
        for row, film, scores in zip(neighbors, films, similarities, strict=True):
            nearest = select_top_k(scores, limit, (scores > 0) & (candidates != film))
            row[: len(nearest)] = candidates[nearest]
        return neighbors


class HybridMemberScorer:
    def __init__(self, model: Arrays, attribute_model: AttributeModel | None, profile: RatingProfile) -> None:
        self.model, self.attribute_model, self.profile = model, attribute_model, profile
        self.predictor = RatingPredictor(model, profile)

    # Only ranking and explaining compute these three, so that an instance that is cached before then stays small.
    @cached_property
    def extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.model, self.profile, self.predictor)

    @cached_property
    def blender(self) -> ScoreBlender | None:
        if self.attribute_model is None:
            return None
        return ScoreBlender(self.attribute_model, self.model["rating_weights"], self.profile)

    @cached_property
    def retrieval_scores(self) -> Floats:
        scores = self.extractor.compute_retrieval_scores()
        if self.blender is None:
            return scores
        most_rated = self.model["neighbor_candidates"][:REFERENCE_FILM_COUNT]
        is_rated = np.isin(most_rated, self.profile.films, kind="table")
        return self.blender.blend_scores(slice(None), scores, most_rated[~is_rated])

    def score_films(self, films: Ints) -> Floats:
        """Rerank one tier."""
        features = self.extractor.extract_features(films, self.extractor.compute_head_affinities(films))
        scores = score_candidates(self.model, features)
        return self.blender.blend_scores(films, scores) if self.blender else scores

    def rank(self, allowed: Mask, limit: int) -> Ranking:
        """Split the retrieval order into tiers of TIER_SIZE and rerank each, so that no rank depends on `limit`."""
        films = select_top_k(self.retrieval_scores, -(-limit // TIER_SIZE) * TIER_SIZE, allowed)
        tiers = np.split(films, range(TIER_SIZE, len(films), TIER_SIZE))
        scores = np.concatenate([self.score_films(tier) for tier in tiers])
        order = np.lexsort((-scores, np.arange(len(films)) // TIER_SIZE))[:limit]
        return Ranking(films[order], np.minimum.accumulate(scores[order]))

    def predict(self, films: Ints) -> Predictions:
        return self.predictor.predict(films)

    def explain_scores(self, films: Ints) -> list[list[int]]:
        explainer = Explainer(self.extractor, self.blender, self.profile)
        batches = (films[start : start + TIER_SIZE] for start in range(0, len(films), TIER_SIZE))
        return [rated_films for batch in batches for rated_films in explainer.find_explanations(batch)]
