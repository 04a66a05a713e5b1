"""The sync's steps that call Wikipedia: revision checks, plots and poster URLs."""

from collections.abc import Sequence

from django.db import transaction

from recsite.catalog.cells import parse_poster_url
from recsite.catalog.provenance import WIKIPEDIA_SOURCE
from recsite.catalog.records import FilmRecord
from recsite.catalog.services import upsert_films
from recsite.sync.models import Stage, SyncItem, SyncState, save_items
from recsite.sync.plots import extract_description
from recsite.sync.records import build_update_record
from recsite.sync.wikimedia import JsonObject, WikimediaClient, get_object, get_revision

WIKIPEDIA_LICENSE = "CC BY-SA 4.0"
# One of the standard widths: Wikimedia serves no others.
POSTER_WIDTH = 330
# The `article_revision` of a page that was read and has none. An article that appears later has a higher one.
NO_REVISION = 1


def check_articles(client: WikimediaClient, items: Sequence[SyncItem]) -> None:
    """Queue the plots of the `items` whose article has changed. One request checks 50."""
    pages = client.fetch_pages([item.article_title for item in items], prop="info")
    changed_ids = [
        item.id for item in items if get_revision(pages.get(item.article_title, {})) not in (0, item.article_revision)
    ]
    with transaction.atomic():
        SyncItem.objects.filter(pk__in=[item.id for item in items]).update(stage=Stage.IDLE, is_requested=False)
        SyncItem.objects.filter(pk__in=changed_ids).update(stage=Stage.PLOT)


def sync_plots(client: WikimediaClient, state: SyncState, items: Sequence[SyncItem]) -> None:
    """Whole articles come one to a request. Those read before an error are saved."""
    read_items, records = [], []
    try:
        for item in items:
            pages = client.fetch_pages(
                [item.article_title], prop="extracts|info|pageprops", explaintext=1, ppprop="wikibase_item"
            )
            if (page := pages.get(item.article_title)) is not None:
                item.article_revision, item.needs_poster = get_revision(page) or NO_REVISION, True
                records += _build_description_records(item, page)
            item.stage, item.is_requested = Stage.IDLE, False
            read_items.append(item)
    finally:
        counts = upsert_films(records)
        with transaction.atomic():
            save_items(read_items, ["stage", "article_revision", "needs_poster", "is_requested"])
            state.add_counts(plot_count=counts.updated)


def sync_poster_urls(client: WikimediaClient, items: Sequence[SyncItem]) -> None:
    """Most posters are not free, which `pilicense=any` includes. The caller checks that the operator wants them."""
    pages = client.fetch_pages(
        [item.article_title for item in items],
        prop="pageimages|pageprops",
        piprop="thumbnail",
        pithumbsize=POSTER_WIDTH,
        pilicense="any",
        ppprop="wikibase_item",
    )
    upsert_films(
        build_update_record(item, WIKIPEDIA_SOURCE, attributes={"poster_url": url})
        for item in items
        if _is_about_item(page := pages.get(item.article_title, {}), item)
        and (url := parse_poster_url(str(get_object(page, "thumbnail").get("source"))))
    )
    SyncItem.objects.filter(pk__in=[item.id for item in items]).update(needs_poster=False)


def _build_description_records(item: SyncItem, page: JsonObject) -> list[FilmRecord]:
    if not (isinstance(article_text := page.get("extract"), str) and _is_about_item(page, item)):
        return []
    text, kind = extract_description(article_text)
    return [
        build_update_record(item, WIKIPEDIA_SOURCE, description=text, description_kind=kind, license=WIKIPEDIA_LICENSE)
    ]


def _is_about_item(page: JsonObject, item: SyncItem) -> bool:
    """A film's title can redirect to the article about its novel or its director."""
    return bool(get_object(page, "pageprops").get("wikibase_item", item.wikidata_id) == item.wikidata_id)
