"""Labeled examples, and their assignment to cross-validation folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from recsite.arrays.types import Floats, Mask
from recsite.text.stemming import extract_classic_terms, extract_stems


class Text(NamedTuple):
    """A description in each representation that some method uses."""

    stems: list[str]  # of every word, in order
    terms: list[str]  # from `extract_classic_terms`: no stop words
    embedding: Floats  # (dimensions,); (0,) without a sentence encoder

    @classmethod
    def from_string(cls, text: str, embedding: Floats | None = None) -> Self:
        if embedding is None:
            embedding = np.zeros(0, np.float32)
        return cls(extract_stems(text), extract_classic_terms(text), embedding)


@dataclass(frozen=True)
class Examples:
    texts: Sequence[Text]
    labels: Mask  # (texts, genres)
    genre_embeddings: Floats  # (genres, dimensions): the sentence embedding of each genre's name

    def select_subset(self, mask: Mask) -> Self:
        return replace(self, texts=list(compress(self.texts, mask)), labels=self.labels[mask])


def assign_folds(texts: Sequence[Text], fold_count: int) -> list[Mask]:
    """Return one mask of shape (texts,) for each of `fold_count` folds of about equal size.

    Texts are ordered by a hash of their stems. Duplicate descriptions therefore share a fold, whatever their case and
    punctuation, and the assignment does not depend on the order of `texts`.
    """
    digests = [blake2b(" ".join(text.stems).encode(), digest_size=8).digest() for text in texts]
    _, digest_ranks = np.unique(digests, return_inverse=True)
    return [digest_ranks % fold_count == fold for fold in range(fold_count)]
