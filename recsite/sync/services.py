"""Starts, stops and reports the sync, for the admin, the set-up page, the schedule and the command."""

from datetime import datetime

from django.core.management.base import CommandError
from django.db import transaction

from recsite.accounts.site_options import get_site_options
from recsite.core import locks
from recsite.core.http import HttpError
from recsite.core.progress import Progress
from recsite.jobs.models import Job
from recsite.jobs.queue import enqueue_job
from recsite.jobs.run_log import log_run
from recsite.sync import runner
from recsite.sync.lookups import is_sync_enabled
from recsite.sync.models import RUN_NAME, SYNC_JOB, SyncState
from recsite.sync.status import SyncStatus, get_sync_status
from recsite.sync.wikimedia import open_wikimedia_client

__all__ = [
    "MissingContactError",
    "SyncStatus",
    "enqueue_due_sync",
    "get_sync_status",
    "run_sync",
    "start_sync",
    "stop_sync",
]

PROGRESS_STEPS = 1000


class MissingContactError(CommandError):
    def __init__(self) -> None:
        super().__init__(
            "The sync needs a contact, which Wikimedia asks of every client. "
            "Give your email address or web address on the set-up page, or in RECSITE_SYNC_CONTACT."
        )


def start_sync() -> None:
    """Queue a full sync, or the rest of an unfinished one, unless one is running. Raises `MissingContactError`."""
    _require_contact()
    with transaction.atomic():
        status = get_sync_status()
        # A limit of 0 marks the listing that a lookup began, which brings no other film.
        if not status.is_running or status.state.limit == 0:
            enqueue_job(SYNC_JOB)


def stop_sync() -> None:
    """End the current sync after its round. The next one skips whatever this one has brought."""
    with transaction.atomic():
        Job.objects.filter(name=SYNC_JOB, running=False).delete()
        if (state := SyncState.load()).is_unfinished:
            state.mark_finished(was_stopped=True)


def enqueue_due_sync(now: datetime, *, is_scheduled: bool) -> None:
    """Start a sync if it `is_scheduled` and enabled, and continue one whose pause after an error has passed."""
    if is_scheduled and is_sync_enabled():
        start_sync()
    if SyncState.objects.filter(resume_at__lte=now).update(resume_at=None):
        enqueue_job(SYNC_JOB, True)


def run_sync(progress: Progress, limit: int | None = None, since_year: int | None = None) -> str:
    """Run a sync to its end in this process, and return its summary. Does not recompute."""
    contact = _require_contact()
    if locks.is_lock_held(runner.SYNC_LOCK):
        progress.add_note("Waiting for the sync that is running.")
    with locks.acquire_lock(runner.SYNC_LOCK), log_run(RUN_NAME) as run, open_wikimedia_client(contact) as client:
        runner.begin_sync(limit, since_year)
        SyncState.load().update_fields(error="", resume_at=None)
        advance, completed_steps = progress.start_step("Syncing with Wikidata and Wikipedia", PROGRESS_STEPS), 0
        try:
            while runner.run_round(client):
                status = get_sync_status()
                done_count = status.facts_done_count + status.plots_done_count
                steps = PROGRESS_STEPS * done_count // max(1, 2 * status.film_count)
                advance(steps - completed_steps)
                completed_steps, run.message = steps, status.progress_message
                run.save(update_fields=["message"])
        except HttpError as error:
            SyncState.load().update_fields(error=str(error))
            raise CommandError(f"{error} Run the command again to resume.") from error
        finally:
            from recsite.member_data.tasks import retry_waiting_rows  # Loads NumPy, and start-up imports this module.

            # The upserts have queued this job too, but a command cannot assume that a worker is running.
            retry_waiting_rows()
        run.message = get_sync_status().progress_message
    return run.message


def _require_contact() -> str:
    if not (contact := get_site_options().contact):
        raise MissingContactError
    return contact
