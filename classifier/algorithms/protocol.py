"""The interface of a method: `fit` returns plain arrays, and a `Model` wraps them, memory-mapped read-only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from classifier.algorithms.data import Examples, Text
from recsite.arrays.logistic import expit
from recsite.arrays.types import Arrays, Floats, Ints, Mask


class GenrePredictions(NamedTuple):
    """Every array has shape (texts, genres)."""

    log_odds: Floats  # these preserve the ranking where probabilities round to 0 or 1
    assigned: Mask

    @property
    def probabilities(self) -> Floats:
        return expit(self.log_odds.astype(float))

    @property
    def ranked_columns(self) -> Ints:
        """Each text's genre columns, in descending order of probability."""
        return np.argsort(-self.log_odds, axis=1, kind="stable")


class TermAttribution(NamedTuple):
    terms: list[str]  # the text's distinct terms that are in the model's vocabulary
    contributions: Floats  # (terms, genres): positive where the term raises the genre's score
    vocabulary_size: int


class Model(Protocol):
    """Must be thread-safe: all threads of a web worker share one instance."""

    def predict_genres(self, texts: Sequence[Text]) -> GenrePredictions: ...

    def attribute_terms(self, text: Text) -> TermAttribution: ...


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    summary: str
    tokenize: Callable[[str], list[str]]  # returns terms in the form of `TermAttribution.terms`
    fit: Callable[[Examples], Arrays]
    load_model: Callable[[Arrays], Model]
    uses_embedding: bool = False  # if False, a request can skip the sentence encoder
