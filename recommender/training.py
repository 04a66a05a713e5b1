"""`recompute recommender`: fit every method, validate the result, and build the catalog index."""

from dataclasses import replace

from django.conf import settings

from recommender.algorithms import validation
from recommender.algorithms.catalog_index import build_catalog_index
from recommender.algorithms.fitting import fit_methods, load_scorers
from recommender.algorithms.registry import METHODS
from recommender.algorithms.validation import ModelValidationError
from recommender.dataset import RecommenderDataset, load_dataset
from recommender.retraining import FullTraining, build_warm_start, describe_training, find_retraining_reason
from recsite.arrays.serialization import add_prefix
from recsite.core.progress import Progress
from recsite.engines.cluster import open_block_runner
from recsite.engines.registry import BuildError
from recsite.engines.store import ModelArtifact, ModelVersion


def build_model(progress: Progress, preliminary: bool = False) -> ModelArtifact:
    dataset = load_dataset(progress, words_only=preliminary)
    dataset = replace(dataset, data=replace(dataset.data, is_preliminary=preliminary))
    return _fit_model(dataset, describe_training(dataset), progress)


def update_model(progress: Progress, previous: ModelVersion) -> ModelArtifact:
    """Like `build_model`, but reuse what remains valid of `previous`."""
    dataset = load_dataset(progress)
    if reason := find_retraining_reason(previous, dataset):
        progress.add_note(f"Trained in full, because {reason}.")
        return _fit_model(dataset, describe_training(dataset), progress)
    progress.add_note("Updated from the previous model.")
    dataset = replace(dataset, data=replace(dataset.data, warm_start=build_warm_start(previous, dataset)))
    return _fit_model(dataset, previous.metadata["full_training"], progress)


def _fit_model(dataset: RecommenderDataset, full_training: FullTraining, progress: Progress) -> ModelArtifact:
    data, ratings = dataset.data, dataset.data.ratings
    with open_block_runner(settings.SCHEDULER) as run_blocks:
        arrays = fit_methods(METHODS.values(), data, run_blocks, progress.start_step)
        fitted_scorers = load_scorers(METHODS.values(), arrays)
        progress.start_step("Checking the new model")
        try:
            best_ndcg, popular_ndcg = validation.validate_model(arrays, fitted_scorers, ratings)
        except ModelValidationError as error:
            raise BuildError(f"the new model was not published, because {error}.") from error
        progress.start_step("Finding similar films")
        catalog_index = build_catalog_index(data, dataset.film_ids, dataset.titles, fitted_scorers, run_blocks)
    film_count = len(dataset.film_ids)
    summary = f"{film_count:,} films and {ratings.stars.nnz:,} ratings by {len(ratings.rater_ids):,} people"
    if best_ndcg is not None:
        summary += (
            f"; NDCG@10 {best_ndcg:.2f} against {popular_ndcg:.2f} for popularity, on raters that it was trained on"
        )
    rater_arrays = {"public_raters": dataset.public_raters, "trained_rater_ids": ratings.rater_ids}
    return ModelArtifact(
        {**arrays, **add_prefix("catalog_index", catalog_index), **rater_arrays},
        {"summary": summary, "ratings": ratings.stars.nnz, "full_training": full_training},
    )
