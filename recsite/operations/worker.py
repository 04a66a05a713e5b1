"""The worker: it runs the queued jobs, and queues the scheduled ones."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.utils import timezone

from recsite.accounts.site_options import publish_site_name
from recsite.core import locks
from recsite.core.errors import format_error
from recsite.jobs.models import Heartbeat
from recsite.jobs.processes import CHILD_STOP_TIMEOUT_SECONDS
from recsite.jobs.queue import enqueue_job, enqueue_recompute
from recsite.jobs.run_log import mark_interrupted_runs
from recsite.jobs.runner import JobRunner
from recsite.member_data.feeds.schedule import enqueue_due_feeds
from recsite.operations import shutdown
from recsite.operations.schedules import read_schedules
from recsite.posters.services import apply_allowed_hosts, enqueue_due_retries, enqueue_poster_refresh
from recsite.sync.services import enqueue_due_sync

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 0.5
STANDBY_TIMEOUT_SECONDS = 2
RESTART_DELAY_SECONDS = 5
WORKER_LOCK = "worker"


def run_worker() -> None:
    """Run until `shutdown.stop_requested` is set. A second worker stands by, and takes over when the first exits."""
    while not shutdown.stop_requested.is_set():
        with (
            suppress(locks.LockTimeoutError),
            locks.acquire_lock(WORKER_LOCK, STANDBY_TIMEOUT_SECONDS) as renew_lock,
        ):
            runner = JobRunner(shutdown.stop_requested)
            try:
                _poll_until_stopped(runner, renew_lock)
            finally:
                runner.requeue_running_jobs()


@contextmanager
def run_worker_thread() -> Iterator[None]:
    """Run the worker in this process, which saves the memory of another. Leaving the block requests a stop."""
    thread = threading.Thread(target=_restart_worker_until_stopped, daemon=True)
    thread.start()
    try:
        yield
    finally:
        shutdown.stop_requested.set()
        thread.join(CHILD_STOP_TIMEOUT_SECONDS)


def _restart_worker_until_stopped() -> None:
    while not shutdown.stop_requested.is_set():
        try:
            run_worker()
        except Exception as error:
            logger.error("The worker failed, and restarts in %s s. %s", RESTART_DELAY_SECONDS, format_error(error))
        connection.close()
        shutdown.stop_requested.wait(RESTART_DELAY_SECONDS)


def is_worker_alive() -> bool:
    """The lock detects a worker that has exited, immediately; the heartbeat detects one that hangs."""
    heartbeat = Heartbeat.objects.first()
    return heartbeat is not None and heartbeat.is_recent and locks.is_lock_held(WORKER_LOCK)


def enqueue_due_jobs(now: datetime) -> None:
    """Queue the jobs due since the last heartbeat, so that a suspended machine catches up, and record `now`."""
    schedules = read_schedules()
    with transaction.atomic():
        heartbeat, _ = Heartbeat.objects.get_or_create(defaults={"recorded_at": now})
        if schedules.backup.is_due_between(heartbeat.recorded_at, now):
            enqueue_job("nightly_backup")
        if schedules.recompute.is_due_between(heartbeat.recorded_at, now):
            enqueue_recompute()
        enqueue_due_sync(now, is_scheduled=schedules.sync.is_due_between(heartbeat.recorded_at, now))
        if heartbeat.recorded_at.date() != now.date():
            enqueue_job("delete_expired_rows")
            enqueue_due_feeds()
            enqueue_poster_refresh()
        enqueue_due_retries(now)
        Heartbeat.objects.update(recorded_at=now)


def _poll_until_stopped(runner: JobRunner, renew_lock: locks.TryAcquire) -> None:
    heartbeat_seconds, next_heartbeat_time = Heartbeat.INTERVAL.total_seconds(), 0.0
    while not shutdown.stop_requested.is_set():
        # A database restart releases the lock. This then raises, and the worker is restarted.
        renew_lock()
        try:
            runner.poll_queue()
            if not next_heartbeat_time:
                # Since the last worker stopped, the settings may have changed, or the database been replaced.
                publish_site_name()
                apply_allowed_hosts()
            if time.monotonic() >= next_heartbeat_time:
                next_heartbeat_time = time.monotonic() + heartbeat_seconds
                mark_interrupted_runs()
                enqueue_due_jobs(timezone.now())
        except DatabaseError as error:
            logger.warning(format_error(error))
            connection.close()
            shutdown.stop_requested.wait(heartbeat_seconds)
        shutdown.stop_requested.wait(POLL_INTERVAL_SECONDS)
