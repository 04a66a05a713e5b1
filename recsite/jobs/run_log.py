"""The run log, which the status page shows."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db.models import Max
from django.utils import timezone

from recsite.core import locks
from recsite.core.errors import format_error
from recsite.jobs.models import Run

MAX_LOGGED_RUNS = 500
MAX_RECENT_FAILURES = 6
KILLED_MESSAGE = "The process was stopped or killed before it finished, possibly because memory or disk space ran out."


@contextmanager
def log_run(task: str) -> Iterator[Run]:
    """Log the block as a run, whether it returns, raises or is killed. It may set the run's `message` and `outcome`."""
    run = build_run(task)
    with locks.acquire_lock(run.lock_name):
        run.save()
        try:
            yield run
        except BaseException as error:
            # If `error` is that the database cannot be written, a second database error must not mask it.
            with suppress(DatabaseError):
                fail_run(run, error)
            raise
        else:
            finish_run(run, Run.Outcome.DONE if run.outcome == Run.Outcome.RUNNING else run.outcome, run.message)
        finally:
            locks.delete_lock_file(run.lock_name)


def build_run(task: str) -> Run:
    """Return an unsaved run that starts now."""
    return Run(task=_sanitize_text(task)[: Run.MAX_TASK_LENGTH])


def fail_run(run: Run, error: BaseException) -> None:
    run.traceback = _sanitize_text("".join(traceback.format_exception(error)))
    finish_run(
        run, Run.Outcome.FAILED if isinstance(error, Exception) else Run.Outcome.INTERRUPTED, format_error(error)
    )


def finish_run(run: Run, outcome: str, message: str) -> None:
    run.outcome, run.message, run.finished_at = outcome, _sanitize_text(message), timezone.now()
    run.save()
    Run.objects.filter(pk__lte=run.pk - MAX_LOGGED_RUNS).exclude(outcome=Run.Outcome.RUNNING).delete()


def mark_interrupted_runs() -> None:
    """Set the outcome of each unfinished run whose lock is free, which means that its process has died."""
    unfinished_runs = Run.objects.filter(outcome=Run.Outcome.RUNNING)
    for run in list(unfinished_runs):
        if not locks.is_lock_held(run.lock_name):
            unfinished_runs.filter(pk=run.pk).update(outcome=Run.Outcome.INTERRUPTED, message=KILLED_MESSAGE)
            locks.delete_lock_file(run.lock_name)


def get_last_run(task: str) -> Run | None:
    return Run.objects.filter(task=task).first()


def get_recent_failures() -> list[Run]:
    """Return the runs of the past week that failed or were interrupted, unless their task has run again since."""
    latest_ids = Run.objects.values("task").annotate(latest=Max("pk")).values("latest")
    recent_runs = Run.objects.filter(pk__in=latest_ids, started_at__gt=timezone.now() - timedelta(weeks=1))
    return list(recent_runs.filter(outcome__in=(Run.Outcome.FAILED, Run.Outcome.INTERRUPTED))[:MAX_RECENT_FAILURES])


def _sanitize_text(text: str) -> str:
    """Replace NUL and lone surrogates, which a database rejects. An error may quote them from a file or its name."""
    return text.encode(errors="replace").decode().replace("\0", "?")
