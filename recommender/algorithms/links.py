"""What two films have in common, and which explanation each film of a page leads with."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.sparse import hstack

from recommender.algorithms.data import FilmFacts
from recsite.arrays.types import Arrays

# From the strongest link to the weakest.
LINK_KINDS = ("series", "director", "actor", "tag")
MIN_STRONG_LINK_TAGS, MAX_LINK_TAGS = 2, 3
MAX_LEAD_FRACTION, MIN_LIMITED_LENGTH = 0.25, 12
MAX_CACHED_LINKS = 4096


class Link(NamedTuple):
    kind: str  # one of LINK_KINDS, "audience" for a link through ratings alone, or "" for none
    names: tuple[str, ...] = ()
    is_weak: bool = False  # one tag or an actor in otherwise different films, or nothing


def build_link_index(facts: FilmFacts) -> Arrays:
    """Number the attributes by kind and then from the rarest, so that the lowest shared one is the strongest link."""
    blocks, names = [], list[bytes]()
    for kind in LINK_KINDS:
        order = np.argsort(facts.attributes[kind].sum(axis=0), kind="stable")
        blocks.append(facts.attributes[kind][:, order])
        names += (facts.attribute_names[kind][column].encode() for column in order.tolist())
    matrix = hstack(blocks, format="csr")
    return {
        "indptr": matrix.indptr,
        "indices": matrix.indices,
        "kind_ends": np.cumsum([block.shape[1] for block in blocks]),
        # One buffer with offsets, because a list of a large catalog's names would cost each web process megabytes.
        "names": np.frombuffer(b"".join(names), np.uint8),
        "name_offsets": np.cumsum([0, *map(len, names)]),
    }


class LinkIndex:
    def __init__(self, arrays: Arrays) -> None:
        self._indptr, self._indices, self._kind_ends = arrays["indptr"], arrays["indices"], arrays["kind_ends"].tolist()
        self._names, self._name_offsets = arrays["names"], arrays["name_offsets"]
        # Successive lists repeat most pairs of a pick and a favorite.
        self.find_link = lru_cache(MAX_CACHED_LINKS)(self._find_link)

    def _find_link(self, row: int, other_row: int) -> Link:
        shared = sorted(self._get_attributes(row) & self._get_attributes(other_row))
        for kind, end in zip(LINK_KINDS, self._kind_ends, strict=True):
            if shared and shared[0] < end:
                names = tuple(map(self._get_name, shared[: MAX_LINK_TAGS if kind == "tag" else 1]))
                tag_count = sum(attribute >= self._kind_ends[-2] for attribute in shared)
                return Link(kind, names, kind in ("actor", "tag") and tag_count < MIN_STRONG_LINK_TAGS)
        return Link("", is_weak=True)

    def _get_attributes(self, row: int) -> set[int]:
        return set(self._indices[self._indptr[row] : self._indptr[row + 1]].tolist())

    def _get_name(self, attribute: int) -> str:
        return self._names[self._name_offsets[attribute] : self._name_offsets[attribute + 1]].tobytes().decode()


def limit_lead_films(explanations: Sequence[list[int]], favorite_count: int) -> list[list[int]]:
    """Drop leading films from `explanations`, so that none leads more than MAX_LEAD_FRACTION of them.

    A short list, or one with few favorites, allows more. The films with the fewest alternatives choose first.
    """
    max_lead_count = max(
        int(MAX_LEAD_FRACTION * max(len(explanations), MIN_LIMITED_LENGTH)),
        ceil(len(explanations) / max(favorite_count, 1)),
    )
    lead_counts, limited = Counter[int](), [list[int]() for _ in explanations]
    for index in sorted(range(len(explanations)), key=lambda index: len(explanations[index])):
        films = explanations[index]
        start = next((start for start, film in enumerate(films) if lead_counts[film] < max_lead_count), len(films))
        limited[index] = films[start:]
        lead_counts.update(films[start : start + 1])
    return limited
