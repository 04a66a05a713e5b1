"""Build a classifier model from the catalog."""

import numpy as np

from classifier.algorithms.neighbors import build_neighbor_index
from classifier.algorithms.registry import DEFAULT_METHOD, METHODS
from classifier.dataset import load_dataset
from classifier.evaluation import build_report, summarize_report
from classifier.suggestions import replace_suggestions
from classifier.tags.training import build_tag_index
from recsite.arrays.serialization import add_prefix, select_prefix
from recsite.core.progress import Progress
from recsite.engines.cluster import limit_blas_threads
from recsite.engines.store import ModelArtifact


@limit_blas_threads()
def build_model(progress: Progress, preliminary: bool = False) -> ModelArtifact:
    """Evaluate every method on a holdout, refit it on all examples, replace the `Suggestion` rows, and learn tags."""
    dataset = load_dataset(progress, words_only=preliminary)
    if dataset.excluded_genres_notice:
        progress.add_note(f"classifier: {dataset.excluded_genres_notice}")
    report = build_report(dataset, progress)

    advance = progress.start_step("Learning genres", len(METHODS))
    film_ids = np.array([film.id for film in dataset.films])
    arrays = add_prefix("neighbors", {"film_ids": film_ids, **build_neighbor_index(dataset.texts)})
    for name, method in METHODS.items():
        arrays |= add_prefix(name, method.fit(dataset.examples))
        advance(1)

    progress.start_step("Suggesting genres")
    replace_suggestions(dataset, DEFAULT_METHOD.load_model(select_prefix(DEFAULT_METHOD.name, arrays)))
    arrays |= add_prefix("tags", build_tag_index(dataset, progress))
    return ModelArtifact(arrays, {"report": report, "summary": summarize_report(report), **dataset.encoder_metadata})
