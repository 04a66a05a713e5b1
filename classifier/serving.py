"""The published classifier model, as loaded by a web worker."""

from classifier.algorithms.data import Text
from classifier.algorithms.neighbors import EmbeddingNeighbors, TfIdfNeighbors
from classifier.algorithms.registry import METHODS
from classifier.evaluation import EvaluationReport
from classifier.tags.index import TagIndex
from recsite.arrays.serialization import select_prefix
from recsite.engines.store import ModelStore, ModelVersion
from recsite.text.embeddings import load_encoder


class ClassifierModel:
    def __init__(self, version: ModelVersion) -> None:
        self.built_at = version.built_at
        self.report: EvaluationReport = version.metadata["report"]
        self.encoder = load_encoder(version.metadata)
        self.models = {name: method.load_model(select_prefix(name, version.arrays)) for name, method in METHODS.items()}
        self.tag_index = TagIndex(select_prefix("tags", version.arrays))
        neighbor_arrays = select_prefix("neighbors", version.arrays)
        self.film_ids = neighbor_arrays["film_ids"]
        self.neighbors = EmbeddingNeighbors(neighbor_arrays) if self.encoder else TfIdfNeighbors(neighbor_arrays)

    def preprocess_text(self, text: str, *, with_embedding: bool) -> Text:
        return Text.from_string(text, self.encoder.encode(text) if self.encoder and with_embedding else None)

    def find_nearest_film_ids(self, text: Text, limit: int) -> list[int]:
        film_ids: list[int] = self.film_ids[self.neighbors.find_nearest_rows(text, limit)].tolist()
        return film_ids


model_store = ModelStore("classifier", ClassifierModel, schema_version=4)
