"""The sync's step that reads entities and upserts their films."""

from collections.abc import Sequence

from django.db import transaction

from recsite.catalog.services import UpsertCounts, upsert_films
from recsite.sync import linking
from recsite.sync.entities import FilmEntity, parse_film_entity, parse_item_id
from recsite.sync.labels import fetch_labels
from recsite.sync.models import Stage, SyncItem, SyncState, save_items
from recsite.sync.records import build_entity_record
from recsite.sync.series import build_series_records, select_series
from recsite.sync.wikimedia import WikimediaClient, get_revision

ENTITY_PROPERTIES = "info|labels|aliases|claims|sitelinks"
SERIES_FIELDS = ["series_id", "series_ordinal", "predecessor_id"]
PROGRESS_FIELDS = ["stage", "article_title", "entity_revision", "is_imported", "is_requested", "needs_poster"]


def sync_films(client: WikimediaClient, state: SyncState, items: Sequence[SyncItem]) -> None:
    """Move each of `items` past the ENTITY stage. Their progress is saved last, so a kill only repeats the batch."""
    _follow_merges(client, items)
    entities = _fetch_film_entities(client, items)
    skipped_count = len(items) - len(entities)
    linked_ids = linking.find_linked_ids([item.wikidata_id for item in items])
    # An imported item without a film is one that staff have deleted.
    entities = {
        item: entity for item, entity in entities.items() if item.wikidata_id in linked_ids or not item.is_imported
    }
    counts = _upsert_entities(client, entities, linked_ids)
    for item in items:
        if entity := entities.get(item):
            item.stage = Stage.ARTICLE_CHECK if item.article_revision else Stage.PLOT
            item.needs_poster = item.needs_poster or not item.is_imported
            item.article_title, item.is_imported = entity.article_title, True
        else:
            item.stage, item.is_requested = Stage.IDLE, False
    with transaction.atomic():
        save_items(items, PROGRESS_FIELDS)
        state.add_counts(added_count=counts.added, updated_count=counts.updated, skipped_count=skipped_count)


def _fetch_film_entities(client: WikimediaClient, items: Sequence[SyncItem]) -> dict[SyncItem, FilmEntity]:
    """Return the valid entities, in the order of `items`, and set each item's `entity_revision`."""
    items_by_id, entities = {item.id: item for item in items}, {}
    for item in items:
        # Read, but older than any listed revision: if its request fails, the next sync tries again.
        item.entity_revision = max(item.entity_revision, 1)
    for item_id, entity in client.fetch_entities(list(items_by_id), ENTITY_PROPERTIES):
        item, target_id = items_by_id[item_id], parse_item_id(entity.get("id"))
        item.entity_revision = get_revision(entity) or item.listed_revision or 1
        if target_id and target_id != item_id:
            _follow_redirect(item, target_id)
            _queue_redirect_target(item, target_id)
        elif film_entity := parse_film_entity(entity):
            entities[item] = film_entity
    return {item: entities[item] for item in items if item in entities}


def _upsert_entities(
    client: WikimediaClient, entities: dict[SyncItem, FilmEntity], linked_ids: set[str]
) -> UpsertCounts:
    labels = fetch_labels(client, {item_id for entity in entities.values() for item_id in entity.referenced_ids})
    records = [build_entity_record(item, entity, labels) for item, entity in entities.items()]
    linking.drop_contested_ids(records, linked_ids)
    counts = upsert_films(records)
    linking.delete_disproved_duplicates([item.wikidata_id for item in entities])
    for item, entity in entities.items():
        claim = select_series(entity.series_claims, labels)
        item.series_id, item.series_ordinal, item.predecessor_id = claim or (None, None, None)
    save_items(list(entities), SERIES_FIELDS)
    upsert_films(build_series_records({item.series_id: labels[item.series_id] for item in entities if item.series_id}))
    return counts


def _follow_merges(client: WikimediaClient, items: Sequence[SyncItem]) -> None:
    """A merged item leaves the listing, and its article appears under a new id, which would duplicate the film."""
    new_items = [item for item in items if not item.is_imported]
    former_items = SyncItem.objects.filter(
        title_key__in=[item.title_key for item in new_items],
        article_title__in=[item.article_title for item in new_items],
        is_imported=True,
    ).in_bulk()
    for item_id, entity in client.fetch_entities(list(former_items), "info"):
        if (target_id := parse_item_id(entity.get("id"))) and target_id != item_id:
            _follow_redirect(former_items[item_id], target_id)


def _follow_redirect(item: SyncItem, target_id: int) -> None:
    linking.move_wikidata_id(item.wikidata_id, f"Q{target_id}")
    item.is_imported, item.needs_poster, item.series_id = False, False, None
    item.save(update_fields=["is_imported", "needs_poster", "series_id"])


def _queue_redirect_target(item: SyncItem, target_id: int) -> None:
    """The query service lags, so it can list an item that has just been merged instead of its target."""
    copied_fields = ("sitelink_count", "article_title", "title_key", "is_requested")
    defaults = {name: getattr(item, name) for name in copied_fields} | {"stage": Stage.ENTITY}
    SyncItem.objects.get_or_create(pk=target_id, defaults=defaults)
