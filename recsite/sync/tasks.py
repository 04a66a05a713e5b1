"""The sync as a chain of short jobs, so that it never holds one of the worker's slots for long."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from recsite.accounts.site_options import get_site_options
from recsite.core import locks
from recsite.core.http import DeferredError, HttpError
from recsite.jobs.models import Run
from recsite.jobs.queue import enqueue_job, enqueue_recompute
from recsite.jobs.run_log import log_run
from recsite.member_data.models import ImportRow
from recsite.sync import lookups, runner
from recsite.sync.models import RUN_NAME, SYNC_JOB, SyncState
from recsite.sync.status import get_sync_status
from recsite.sync.wikimedia import WikimediaClient, open_wikimedia_client

SLICE_SECONDS = 60
# Outlasts another job's slice, but not the command, which holds the lock until its sync ends.
START_TIMEOUT_SECONDS = 3 * SLICE_SECONDS
LOCKED_RETRY_DELAY = timedelta(minutes=5)
ERROR_RETRY_DELAY = timedelta(minutes=30)
# A recompute is queued whenever the number of changes has grown by this factor, so a whole sync queues about six.
RECOMPUTE_GROWTH_FACTOR = 4


def sync_catalog(is_continuation: bool = False) -> None:
    """Run one slice, and queue the next. Unless `is_continuation`, first begin a full sync."""
    if not (contact := get_site_options().contact):
        return
    with ExitStack() as stack:
        try:
            timeout_seconds = locks.SHORT_TIMEOUT_SECONDS if is_continuation else START_TIMEOUT_SECONDS
            stack.enter_context(locks.acquire_lock(runner.SYNC_LOCK, timeout_seconds))
        except locks.LockTimeoutError:
            SyncState.objects.update(resume_at=timezone.now() + LOCKED_RETRY_DELAY)
            return
        if not is_continuation:
            runner.begin_sync()
        try:
            has_more_work = _run_logged_slice(stack.enter_context(open_wikimedia_client(contact)))
        except HttpError as error:
            _pause_after_error(error)
            has_more_work = False
    _enqueue_recompute_if_due()
    if has_more_work:
        enqueue_job(SYNC_JOB, True)


def look_up_waiting_rows() -> None:
    if not (lookups.is_sync_enabled() and ImportRow.objects.waiting().exists()):
        return
    if runner.begin_listing() or lookups.request_waiting_rows():
        enqueue_job(SYNC_JOB, True)


def _run_logged_slice(client: WikimediaClient) -> bool:
    """Return whether work remains. A lookup between syncs is not logged, because staff read the log."""
    state = SyncState.load()
    if not state.is_unfinished:
        return _run_slice(client, None)
    state.update_fields(error="", resume_at=None)
    # One entry stands for all slices, which would otherwise push everything else out of the log.
    earlier_outcomes = Run.Outcome.DONE, Run.Outcome.FAILED
    Run.objects.filter(task=RUN_NAME, outcome__in=earlier_outcomes, started_at__gte=state.started_at).delete()
    with log_run(RUN_NAME) as run:
        return _run_slice(client, run)


def _run_slice(client: WikimediaClient, run: Run | None) -> bool:
    deadline = time.monotonic() + SLICE_SECONDS
    while True:
        has_worked = runner.run_round(client)
        if run:
            run.message = get_sync_status().progress_message
            run.save(update_fields=["message"])
        if not has_worked or time.monotonic() >= deadline:
            return has_worked


def _pause_after_error(error: HttpError) -> None:
    """The worker's heartbeat queues the continuation at `resume_at`."""
    state = SyncState.load()
    if isinstance(error, DeferredError):
        resume_at = datetime.fromtimestamp(error.retry_at, UTC)
    else:
        resume_at = timezone.now() + ERROR_RETRY_DELAY
    state.update_fields(resume_at=resume_at, error=str(error) if state.is_unfinished else "")


def _enqueue_recompute_if_due() -> None:
    """A lookup between syncs counts no changes: title search finds its films, and the scheduled recompute adds them."""
    state = SyncState.load()
    growth_factor = RECOMPUTE_GROWTH_FACTOR if state.is_unfinished else 1
    if state.change_count > growth_factor * state.change_count_at_recompute:
        state.update_fields(change_count_at_recompute=state.change_count)
        enqueue_recompute()
