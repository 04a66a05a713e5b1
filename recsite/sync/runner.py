"""Runs the sync in short rounds. All progress is in the database, so any process can run the next round."""

from itertools import batched

from django.db.models import Case, F, Q, When
from django.utils import timezone

from recsite.accounts.site_options import get_site_options
from recsite.core import bulk
from recsite.sync import articles, listing, lookups
from recsite.sync.films import sync_films
from recsite.sync.models import Stage, SyncItem, SyncItemQuerySet, SyncState
from recsite.sync.wikimedia import WikimediaClient

# Held by the one process that runs rounds.
SYNC_LOCK = "sync"
# A round takes about 20 seconds. Facts outpace plots, which cost a request each.
FILMS_PER_ROUND = 200
PLOTS_PER_ROUND = 25
ARTICLE_CHECKS_PER_ROUND = 1000
POSTERS_PER_ROUND = 200

# The stage in which a selected item starts. Without a listed revision, only its entity tells whether it has changed.
FIRST_STAGE = Case(
    When(Q(listed_revision__gt=F("entity_revision")) | Q(listed_revision=0), then=Stage.ENTITY.value),
    When(is_imported=False, then=Stage.IDLE.value),
    When(article_revision=0, then=Stage.PLOT.value),
    default=Stage.ARTICLE_CHECK.value,
)


def begin_sync(limit: int | None = None, since_year: int | None = None) -> None:
    """Begin a sync of the `limit` best-known films from `since_year` on, unless one with that scope is unfinished."""
    state = SyncState.load()
    if state.is_unfinished and (state.limit, state.since_year) == (limit, since_year):
        return
    _reset_stages()
    partitions = listing.build_partitions(since_year)
    SyncState(pk=1, started_at=timezone.now(), limit=limit, since_year=since_year, partitions=partitions).save()


def begin_listing() -> bool:
    """Before the first sync, begin one that lists every film and selects none. Return whether it did."""
    defaults = {"started_at": timezone.now(), "limit": 0, "partitions": listing.build_partitions(None)}
    return SyncState.objects.get_or_create(pk=1, defaults=defaults)[1]


def run_round(client: WikimediaClient) -> bool:
    """Take the next batch of each stage. Return False, and mark the sync as finished, if no work remains."""
    state = SyncState.load()
    has_listed = state.is_unfinished and _list_and_select(client, state)
    requested_items = SyncItem.objects.filter(is_requested=True)
    queued_items = SyncItem.objects.all() if state.is_unfinished else SyncItem.objects.none()

    if film_items := _take_batch(FILMS_PER_ROUND, requested_items.unread(), queued_items.filter(stage=Stage.ENTITY)):
        sync_films(client, state, film_items)
    if checked_items := _take_batch(ARTICLE_CHECKS_PER_ROUND, queued_items.filter(stage=Stage.ARTICLE_CHECK)):
        articles.check_articles(client, checked_items)
    # Given `stage = PLOT`, SQLite would scan every waiting plot instead of the index of requested items.
    plot_queues = requested_items.exclude(stage__lt=Stage.PLOT), queued_items.filter(stage=Stage.PLOT)
    if plot_items := _take_batch(PLOTS_PER_ROUND, *plot_queues):
        articles.sync_plots(client, state, plot_items)
    poster_items = []
    if get_site_options().are_posters_enabled:
        poster_items = _take_batch(POSTERS_PER_ROUND, SyncItem.objects.filter(needs_poster=True))
        articles.sync_poster_urls(client, poster_items)

    has_worked = bool(has_listed or film_items or checked_items or plot_items or poster_items)
    if state.is_unfinished and not has_worked:
        state.mark_finished()
    return has_worked


def _list_and_select(client: WikimediaClient, state: SyncState) -> bool:
    """List a partition, unless the best-known films are still waiting, then select. Return whether either happened."""
    best_known_items = SyncItem.objects.filter(stage=Stage.ENTITY, sitelink_count__gte=listing.BEST_KNOWN_SITELINKS)
    if should_list := bool(state.partitions) and not best_known_items.exists():
        listing.list_next_partition(client, state)
        if lookups.is_sync_enabled():
            lookups.request_waiting_rows()
    # A film is selected only once every better-known film has been listed.
    items = SyncItem.objects.filter(stage=Stage.LISTED, sitelink_count__gt=listing.get_max_unlisted_sitelinks(state))
    capacity = None if state.limit is None else max(0, state.limit - state.selected_count)
    throttle = bulk.WriteThrottle()
    item_ids = list(items.best_known_first().values_list("id", flat=True)[:capacity])
    for batch_ids in batched(item_ids, listing.ITEMS_PER_TRANSACTION):
        with throttle.open_transaction():
            SyncItem.objects.filter(pk__in=batch_ids).update(stage=FIRST_STAGE)
            state.add_counts(selected_count=len(batch_ids))
    return should_list or bool(item_ids)


def _reset_stages() -> None:
    items, throttle = SyncItem.objects.filter(stage__gt=Stage.IDLE, is_requested=False), bulk.WriteThrottle()
    for batch_ids in batched(list(items.values_list("id", flat=True)), listing.ITEMS_PER_TRANSACTION):
        with throttle.open_transaction():
            SyncItem.objects.filter(pk__in=batch_ids).update(stage=Stage.IDLE)


def _take_batch(size: int, *queues: SyncItemQuerySet) -> list[SyncItem]:
    """Return the best-known items of the first of `queues` that has any."""
    return next(filter(None, (list(queue.best_known_first()[:size]) for queue in queues)), [])
