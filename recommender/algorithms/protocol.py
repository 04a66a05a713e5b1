"""The interface of a recommendation method, and the functions that build its results.

`Method.fit` runs offline and returns plain arrays. A `Scorer` wraps those arrays, memory-mapped read-only. It folds
in one member's ratings during a request, which gives a `MemberScorer`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from recommender.algorithms.data import MAX_STARS, MIN_STARS, RatingProfile, TrainingData
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.topk import MISSING, select_top_k
from recsite.arrays.types import Arrays, Floats, Ints, Mask

MAX_EXPLANATIONS = 3
NO_FILM = MISSING
INTERVAL_Z_SCORE = 1.2816  # of the central 80% of a normal distribution

type ReportStep = Callable[[str], object]  # called with the label of each training step as it starts
type FitFunction = Callable[[TrainingData, BlockRunner, ReportStep], Arrays]


class Ranking(NamedTuple):
    films: Ints  # by descending score
    scores: Floats  # finite; the scale depends on the method


class Predictions(NamedTuple):
    """Stars from 0.5 to 5 with an 80% prediction interval. All three are NaN where the method has no prediction."""

    stars: Floats
    low: Floats
    high: Floats


class Ranker(Protocol):
    def rank(self, allowed: Mask, limit: int) -> Ranking:
        """Return the top `limit` films of the (films,) mask `allowed`, which must exclude the member's rated films.

        The result is shorter only if the method cannot score enough allowed films. A smaller `limit` returns a prefix
        of the same ranking, so that pages never overlap.
        """


class MemberScorer(Ranker, Protocol):
    """Scores films for one member. Ranking state is computed lazily, because most requests only call `predict`."""

    def predict(self, films: Ints) -> Predictions:
        """Return predictions in the order of `films`, which may hold duplicates and rated films."""

    def explain_scores(self, films: Ints) -> list[list[int]]:
        """Return, for each film, up to MAX_EXPLANATIONS of the favorites that raise its score, largest effect first."""


class Scorer(Protocol):
    """A fitted model. All the threads of a web worker share one instance."""

    def fold_in(self, profile: RatingProfile) -> MemberScorer: ...


@runtime_checkable
class SupportsSimilarFilms(Protocol):
    """A scorer with a film-to-film similarity. After a fit it is queried for every film, in blocks."""

    def find_similar_films(self, films: Ints, limit: int) -> Ints:
        """Return the nearest other films, shape (len(films), limit), most similar first and padded with NO_FILM."""


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    summary: str
    fit: FitFunction  # methods with the same function share one set of arrays
    scorer: Callable[[Arrays], Scorer]
    has_score_breakdown: bool = False  # `fold_in` returns a `knn.base.KnnMemberScorer`


def build_ranking(scores: Floats, allowed: Mask, limit: int) -> Ranking:
    films = select_top_k(scores, limit, allowed)
    return Ranking(films, scores[films])


def build_predictions(stars: Floats, std: Floats | float) -> Predictions:
    """Add the central 80% interval of N(stars, std^2), and clip the stars and both bounds to the rating scale."""
    stars = np.clip(stars, MIN_STARS, MAX_STARS)
    margin = INTERVAL_Z_SCORE * std
    return Predictions(stars, np.maximum(stars - margin, MIN_STARS), np.minimum(stars + margin, MAX_STARS))


def select_explanations(contributions: Floats, rated_films: Ints) -> list[list[int]]:
    """Return, for each row of the (films, rated films) `contributions`, the rated films with the top positive ones."""
    order = np.argsort(-contributions, axis=1)[:, :MAX_EXPLANATIONS]
    return [rated_films[columns[row[columns] > 0]].tolist() for row, columns in zip(contributions, order, strict=True)]
