"""Cluster films into franchises by their titles."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from recommender.algorithms.protocol import NO_FILM
from recsite.arrays.types import Ints

MAX_RARE_WORD_TITLES = 6
LEADING_ARTICLE = re.compile(r"^(?:the|an?) ")
INSTALLMENT_SUFFIX = re.compile(r"(?::| - | and the |,? (?:part|episode|vol|chapter)\b| (?:\d\d?|[ivx]+)\b).*")


def extract_base_title(title: str) -> str:
    """Map 'The Godfather: Part II' to 'godfather', and 'Rocky 3' to 'rocky'."""
    return INSTALLMENT_SUFFIX.sub("", LEADING_ARTICLE.sub("", title.casefold()))


def label_franchises(titles: Sequence[str], neighbors: Ints) -> Ints:
    """Return a connected-component label per film. `neighbors` is (films, k) similar films, padded with NO_FILM.

    An edge joins films with equal base titles. An edge also joins neighbors if one base title is a prefix of the other
    ('Batman', 'Batman Returns'), or if both start with the same rare word ('Bourne', but not 'Star').
    """
    base_titles = [extract_base_title(title) for title in titles]
    first_word_ids = _find_first_occurrences([title.partition(" ")[0] for title in base_titles])
    films, columns = np.nonzero((neighbors != NO_FILM) & (first_word_ids[neighbors] == first_word_ids[:, None]))
    others = neighbors[films, columns]
    has_prefix = [
        base_titles[film].startswith(base_titles[other] + " ") for film, other in zip(films, others, strict=True)
    ]
    is_edge = np.array(has_prefix, bool) | (np.bincount(first_word_ids)[first_word_ids[films]] <= MAX_RARE_WORD_TITLES)
    sources = np.r_[np.arange(len(titles)), films[is_edge]]
    targets = np.r_[_find_first_occurrences(base_titles), others[is_edge]]
    graph = coo_array((np.ones(len(sources)), (sources, targets)), shape=(len(titles), len(titles)))
    labels: Ints = connected_components(graph, directed=False)[1]
    return labels


def _find_first_occurrences(keys: Sequence[str]) -> Ints:
    """Return, for each key, the index of the first equal key."""
    index_by_key: dict[str, int] = {}
    return np.array([index_by_key.setdefault(key, index) for index, key in enumerate(keys)], int)
