"""Runs operators' imports for the commands, the admin and the worker, and records each as a `DataImport`."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import cast

from django.db import DatabaseError, transaction

from recsite.core import locks
from recsite.core.errors import InputError, format_error
from recsite.core.progress import Progress
from recsite.imports.downloads import DOWNLOADS, download_files
from recsite.imports.formats.detection import detect_formats
from recsite.imports.loader import import_file_specs
from recsite.imports.models import DataImport
from recsite.imports.recommended import remove_demo_ratings
from recsite.imports.reports import MAX_STORED_REJECTED_ROWS, ImportReport
from recsite.jobs.models import Run
from recsite.jobs.queue import enqueue_recompute
from recsite.jobs.run_log import log_run
from recsite.member_data.tasks import retry_waiting_rows
from recsite.tabular.dates import DateOrder
from recsite.tabular.options import ImportOptions
from recsite.tabular.sources import open_source
from recsite.tabular.values import clean_text

State = DataImport.State
PROGRESS_INTERVAL_SECONDS = 1

# A path and the file's original name. An empty name means the path's own.
type NamedPath = tuple[Path, str]


def import_paths(paths: Sequence[Path], options: ImportOptions, progress: Progress) -> ImportReport:
    data_import = DataImport(name=clean_text(", ".join(path.resolve().name for path in paths))[:200])
    return _import_for_command(data_import, [(path, "") for path in paths], options, progress)


def import_download(download_name: str, options: ImportOptions, progress: Progress) -> ImportReport:
    with download_files(DOWNLOADS[download_name], progress) as files:
        return _import_for_command(DataImport(name=download_name), files, options, progress)


def run_import(import_id: int) -> None:
    """Run the `DataImport`: as a dry run if it is PREVIEWING, and with writes if it is QUEUED or WRITING."""
    data_import = DataImport.objects.filter(pk=import_id).first()
    if not data_import or not data_import.is_running:
        return
    options = ImportOptions(
        dataset=data_import.dataset,
        scale=data_import.scale,
        dates=cast("DateOrder", data_import.dates) or None,
        dry_run=data_import.state == State.PREVIEWING,
    )
    progress = DatabaseProgress(data_import)
    with _hold_liveness_lock(data_import), suppress(InputError), _record_failure(data_import), ExitStack() as stack:
        files = [
            (data_import.upload_directory / str(index), name) for index, name in enumerate(data_import.upload_names)
        ]
        if data_import.download_name:
            files = stack.enter_context(download_files(DOWNLOADS[data_import.download_name], progress))
        _import_files(data_import, files, options, progress)
        if data_import.replaces_demo and not options.dry_run:
            remove_demo_ratings()
        if data_import.began_writing:
            enqueue_recompute()


def _import_for_command(
    data_import: DataImport, files: Sequence[NamedPath], options: ImportOptions, progress: Progress
) -> ImportReport:
    """Save `data_import` only at the first write, so that a rejected or repeated import creates no row."""

    def save_import() -> None:
        data_import.state = State.WRITING
        # The row becomes visible only once its lock is held.
        with transaction.atomic():
            data_import.save()
            stack.enter_context(_hold_liveness_lock(data_import))

    with ExitStack() as stack, _record_failure(data_import):
        report = _import_files(data_import, files, options, progress, save_import)
    if data_import.began_writing:
        # The import has queued this job too, but a command cannot assume that a worker is running.
        progress.start_step("Members' waiting rows")
        retry_waiting_rows()
    return report


def _import_files(
    data_import: DataImport,
    files: Sequence[NamedPath],
    options: ImportOptions,
    progress: Progress,
    on_first_write: Callable[[], None] = lambda: None,
) -> ImportReport:
    def mark_writing() -> None:
        if not run_logs:
            on_first_write()
            data_import.update_fields(state=State.WRITING, began_writing=True)
            run_logs.append(stack.enter_context(log_run(f"import {data_import.name}")))

    run_logs: list[Run] = []
    notes: list[str] = []
    with ExitStack() as stack:
        sources = [stack.enter_context(open_source(path, name)) for path, name in files]
        report = import_file_specs(detect_formats(sources, notes), options, progress, mark_writing)
    report.notes += notes
    if data_import.pk:
        state = State.READY if options.dry_run else State.DONE
        rejected_rows = report.rejected_rows[:MAX_STORED_REJECTED_ROWS]
        data_import.update_fields(
            state=state,
            report_lines=report.format_lines(),
            rejected_count=report.rejected_count,
            rejected_rows=rejected_rows,
            error="",
        )
    if not options.dry_run:
        data_import.delete_uploads()
    return report


@contextmanager
def _hold_liveness_lock(data_import: DataImport) -> Iterator[None]:
    """The block must save the final state: a WRITING row whose lock is free is reported as interrupted."""
    try:
        with locks.acquire_lock(data_import.lock_name):
            yield
    finally:
        locks.delete_lock_file(data_import.lock_name)


@contextmanager
def _record_failure(data_import: DataImport) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with suppress(DatabaseError):  # If the disk is full, saving the error fails too.
            if data_import.pk:
                data_import.update_fields(state=State.FAILED, error=clean_text(format_error(error)))
        raise


class DatabaseProgress:
    """A `Progress` that saves to the `DataImport` row, which the import's page displays."""

    def __init__(self, data_import: DataImport) -> None:
        self.data_import = data_import

    def start_step(self, label: str, total: int = 1) -> Callable[[int], None]:
        self.data_import.update_fields(progress_label=label[:200], progress_percent=0)
        completed, last_saved_at = 0, time.monotonic()

        def advance(amount: int) -> None:
            nonlocal completed, last_saved_at
            completed += amount
            if time.monotonic() - last_saved_at >= PROGRESS_INTERVAL_SECONDS:
                self.data_import.update_fields(progress_percent=min(100, 100 * completed // max(total, 1)))
                last_saved_at = time.monotonic()

        return advance

    def add_note(self, message: str) -> None:
        self.start_step(message)
