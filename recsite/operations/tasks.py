from recsite.core.progress_bars import open_progress_bars
from recsite.jobs.run_log import log_run
from recsite.operations.backup.automatic import make_automatic_backup


def make_nightly_backup() -> None:
    with open_progress_bars(hidden=True) as progress, log_run("backup") as run:
        run.message = make_automatic_backup("nightly", progress)
