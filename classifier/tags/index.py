"""Every film's relevance to every tag, as a web worker holds it. After the tag genome of Vig, Sen and Riedl (2012)."""

import numpy as np

from recsite.arrays.types import Arrays, Floats, Ints
from recsite.catalog.tags import TAG_COLUMNS, TAGS

RELEVANCE_LEVELS = 255  # a relevance is stored in one byte
# A given tag's relevance is at least this. Any other's is this times its probability.
MIN_GIVEN_RELEVANCE = 0.6


def compute_tag_weights(relevances: Ints) -> Floats:
    """Return each tag's inverse document frequency, shape (tags,), from the stored (tags, films) `relevances`."""
    counts = np.array([np.count_nonzero(row >= MIN_GIVEN_RELEVANCE * RELEVANCE_LEVELS) for row in relevances])
    weights: Floats = np.log1p((counts.max() + 1) / (counts + 1), dtype=np.float32)
    return weights


class TagIndex:
    def __init__(self, arrays: Arrays) -> None:
        self.film_ids = arrays["film_ids"]  # (films,) ascending
        self._relevances = arrays["relevances"]  # (tags, films)
        self.tag_weights = arrays["tag_weights"]  # (tags,)
        self.norms = arrays["norms"]  # (films,) of the relevances times `tag_weights`
        self._phrase_embeddings, self._phrase_columns = arrays["phrase_embeddings"], arrays["phrase_columns"]

    def get_relevances(self, tag: str) -> Floats:
        """Return values in [0, 1], shape (films,)."""
        relevances: Floats = self._relevances[TAG_COLUMNS[tag]] * np.float32(1 / RELEVANCE_LEVELS)
        return relevances

    def get_film_relevances(self, rows: Ints) -> Floats:
        """Return values in [0, 1], shape (len(rows), tags)."""
        relevances: Floats = self._relevances[:, rows].T * np.float32(1 / RELEVANCE_LEVELS)
        return relevances

    def find_nearest_tags(self, embedding: Floats, min_cosine: float) -> dict[str, float]:
        """Return the cosine of each tag's nearest synonym to `embedding`, highest first, down to `min_cosine`."""
        cosines = self._phrase_embeddings @ embedding if len(self._phrase_embeddings) else np.zeros(0)
        rows = np.flatnonzero(cosines >= min_cosine)
        nearest: dict[str, float] = {}
        for row in rows[np.argsort(-cosines[rows])]:
            nearest.setdefault(TAGS[self._phrase_columns[row]], float(cosines[row]))
        return nearest
