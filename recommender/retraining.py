"""When `recompute --if-changed` may update the current model, and when it must train from the start."""

from datetime import UTC, datetime, timedelta
from typing import TypedDict

import numpy as np

from recommender.algorithms.data import WarmStart
from recommender.algorithms.hybrid.reranker import LAYER_NAMES
from recommender.dataset import RecommenderDataset
from recsite.arrays.serialization import select_prefix
from recsite.arrays.topk import find_indices
from recsite.engines.store import ModelVersion

MAX_AGE = timedelta(days=30)
MAX_SIZE_CHANGE = 0.2


class FullTraining(TypedDict):
    """The last full training, as the metadata of every model that derives from it records it."""

    trained_at: str
    # The counts of what the reranker's features were computed from.
    sizes: dict[str, int]


def describe_training(dataset: RecommenderDataset) -> FullTraining:
    features = dataset.data.features
    embeddings = features.sentence_embeddings
    sizes = {
        "ratings": dataset.data.ratings.stars.nnz,
        "films": len(dataset.film_ids),
        "described films": int(features.has_text.sum()),
        "sentence vectors": 0 if embeddings is None else int(embeddings.any(axis=1).sum()),
    }
    return FullTraining(trained_at=datetime.now(UTC).isoformat(), sizes=sizes)


def find_retraining_reason(previous: ModelVersion, dataset: RecommenderDataset) -> str | None:
    """Return why `previous` cannot be updated to `dataset`, as a clause that can follow "because"."""
    training: FullTraining | None = previous.metadata.get("full_training")
    if training is None or LAYER_NAMES[0] not in select_prefix("best", previous.arrays):
        return "the previous model had no trained reranker"
    # Reused weights would keep a trace of that person's ratings.
    if not np.isin(previous.arrays["trained_rater_ids"], dataset.data.ratings.rater_ids).all():
        return "somebody's ratings were withdrawn"
    if datetime.now(UTC) - datetime.fromisoformat(training["trained_at"]) > MAX_AGE:
        return f"the last full training was over {MAX_AGE.days} days ago"
    for name, size in describe_training(dataset)["sizes"].items():
        if abs(size - training["sizes"][name]) > MAX_SIZE_CHANGE * training["sizes"][name]:
            return f"the number of {name} has changed by over {MAX_SIZE_CHANGE:.0%} since the last full training"
    return None


def build_warm_start(previous: ModelVersion, dataset: RecommenderDataset) -> WarmStart:
    previous_film_ids = select_prefix("catalog_index", previous.arrays)["film_ids"]
    return WarmStart(select_prefix("best", previous.arrays), find_indices(previous_film_ids, dataset.film_ids))
