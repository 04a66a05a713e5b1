"""The first steps of `start`: migrate, load the sample and build the missing models."""

import sys
from collections.abc import Callable
from multiprocessing.connection import Connection

from django.core.management import call_command
from django.db import connection

from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.core import bulk, locks
from recsite.core.progress import Progress
from recsite.core.progress_bars import open_progress_bars
from recsite.engines.recompute import recompute_engines
from recsite.engines.registry import ENGINES
from recsite.jobs.models import Run
from recsite.jobs.queue import enqueue_recompute
from recsite.jobs.run_log import get_last_run, log_run
from recsite.operations import schema
from recsite.operations.backup import automatic
from recsite.text.runtime import get_runtime_problem

SAMPLE_RUN_NAME = "load the sample"


def prepare_site(with_sample: bool, ready_pipe: Connection) -> None:
    """Send one message to `ready_pipe` when the server can start, which it does while the models are built."""
    if runtime_error := get_runtime_problem():
        print(runtime_error, file=sys.stderr)
    with locks.acquire_lock("migrate"), open_progress_bars() as progress:
        _migrate_database(progress)
    load_initial_data(with_sample, lambda: ready_pipe.send_bytes(b""))


def _migrate_database(progress: Progress) -> None:
    if not schema.has_pending_migrations():
        return
    if connection.vendor == "sqlite" and schema.get_applied_migrations():
        progress.add_note(automatic.make_automatic_backup("before-migration", progress))
    progress.start_step("Preparing the database")
    call_command("migrate", verbosity=0, skip_checks=True)


def load_initial_data(with_sample: bool, on_loaded: Callable[[], None] = lambda: None) -> None:
    """Load the sample if the site needs it, call `on_loaded`, and build the missing models."""
    with open_progress_bars() as progress:
        if with_sample and _should_load_sample():
            from recsite.imports.sample import load_sample  # Slow to import, and most starts load nothing.

            progress.add_note("Loading the sample and building the first models.")
            with log_run(SAMPLE_RUN_NAME), bulk.suspend_throttling():
                load_sample(progress)
        on_loaded()
        if Film.objects.exists():
            _build_missing_models(progress)


def _should_load_sample() -> bool:
    is_empty = not Film.objects.exists() and not User.objects.exists()
    last_run = get_last_run(SAMPLE_RUN_NAME)
    return is_empty or (last_run is not None and last_run.outcome != Run.Outcome.DONE)


def _build_missing_models(progress: Progress) -> None:
    """Publish preliminary models, and queue the recompute that replaces them and builds the remaining ones."""
    missing_names = [
        engine.name
        for engine in ENGINES.values()
        if engine.has_preliminary_model and engine.model_store.get_version() is None
    ]
    if missing_names:
        for error_message in recompute_engines(missing_names, progress, preliminary=True):
            progress.add_note(error_message)
    # Also after a start that was killed between publishing a preliminary model and queuing the recompute.
    versions = (engine.model_store.get_version() for engine in ENGINES.values())
    if any(version is None or version.is_preliminary for version in versions):
        enqueue_recompute()
