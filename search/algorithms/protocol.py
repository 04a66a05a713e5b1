"""The interface of a search method: `fit` returns plain arrays, and a `Searcher` runs queries against them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from recsite.arrays.types import Arrays, Floats, Ints, Mask
from recsite.text.encoder import SentenceEncoder

# For any `limit` up to this, a shorter result list is a prefix of a longer one, so pages never overlap.
RETRIEVAL_DEPTH = 240


class Document(NamedTuple):
    """A film's searchable fields. Methods identify it by its row: its index in `Corpus.documents`."""

    title: str
    description: str = ""
    year: int | None = None
    alternate_titles: Sequence[str] = ()
    people: Sequence[str] = ()
    keywords: Sequence[str] = ()
    genres: Sequence[str] = ()
    renown: float = 0  # log2 of the audience
    series: str = ""
    tags: Sequence[str] = ()
    directors: Sequence[str] = ()  # also in `people`


class Corpus(NamedTuple):
    documents: Sequence[Document]
    embeddings: NDArray[np.float32] | None = None  # (documents that have a description, dimensions)
    encoder: SentenceEncoder | None = None  # the model of `embeddings`


class Hits(NamedTuple):
    rows: Ints  # in descending order of score
    scores: Floats
    terms: frozenset[str] = frozenset()  # the stems to highlight
    correction: str = ""  # the spelling correction of the query, if any


class Searcher(Protocol):
    """Must be thread-safe: all threads of a web worker share one instance."""

    def search(self, query: str, limit: int, allowed: Mask | None = None) -> Hits:
        """Return the top `limit` rows that match `query`, among those where the mask `allowed` is True."""


class TermContribution(NamedTuple):
    term: str
    tf: float
    idf: float
    contribution: float  # a film's contributions sum to its score


@runtime_checkable
class ScoreExplainer(Protocol):
    def explain_scores(self, query: str, rows: Ints) -> list[list[TermContribution]]:
        """Return, for each of `rows`, the contributions of the query's terms in descending order."""


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    fit: Callable[[Corpus], Arrays]  # array names must be unique across methods
    load_searcher: Callable[[Arrays, SentenceEncoder | None], Searcher]
