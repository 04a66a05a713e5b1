"""Queues the poster job and reports its progress, for the catalog's signal, the worker and the set-up page."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Q

from recsite.catalog.models import Film, FilmQuerySet, Poster
from recsite.jobs.models import Job
from recsite.jobs.queue import enqueue_job
from recsite.posters import storage
from recsite.posters.sources import build_host_filter, get_allowed_hosts

REFRESH_JOB = "refresh_posters"
# Downloads stop here, so that posters never take the space that the database and its backups need.
MIN_FREE_DISK_BYTES = 2**30


@dataclass(frozen=True)
class PosterStatus:
    """`film_count` counts the films whose URL is on an allowed host. Films that share a URL share one poster."""

    film_count: int
    stored_count: int
    failed_count: int
    last_error: str
    is_running: bool
    is_disk_low: bool


def enqueue_poster_refresh(**_: object) -> None:
    """Queue the job, unless there is nothing to download or delete. Also a receiver of `catalog_changed`."""
    if get_allowed_hosts() or Poster.objects.exists() or storage.has_files():
        enqueue_job(REFRESH_JOB)


def enqueue_due_retries(now: datetime) -> None:
    if Poster.objects.filter(retry_at__lte=now).update(retry_at=None):
        enqueue_job(REFRESH_JOB)


def apply_allowed_hosts() -> None:
    """Take the posters of hosts that are no longer allowed off the pages now, and queue the downloads and deletions."""
    delete_disallowed_posters()
    enqueue_poster_refresh()


def delete_disallowed_posters() -> None:
    Poster.objects.exclude(build_host_filter("source_url", get_allowed_hosts())).delete()


def handle_missing_file(key: str) -> None:
    """Return its films to their drawn covers, and queue the job, which also finds every other missing file."""
    if (posters := Poster.objects.filter(key=key)).exists():
        posters.delete()
        enqueue_job(REFRESH_JOB)


def get_films_with_poster_urls(hosts: Collection[str]) -> FilmQuerySet:
    return Film.objects.listed().filter(build_host_filter("poster_url", hosts))


def is_disk_low() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free < MIN_FREE_DISK_BYTES


def get_poster_status() -> PosterStatus:
    counts = Poster.objects.aggregate(
        stored_count=Count("id", filter=~Q(key="")), failed_count=Count("id", filter=Q(key=""))
    )
    last_failure = Poster.objects.filter(key="").order_by("-id").first()
    return PosterStatus(
        film_count=get_films_with_poster_urls(get_allowed_hosts()).count(),
        last_error=last_failure.error if last_failure else "",
        is_running=Job.objects.filter(name=REFRESH_JOB).exists(),
        is_disk_low=is_disk_low(),
        **counts,
    )
