from recsite.core.progress_bars import open_progress_bars
from recsite.imports.datasets.removal import finish_dataset_removal
from recsite.imports.models import SAMPLE_UPDATE_RUN_NAME
from recsite.imports.sample import update_sample
from recsite.imports.services import run_import
from recsite.jobs.queue import enqueue_recompute
from recsite.jobs.run_log import log_run


def run_queued_import(import_id: int) -> None:
    run_import(import_id)


def finish_removal_and_recompute() -> None:
    finish_dataset_removal()
    enqueue_recompute()


def run_sample_update() -> None:
    with open_progress_bars(hidden=True) as progress, log_run(SAMPLE_UPDATE_RUN_NAME) as run:
        run.message = update_sample(progress).format_film_counts()
