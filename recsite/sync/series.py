"""Derives viewing orders from P179, "part of the series", which also holds canons, rankings and universes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from recsite.catalog.models import Film
from recsite.catalog.provenance import SourcePriority, get_source_priority
from recsite.catalog.records import FilmRecord
from recsite.sync.entities import SeriesClaim
from recsite.sync.models import SyncItem
from recsite.sync.records import build_update_record

NOT_A_VIEWING_ORDER = re.compile(
    r"""^lists?\ of\b | \b(list|canon|universe|multiverse|monsterverse|filmography|registry|collection|classics)\b
    | \b(greatest|best\ (of|films|movies|pictures?)|top\ \d+|\d{2,}\ (best|years|films|movies))\b
    | \b(infinity\ saga|phase\ \w+)\b
    | \b(studios?|productions|pictures|animation|pixar|ghibli|dreamworks|ealing)\b | \b(feature|animated)\ films?$""",
    re.IGNORECASE | re.VERBOSE,
)
GENERIC_SUFFIX = re.compile(r" (\((film series|franchise)\)|(film )?(series|franchise)|in film|films)$", re.IGNORECASE)
# Longer than James Bond or Zatoichi. Nobody has to start such a list from its first film.
MAX_VIEWING_ORDER_LENGTH = 40


def select_series(claims: Sequence[SeriesClaim], labels: Mapping[int, str]) -> SeriesClaim | None:
    """Return the claim that is most likely a viewing order: the narrowest, as its low ordinal suggests."""
    viewing_orders = [
        claim
        for claim in claims
        if claim.series_id in labels
        and not NOT_A_VIEWING_ORDER.search(labels[claim.series_id])
        and (claim.ordinal or 0) <= MAX_VIEWING_ORDER_LENGTH
    ]
    return min(viewing_orders, key=lambda claim: (claim.ordinal is None, claim.ordinal or 0), default=None)


def build_series_records(labels_by_series_id: Mapping[int, str]) -> list[FilmRecord]:
    """Return the series and position of every imported film of these series."""
    items_by_series = defaultdict[int, list[SyncItem]](list)
    for item in SyncItem.objects.filter(series_id__in=list(labels_by_series_id)):
        items_by_series[item.series_id or 0].append(item)
    return [
        record
        for series_id, items in items_by_series.items()
        for record in _build_records(GENERIC_SUFFIX.sub("", labels_by_series_id[series_id]), items)
    ]


def _build_records(name: str, items: list[SyncItem]) -> list[FilmRecord]:
    """A position from another source stays, since replacing some of a series' names would split it in two.

    The other films join that source's series if its positions agree with Wikidata's.
    """
    positions = _compute_positions(items)
    films = Film.objects.filter(wikidata_id__in=list(positions), series_position__isnull=False)
    existing = {
        wikidata_id: (series, position)
        for wikidata_id, series, position, provenance in films.values_list(
            "wikidata_id", "series", "series_position", "provenance"
        )
        if "series" not in provenance or get_source_priority(provenance["series"]) is not SourcePriority.SYNC
    }
    existing_names = {series for series, _ in existing.values()}
    agreements = [positions[key] == position for key, (_, position) in existing.items() if positions[key]]
    if len(existing_names) == 1 and agreements and all(agreements):
        [name] = existing_names
    elif name in existing_names:
        # Under one name, two numberings would give two films the same position.
        positions = dict.fromkeys(positions)
    return [
        build_update_record(item, attributes={"series": name}, series_position=positions[item.wikidata_id])
        for item in items
        if item.wikidata_id not in existing
    ]


def _compute_positions(items: list[SyncItem]) -> dict[str, int | None]:
    """Return by Wikidata id each film's ordinal, or else one more than its predecessor's position."""
    predecessor_ids = {item.predecessor_id for item in items}
    positions = {item.id: item.series_ordinal for item in items if item.series_ordinal}
    first_items = [item for item in items if item.id in predecessor_ids and not item.predecessor_id]
    if len(first_items) == 1 and 1 not in positions.values():
        positions.setdefault(first_items[0].id, 1)
    for _ in range(MAX_VIEWING_ORDER_LENGTH):
        for item in items:
            if item.id not in positions and item.predecessor_id in positions:
                positions[item.id] = min(positions[item.predecessor_id] + 1, MAX_VIEWING_ORDER_LENGTH)
    return {item.wikidata_id: positions.get(item.id) for item in items}
