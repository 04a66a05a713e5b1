"""The data of the admin's status page."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.text import capfirst

from recsite.catalog.models import Film
from recsite.core import locks
from recsite.engines import recompute
from recsite.engines.registry import ENGINES, Engine
from recsite.jobs.models import Heartbeat, Job, Run
from recsite.jobs.queue import RECOMPUTE_JOB
from recsite.jobs.run_log import get_last_run, get_recent_failures
from recsite.operations import worker
from recsite.operations.backup import automatic
from recsite.operations.schedules import read_schedules
from recsite.text.runtime import get_runtime_problem

if TYPE_CHECKING:
    from recsite.engines.store import ModelVersion

MIN_FREE_DISK_BYTES = 2**29


@dataclass(frozen=True)
class ModelStatus:
    engine_name: str
    version: ModelVersion | None
    error_message: str
    last_run: Run | None


@dataclass(frozen=True)
class StatusReport:
    models: list[ModelStatus]
    failed_runs: list[Run]
    heartbeat: Heartbeat | None
    is_worker_alive: bool
    is_recomputing: bool
    is_recompute_queued: bool
    job_count: int
    next_recompute_at: datetime | None
    next_backup_at: datetime | None
    last_backup_at: datetime | None
    free_bytes: int
    film_count: int
    undescribed_film_count: int

    @property
    def error_messages(self) -> list[str]:
        messages = [model.error_message for model in self.models if model.error_message]
        messages += [f"{capfirst(run.task)}: {run.message}" for run in self.failed_runs]
        if self.free_bytes < MIN_FREE_DISK_BYTES:
            messages.append("The data directory's disk is full, or nearly so.")
        if not self.is_worker_alive:
            messages.append("The worker is not running, so no job or schedule is. Run `recsite worker`.")
        return messages

    @property
    def text_model_warnings(self) -> set[str]:
        if runtime_error := get_runtime_problem():
            return {runtime_error}
        versions = [model.version for model in self.models if model.version and not model.version.is_preliminary]
        warnings = {version.metadata.get("text_model_problem", "") for version in versions} - {""}
        if warnings and settings.TEXT_MODEL != "off" and (self.is_recomputing or self.is_recompute_queued):
            return {"Only words are used so far. The recompute under way will try to add the sentence model."}
        return warnings


def build_status_report() -> StatusReport:
    schedules, now = read_schedules(), timezone.now()
    backup_paths, is_listed = automatic.list_backups("nightly"), Q(status=Film.Status.LISTED)
    return StatusReport(
        models=[_get_model_status(engine) for engine in ENGINES.values()],
        failed_runs=get_recent_failures(),
        heartbeat=Heartbeat.objects.first(),
        is_worker_alive=worker.is_worker_alive(),
        is_recomputing=locks.is_lock_held(recompute.RECOMPUTE_LOCK),
        is_recompute_queued=Job.objects.filter(name=RECOMPUTE_JOB).exists(),
        job_count=Job.objects.count(),
        next_recompute_at=schedules.recompute.get_next_due_time(now),
        next_backup_at=schedules.backup.get_next_due_time(now),
        last_backup_at=datetime.fromtimestamp(backup_paths[-1].stat().st_mtime, UTC) if backup_paths else None,
        free_bytes=shutil.disk_usage(settings.DATA_DIR).free,
        # One table scan, which is several times faster than using the index on `status`.
        **Film.objects.aggregate(
            film_count=Count("id", filter=is_listed),
            undescribed_film_count=Count("id", filter=is_listed & Q(description="")),
        ),
    )


def _get_model_status(engine: Engine) -> ModelStatus:
    model_store = engine.model_store
    return ModelStatus(
        engine.name,
        model_store.get_version(),
        model_store.load_error,
        get_last_run(recompute.get_run_name(engine.name)),
    )
