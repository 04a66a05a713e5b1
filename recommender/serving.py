"""The loaded recommender model, and the member scorers that it creates from a history."""

from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from recommender.algorithms.catalog_index import CatalogIndex
from recommender.algorithms.data import RatingProfile
from recommender.algorithms.fitting import load_scorers
from recommender.algorithms.hybrid.scorer import HybridMemberScorer, HybridScorer
from recommender.algorithms.knn.base import KnnMemberScorer, KnnScorer
from recommender.algorithms.knn.rating_matrix import RatingMatrix
from recommender.algorithms.knn.user import PearsonMemberScorer
from recommender.algorithms.protocol import NO_FILM, MemberScorer
from recommender.algorithms.registry import METHODS
from recommender.dataset import load_ratings
from recsite.arrays.serialization import select_prefix
from recsite.catalog.filters import FilmColumns
from recsite.engines.store import ModelStore, ModelVersion
from recsite.ratings.models import Dataset, Rater
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History

MAX_CACHED_MEMBER_SCORERS = 64


class RecommenderModel:
    def __init__(self, version: ModelVersion) -> None:
        self.scorers = load_scorers(METHODS.values(), version.arrays)
        self.knn_scorers = {name: scorer for name, scorer in self.scorers.items() if isinstance(scorer, KnnScorer)}
        self.catalog_index = index = CatalogIndex(select_prefix("catalog_index", version.arrays))
        self.film_columns = FilmColumns(index.film_ids, index.years, index.genres)
        self.has_ratings = bool(version.metadata["ratings"])
        self._public_raters = version.arrays["public_raters"]
        # The cache key is the ratings themselves, so an entry is never stale.
        self._get_hybrid_scorer = lru_cache(MAX_CACHED_MEMBER_SCORERS)(self._fold_in_hybrid)
        self._get_rating_matrix = lru_cache(1)(self._update_rating_matrix)

    def build_profile(self, ratings: PackedRatings) -> RatingProfile:
        """Convert film ids to rows, and drop the ratings of films that have no row."""
        rows = self.catalog_index.find_rows(ratings.film_ids)
        return RatingProfile(rows, ratings.stars, ratings.timestamps).select_ratings(rows != NO_FILM)

    def create_member_scorer(self, method: str, history: History, rater_id: int | None = None) -> MemberScorer:
        """If `history` is an imported rater's, `rater_id` excludes that rater from their own neighbors."""
        if method == "best":
            return self.create_hybrid_scorer(history)
        if method in self.knn_scorers:
            return self.create_knn_scorer(method, history, rater_id)
        return self.scorers[method].fold_in(self.build_profile(history.ratings))

    def create_hybrid_scorer(self, history: History) -> HybridMemberScorer:
        # Cached because every page of cards needs it, and copied because a scorer memoizes per-list results.
        return copy(self._get_hybrid_scorer(history.feedback))

    def create_knn_scorer(self, method: str, history: History, rater_id: int | None = None) -> KnnMemberScorer:
        rating_matrix, profile = self._load_knn_inputs(history, rater_id)
        return replace(self.knn_scorers[method], rating_matrix=rating_matrix).fold_in(profile)

    def create_pearson_scorer(self, history: History, rater_id: int | None = None) -> PearsonMemberScorer:
        return PearsonMemberScorer(*self._load_knn_inputs(history, rater_id))

    def _fold_in_hybrid(self, ratings: PackedRatings) -> HybridMemberScorer:
        return cast("HybridScorer", self.scorers["best"]).fold_in(self.build_profile(ratings))

    def _load_knn_inputs(self, history: History, rater_id: int | None) -> tuple[RatingMatrix, RatingProfile]:
        """Return the current public ratings, and a profile that excludes the rater whose history this is."""
        members = list(Rater.objects.sharing_members().values_list("id", "revision", "member_id"))
        dataset_ids = tuple(Dataset.objects.filter(published=True).values_list("id", flat=True))
        own_rater_ids = [pk for pk, _, member_id in members if member_id == history.member_id] + [rater_id or 0]
        revisions = frozenset((pk, revision) for pk, revision, _ in members)
        profile = replace(self.build_profile(history.ratings), excluded_rater_ids=np.array(own_rater_ids))
        return self._get_rating_matrix(revisions, dataset_ids), profile

    def _update_rating_matrix(
        self, revisions: frozenset[tuple[int, int]], dataset_ids: tuple[int, ...]
    ) -> RatingMatrix:
        """Apply the changes since the build. The kNN methods display other raters' ratings, which must be current.

        `revisions` holds (rater id, revision) of each sharing member, and `dataset_ids` the published data sets.
        """
        fitted_matrix = self.knn_scorers["pearson"].rating_matrix
        rater_ids, _, rater_dataset_ids = self._public_raters
        fitted_revisions = set(map(tuple, self._public_raters[:2, rater_dataset_ids == 0].T.tolist()))
        unchanged_ids = [pk for pk, _ in revisions & fitted_revisions]
        removed_ids = rater_ids[~np.isin(rater_ids, unchanged_ids) & ~np.isin(rater_dataset_ids, dataset_ids)]
        added_ids = sorted(pk for pk, _ in revisions - fitted_revisions)
        if not (len(removed_ids) or added_ids):
            return fitted_matrix
        return fitted_matrix.replace_raters(removed_ids, load_ratings(self.catalog_index.film_ids, added_ids))


model_store = ModelStore("recommender", RecommenderModel, schema_version=4)
