"""The classifier's tag relevances, in the order of another model's films."""

from collections.abc import Iterable

import numpy as np

from classifier.serving import model_store
from classifier.tags.index import MIN_GIVEN_RELEVANCE
from recommender.moods.parts import make_filter
from recsite.arrays.topk import MISSING, find_indices
from recsite.arrays.types import Floats
from recsite.catalog.filters import FilmColumns, query_mask


class TagScores:
    """Without a classifier model, `index` is None and the tags in the database count."""

    def __init__(self, columns: FilmColumns) -> None:
        classifier = model_store.get_model()
        self.columns, self.index = columns, classifier.tag_index if classifier else None
        is_aligned = self.index is None or np.array_equal(self.index.film_ids, columns.film_ids)
        self._rows = None if is_aligned or not self.index else find_indices(self.index.film_ids, columns.film_ids)

    def get_relevances(self, tags: Iterable[str]) -> Floats:
        """Return each film's highest relevance to any of `tags`, shape (films,)."""
        if self.index is None:
            condition = make_filter("tag", tuple(tags)).build_condition()
            return query_mask([condition], self.columns) * np.float32(MIN_GIVEN_RELEVANCE)
        relevances = np.zeros(len(self.index.film_ids), np.float32)
        for tag in tags:
            np.maximum(relevances, self.index.get_relevances(tag), out=relevances)
        return self.align_values(relevances)

    def align_values(self, values: Floats) -> Floats:
        """Reorder `values` from the rows of `index` to those of `columns`, with 0 for a film that `index` lacks."""
        return values if self._rows is None else np.where(self._rows == MISSING, np.float32(0), values[self._rows])
