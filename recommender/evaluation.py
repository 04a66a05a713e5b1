"""`evaluate recommender`: score every method on a holdout of the ratings, and store the report for the admin page."""

from dataclasses import asdict
from pathlib import Path

from django.conf import settings

from recommender.algorithms.evaluation import evaluate_on_holdout
from recommender.algorithms.holdout import MIN_RATINGS
from recommender.algorithms.registry import METHODS
from recommender.dataset import load_dataset
from recommender.models import Evaluation
from recsite.core.progress import Progress
from recsite.engines.cluster import open_block_runner
from recsite.engines.registry import InsufficientDataError
from recsite.engines.reports import ReportTable


def evaluate_methods(progress: Progress, queries_path: Path | None = None) -> list[ReportTable]:
    """`queries_path` is part of the engine interface, and only search uses it."""
    data = load_dataset(progress).data
    with open_block_runner(settings.SCHEDULER) as run_blocks:
        report = evaluate_on_holdout(METHODS.values(), data, run_blocks, progress.start_step)
    if report is None:
        raise InsufficientDataError(
            f"To measure the methods, at least four people must have rated {MIN_RATINGS} films."
        )
    evaluation = Evaluation.objects.create(report=asdict(report))
    Evaluation.objects.filter(pk__lt=evaluation.pk).delete()
    return [evaluation.build_table()]
