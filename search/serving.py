"""The loaded search model, which the threads of a web worker share."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from recsite.arrays.topk import MISSING, find_indices
from recsite.arrays.types import Ints
from recsite.catalog.filters import FilmColumns
from recsite.engines.store import ModelStore, ModelVersion
from recsite.text.embeddings import load_encoder
from recsite.text.encoder import SentenceEncoder, TextModelError
from search.algorithms.hybrid.scorer import HybridSearcher
from search.algorithms.protocol import ScoreExplainer, Searcher
from search.algorithms.registry import METHODS
from search.algorithms.tfidf import TfIdfSearcher

logger = logging.getLogger(__name__)


class SearchModel:
    def __init__(self, version: ModelVersion) -> None:
        arrays, encoder = version.arrays, _load_optional_encoder(version.metadata)
        self.film_ids = arrays["film_ids"]
        self.film_columns = FilmColumns(self.film_ids, arrays["film_years"], arrays["film_genres"])
        self.hybrid_searcher = HybridSearcher(arrays, encoder)
        self.searchers: dict[str, Searcher] = {
            name: self.hybrid_searcher if name == "best" else method.load_searcher(arrays, encoder)
            for name, method in METHODS.items()
        }
        self.explainable_searchers: dict[str, ScoreExplainer] = {
            name: searcher for name, searcher in self.searchers.items() if isinstance(searcher, ScoreExplainer)
        }
        self.tfidf_searcher = cast("TfIdfSearcher", self.searchers["tfidf"])
        self.is_described = arrays["is_described"]
        self.last_updated_at = datetime.fromisoformat(version.metadata["last_change"])

    def find_indexed_rows(self, film_ids: Sequence[int]) -> Ints:
        """Return the rows of `film_ids`, omitting the films that are not in the model."""
        rows = find_indices(self.film_ids, film_ids)
        indexed_rows: Ints = rows[rows != MISSING]
        return indexed_rows


def _load_optional_encoder(metadata: Mapping[str, Any]) -> SentenceEncoder | None:
    try:
        return load_encoder(metadata)
    except TextModelError as error:
        logger.warning("The sentence model failed to load; search is lexical only until the next recompute: %s", error)
        return None


model_store = ModelStore("search", SearchModel, schema_version=6)
