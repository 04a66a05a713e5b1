"""Saves the set-up page's choices, starts or stops the work that they imply, and reports its progress."""

from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from recsite.accounts.models import SiteOptions
from recsite.accounts.site_options import get_site_options, publish_site_name
from recsite.imports.models import SAMPLE_UPDATE_JOB, SAMPLE_UPDATE_RUN_NAME
from recsite.imports.recommended import RatingsStatus, get_ratings_status, install_recommended_set
from recsite.jobs.models import Job, Run
from recsite.jobs.queue import RECOMPUTE_JOB, enqueue_job
from recsite.jobs.run_log import get_last_run
from recsite.operations.worker import is_worker_alive
from recsite.posters.services import PosterStatus, apply_allowed_hosts, get_poster_status
from recsite.posters.sources import get_allowed_hosts
from recsite.sync.services import SyncStatus, get_sync_status, start_sync, stop_sync


@dataclass(frozen=True)
class SetupProgress:
    sync: SyncStatus
    # None if no host is allowed.
    posters: PosterStatus | None
    ratings: RatingsStatus
    last_sample_update: Run | None
    is_updating_sample: bool
    is_recomputing: bool
    is_worker_alive: bool

    @property
    def is_running(self) -> bool:
        tasks = self.sync, self.posters, self.ratings
        return self.is_updating_sample or self.is_recomputing or any(task and task.is_running for task in tasks)

    @property
    def has_started(self) -> bool:
        """A recompute does not count: a new site runs one before anything is chosen."""
        return bool(
            self.sync.is_running
            or self.sync.state.started_at
            or self.posters
            or self.ratings.last_import
            or self.is_updating_sample
            or self.last_sample_update
        )


def save_setup(
    *, name: str, contact: str, is_sync_enabled: bool, are_posters_enabled: bool, install_ratings: bool
) -> None:
    """Only a changed choice starts or stops anything, so saving twice acts once."""
    with transaction.atomic():
        options, _ = SiteOptions.objects.select_for_update().get_or_create(pk=1)
        previous = get_site_options()
        options.name, options.are_posters_enabled = name, are_posters_enabled
        if not settings.SYNC_CONTACT:
            options.contact, options.is_sync_enabled = contact, is_sync_enabled
        options.save()
        _apply_sync_choice(previous, get_site_options())
        if are_posters_enabled != previous.are_posters_enabled:
            apply_allowed_hosts()
        if install_ratings:
            install_recommended_set()
    publish_site_name()


def start_sample_update() -> None:
    with transaction.atomic():
        if not Job.objects.filter(name=SAMPLE_UPDATE_JOB).exists():
            enqueue_job(SAMPLE_UPDATE_JOB)


def get_setup_progress() -> SetupProgress:
    job_names = set(Job.objects.values_list("name", flat=True))
    return SetupProgress(
        sync=get_sync_status(),
        posters=get_poster_status() if get_allowed_hosts() else None,
        ratings=get_ratings_status(),
        last_sample_update=get_last_run(SAMPLE_UPDATE_RUN_NAME),
        is_updating_sample=SAMPLE_UPDATE_JOB in job_names,
        is_recomputing=RECOMPUTE_JOB in job_names,
        is_worker_alive=is_worker_alive(),
    )


def _apply_sync_choice(previous: SiteOptions, current: SiteOptions) -> None:
    if not current.is_sync_enabled:
        if previous.is_sync_enabled:
            stop_sync()
        return
    # The sync reads poster URLs only while posters are enabled.
    needs_poster_urls = current.are_posters_enabled and not previous.are_posters_enabled
    if not previous.is_sync_enabled or needs_poster_urls or not get_sync_status().state.started_at:
        start_sync()
