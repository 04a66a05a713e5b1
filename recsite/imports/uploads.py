"""Starts and confirms imports from the admin, which loads this at start-up: it must not import NumPy."""

import shutil
from collections.abc import Sequence
from datetime import timedelta

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from recsite.imports.models import DataImport
from recsite.jobs.queue import enqueue_job
from recsite.tabular.limits import MB
from recsite.tabular.options import ImportOptions
from recsite.tabular.values import clean_text

State = DataImport.State
# Uploads up to this size are previewed within the request, because the worker may be busy with a recompute.
MAX_INLINE_PREVIEW_BYTES = MB
UPLOAD_RETENTION = timedelta(days=7)


def create_upload_import(files: Sequence[UploadedFile[bytes]], options: ImportOptions) -> DataImport:
    """Store `files` and start their preview. The row is created as FAILED, in case storing them is interrupted."""
    _delete_expired_uploads()
    names = [clean_text(file.name or "upload") for file in files]
    data_import = DataImport.objects.create(
        name=", ".join(names)[:200],
        upload_names=names,
        state=State.FAILED,
        error="The upload could not be stored.",
    )
    data_import.upload_directory.mkdir(parents=True, exist_ok=True)
    for index, file in enumerate(files):
        with (data_import.upload_directory / str(index)).open("wb") as output_file:
            shutil.copyfileobj(file, output_file)
    start_preview(data_import, options)
    return data_import


def start_preview(data_import: DataImport, options: ImportOptions) -> None:
    data_import.update_fields(
        state=State.PREVIEWING,
        progress_label="",
        progress_percent=0,
        error="",
        dataset=options.dataset,
        scale=options.scale,
        dates=options.dates or "",
    )
    upload_sizes = (path.stat().st_size for path in data_import.upload_directory.glob("*"))
    if data_import.upload_names and sum(upload_sizes) <= MAX_INLINE_PREVIEW_BYTES:
        from recsite.imports.services import run_import

        run_import(data_import.pk)
    else:
        enqueue_job("run_import", data_import.pk)


def confirm_import(data_import: DataImport) -> None:
    """Queue the import, unless a concurrent request has changed `data_import.state` since it was read."""
    unchanged_rows = DataImport.objects.filter(pk=data_import.pk, state=data_import.state)
    if unchanged_rows.update(state=State.QUEUED, progress_label="", progress_percent=0, error=""):
        enqueue_job("run_import", data_import.pk)


def start_download(download_name: str, *, replaces_demo: bool = False) -> DataImport:
    data_import = DataImport.objects.create(
        name=download_name, download_name=download_name, replaces_demo=replaces_demo, state=State.QUEUED
    )
    confirm_import(data_import)
    return data_import


def _delete_expired_uploads() -> None:
    stopped_imports = DataImport.objects.filter(state__in=[State.READY, State.FAILED])
    for data_import in stopped_imports.filter(created_at__lt=timezone.now() - UPLOAD_RETENTION).only("id"):
        data_import.delete_uploads()
