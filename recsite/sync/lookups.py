"""Moves the films that members miss to the front of the sync's queue.

A title is compared with the local copy of the listing, so it never leaves the site. Each film found is requested with
decoys, so that neither Wikimedia nor another member can tell which film somebody here asked for.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import batched
from random import SystemRandom

from django.db import transaction

from recsite.accounts.site_options import get_site_options
from recsite.catalog.titles import make_title_key
from recsite.core import sql
from recsite.jobs.queue import enqueue_job
from recsite.member_data.models import ImportRow
from recsite.sync.models import LOOKUP_JOB, SYNC_JOB, SyncItem

DECOY_COUNT = 9
KEYS_PER_QUERY = 5000
MAX_SEARCHED_TITLE_LENGTH = 200
TRAILING_YEAR = re.compile(r"\s+\(?(18|19|20)\d\d\)?$")
# Raw, because a search runs it.
UNREAD_TITLE_SQL = (
    "SELECT 1 FROM sync_syncitem WHERE title_key IN (%s, %s) AND entity_revision = 0 AND NOT is_requested"
)


def is_sync_enabled() -> bool:
    options = get_site_options()
    return options.is_sync_enabled and bool(options.contact)


def enqueue_row_lookup(*, created: bool, **_: object) -> None:
    """Receives `post_save` of a member's import, whose rows are written in the same transaction."""
    if created and is_sync_enabled():
        enqueue_job(LOOKUP_JOB)


def request_waiting_rows() -> bool:
    """Request the listed films whose title an unmatched row has. Return whether there were any."""
    titles = ImportRow.objects.waiting().values_list("title", "alternate_title").distinct()
    return _request_films({make_title_key(title) for pair in titles for title in pair if title})


def request_searched_title(query: str) -> None:
    """Request the listed films that `query` names, with or without a year. `query` is not stored."""
    if not 0 < len(query) <= MAX_SEARCHED_TITLE_LENGTH or not query.isprintable():
        return
    keys = [make_title_key(query), make_title_key(TRAILING_YEAR.sub("", query))]
    if sql.fetch_rows(UNREAD_TITLE_SQL, keys) and is_sync_enabled() and _request_films(keys):
        enqueue_job(SYNC_JOB, True)


def _request_films(title_keys: Iterable[str]) -> bool:
    unrequested_items = SyncItem.objects.unread().filter(is_requested=False)
    sitelink_counts: dict[int, int] = {}
    for keys in batched(title_keys, KEYS_PER_QUERY):
        sitelink_counts |= dict(unrequested_items.filter(title_key__in=keys).values_list("id", "sitelink_count"))
    requested_ids = set(sitelink_counts)
    for sitelink_count, film_count in Counter(sitelink_counts.values()).items():
        # Equally well known, or the best-known film of a batch would stand out.
        peer_ids = set(unrequested_items.filter(sitelink_count=sitelink_count).values_list("id", flat=True))
        peer_ids -= requested_ids
        requested_ids.update(SystemRandom().sample(sorted(peer_ids), min(len(peer_ids), DECOY_COUNT * film_count)))
    with transaction.atomic():
        for item_ids in batched(requested_ids, KEYS_PER_QUERY):
            unrequested_items.filter(pk__in=item_ids).update(is_requested=True)
    return bool(requested_ids)
