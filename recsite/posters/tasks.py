"""Brings the stored posters into line with the films' URLs, as a chain of short jobs.

The worker never runs two identical calls together, so only one process writes or deletes poster files.
"""

import time
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from itertools import batched

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from recsite.accounts.site_options import get_site_options
from recsite.catalog.models import Film, Poster
from recsite.core.http import DeferredError, HttpError, TransientError
from recsite.jobs.queue import enqueue_job
from recsite.posters import services, storage
from recsite.posters.downloads import ImageDownloader
from recsite.posters.images import InvalidImageError, encode_poster
from recsite.posters.sources import get_allowed_hosts, get_host

SLICE_SECONDS = 60
URLS_PER_QUERY = 200
ROWS_PER_DELETE = 500
# After this many transient failures in a row, a host is left until one of their retries is due.
MAX_CONSECUTIVE_FAILURES = 3
FIRST_RETRY_DELAY = timedelta(hours=1)
RETRY_DELAY_FACTOR = 4
MAX_RETRY_DELAY = timedelta(days=90)
MAX_RETRY_EXPONENT = 6


def refresh_posters() -> None:
    _delete_obsolete_posters()
    with ImageDownloader(get_site_options().contact) as downloader:
        has_more_work = _download_slice(downloader)
    if has_more_work:
        enqueue_job(services.REFRESH_JOB)


def _delete_obsolete_posters() -> None:
    """Delete the rows that no film uses or whose file is missing, as after a restore, and the files without a row."""
    services.delete_disallowed_posters()
    # Not one DELETE: `Film.poster_url` has no index, and the scan would hold the write lock.
    used_urls = set(Film.objects.exclude(poster_url="").values_list("poster_url", flat=True))
    keys_by_url = dict(Poster.objects.values_list("source_url", "key"))
    missing_keys = storage.prune_files({key for url, key in keys_by_url.items() if key and url in used_urls})
    obsolete_urls = [url for url, key in keys_by_url.items() if key in missing_keys or url not in used_urls]
    for urls in batched(obsolete_urls, ROWS_PER_DELETE):
        Poster.objects.filter(source_url__in=urls).delete()


def _download_slice(downloader: ImageDownloader) -> bool:
    """Return whether the slice's time ran out before its work did."""
    deadline, failures_by_host = time.monotonic() + SLICE_SECONDS, Counter[str]()
    allowed_hosts, failing_hosts = get_allowed_hosts(), set[str]()
    while urls := _get_pending_urls(allowed_hosts - failing_hosts):
        for url in urls:
            if (host := get_host(url)) in failing_hosts:
                continue
            # Turning posters off stops the downloads at once, and has queued the job that deletes the files.
            if get_allowed_hosts() != allowed_hosts or services.is_disk_low():
                return False
            is_host_available = _download_poster(downloader, url, allowed_hosts)
            failures_by_host[host] = 0 if is_host_available else failures_by_host[host] + 1
            if failures_by_host[host] >= MAX_CONSECUTIVE_FAILURES:
                failing_hosts.add(host)
            if time.monotonic() >= deadline:
                return True
    return False


def _get_pending_urls(hosts: Collection[str]) -> list[str]:
    """Return the URLs that are untried or due for a retry, those of the best-known films first."""
    settled_posters = Poster.objects.filter(~Q(key="") | Q(retry_at__isnull=False), source_url=OuterRef("poster_url"))
    films = services.get_films_with_poster_urls(hosts).filter(~Exists(settled_posters))
    urls = films.order_by("-renown", "-rating_count", "id").values_list("poster_url", flat=True)[:URLS_PER_QUERY]
    return list(dict.fromkeys(urls))


def _download_poster(downloader: ImageDownloader, url: str, allowed_hosts: Collection[str]) -> bool:
    """Store the poster at `url`, or its failure. Return False if the failure is the host's, not the image's."""
    poster = Poster.objects.filter(source_url=url).first() or Poster(source_url=url)
    try:
        poster.key = storage.save_poster(encode_poster(downloader.fetch_image(url, allowed_hosts)))
    except (HttpError, InvalidImageError) as error:
        poster.error = str(error)[: Poster.MAX_ERROR_LENGTH]
        poster.retry_at = _get_retry_time(error, poster.failure_count)
        poster.failure_count += 1
        poster.save()
        return not isinstance(error, TransientError | DeferredError)
    poster.error, poster.failure_count = "", 0
    poster.save()
    return True


def _get_retry_time(error: Exception, earlier_failure_count: int) -> datetime:
    if isinstance(error, DeferredError):
        return datetime.fromtimestamp(error.retry_at, UTC)
    if not isinstance(error, TransientError):
        return timezone.now() + MAX_RETRY_DELAY
    delay: timedelta = FIRST_RETRY_DELAY * RETRY_DELAY_FACTOR ** min(earlier_failure_count, MAX_RETRY_EXPONENT)
    return timezone.now() + min(delay, MAX_RETRY_DELAY)
