"""Lists Wikidata's films by SPARQL, in partitions that are split when they time out.

The queries are standard SPARQL with declared prefixes, so that they run on Blazegraph and on QLever.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from django.utils import timezone

from recsite.catalog.titles import make_title_key
from recsite.core import bulk
from recsite.sync.entities import FILM_CLASSES, UNFINISHED_FILM_CLASS, is_article_title, parse_item_id, strip_qualifier
from recsite.sync.models import Stage, SyncItem, SyncState, save_items
from recsite.sync.wikimedia import JsonObject, QueryTimeoutError, WikimediaClient, get_object
from recsite.tabular.values import VALID_YEARS

# The lower bounds of the two bands of sitelink counts that are listed for all years at once.
BEST_KNOWN_SITELINKS, WELL_KNOWN_SITELINKS = 40, 15
MAX_SITELINKS = 9999
ANY_YEAR, UNDATED = (0, VALID_YEARS[-1]), (0, 0)
# Bounds memory. A partition with more rows is split.
MAX_ROWS = 40_000
MAX_ATTEMPTS_PER_YEAR = 3
# More failed queries than this in one sync mean an outage, not a large year.
MAX_FAILED_QUERIES = 5
ITEMS_PER_TRANSACTION = 1000

QUERY = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX schema: <http://schema.org/>
SELECT DISTINCT ?film ?sitelinks ?article ?revision WHERE {{
  VALUES ?class {{ {classes} }}
  ?film wdt:P31 ?class ; wikibase:sitelinks ?sitelinks .
  FILTER(?sitelinks >= {min_sitelinks} && ?sitelinks <= {max_sitelinks})
  {date_pattern}
  ?article schema:about ?film ; schema:isPartOf <https://en.wikipedia.org/> .
  OPTIONAL {{ ?film schema:version ?revision }}
  FILTER NOT EXISTS {{ ?film wdt:P31 wd:Q{unfinished_class} }}
}} LIMIT {row_limit}"""


class Partition(NamedTuple):
    """The films in a range of sitelink counts and of release years, both inclusive. Stored in `SyncState`."""

    min_sitelinks: int
    max_sitelinks: int
    first_year: int
    last_year: int

    @property
    def years(self) -> tuple[int, int]:
        return self.first_year, self.last_year

    def split(self) -> list[Partition]:
        """Return its decades, or else its years, newest first. Empty if it cannot be split."""
        first_year = max(self.first_year, VALID_YEARS[0])
        # The years after the next stay together: they have few films.
        inner_years = range(first_year + 1, min(self.last_year, timezone.now().year + 1) + 1)
        if not (starts := [year for year in inner_years if year % 10 == 0] or list(inner_years)):
            return []
        ranges = [(start, stop - 1) for start, stop in pairwise([first_year, *starts, self.last_year + 1])][::-1]
        if self.years == ANY_YEAR:
            ranges.append(UNDATED)
        return [Partition(self.min_sitelinks, self.max_sitelinks, *years) for years in ranges]


def build_partitions(since_year: int | None) -> list[Partition]:
    """Return partitions that cover every film, best-known band first. The last band is too large for one query."""
    years = (since_year, VALID_YEARS[-1]) if since_year else ANY_YEAR
    last_band = Partition(0, WELL_KNOWN_SITELINKS - 1, *years)
    return [
        Partition(BEST_KNOWN_SITELINKS, MAX_SITELINKS, *years),
        Partition(WELL_KNOWN_SITELINKS, BEST_KNOWN_SITELINKS - 1, *years),
        *(last_band.split() or [last_band]),
    ]


def get_max_unlisted_sitelinks(state: SyncState) -> int:
    """Every film with more sitelinks than the result has been listed."""
    return max((Partition(*values).max_sitelinks for values in state.partitions), default=-1)


def build_query(partition: Partition, since_year: int | None) -> str:
    patterns = []
    if partition.years == UNDATED:
        patterns.append(f"FILTER NOT EXISTS {{ {_build_date_pattern('?date', VALID_YEARS[0], VALID_YEARS[-1])} }}")
    elif partition.years != ANY_YEAR:
        patterns.append(_build_date_pattern("?date", *partition.years))
    if since_year:
        # A rerelease does not make a film recent.
        patterns.append(f"FILTER NOT EXISTS {{ {_build_date_pattern('?earlier', VALID_YEARS[0], since_year - 1)} }}")
    return QUERY.format(
        classes=" ".join(f"wd:Q{class_id}" for class_id in FILM_CLASSES),
        min_sitelinks=partition.min_sitelinks,
        max_sitelinks=partition.max_sitelinks,
        date_pattern="\n  ".join(patterns),
        unfinished_class=UNFINISHED_FILM_CLASS,
        row_limit=MAX_ROWS + 1,
    )


def list_next_partition(client: WikimediaClient, state: SyncState) -> None:
    """Save the films of the first of `state.partitions` as LISTED items, or replace it with its parts."""
    partition = Partition(*state.partitions[0])
    parts, bindings = partition.split(), None
    query = build_query(partition, state.since_year)
    for _ in range(1 if parts else MAX_ATTEMPTS_PER_YEAR):
        with suppress(QueryTimeoutError):
            bindings = client.run_query(query)
            break
    if parts and (bindings is None or len(bindings) > MAX_ROWS):
        state.update_fields(partitions=[*parts, *state.partitions[1:]])
        return
    if bindings is not None:
        _save_items(bindings)
    elif state.failed_query_count < MAX_FAILED_QUERIES:
        state.add_counts(failed_query_count=1)
    else:
        raise QueryTimeoutError("The query service times out on every query. Check RECSITE_WIKIDATA_SPARQL_URL.")
    state.update_fields(partitions=state.partitions[1:])


def _build_date_pattern(variable: str, first_year: int, last_year: int) -> str:
    return f"?film wdt:P577 {variable} . FILTER(YEAR({variable}) >= {first_year} && YEAR({variable}) <= {last_year})"


def _save_items(bindings: list[JsonObject]) -> None:
    throttle = bulk.WriteThrottle()
    fields = ["sitelink_count", "article_title", "title_key", "listed_revision", "stage"]
    for batch in batched(_parse_items(bindings), ITEMS_PER_TRANSACTION):
        # PostgreSQL refuses to update one row twice in a statement.
        items = {item.id: item for item in batch}.values()
        with throttle.open_transaction():
            save_items(items, fields)


def _parse_items(bindings: list[JsonObject]) -> Iterator[SyncItem]:
    for binding in bindings:
        film, sitelinks, article, revision = (
            str(get_object(binding, name).get("value", "")) for name in ("film", "sitelinks", "article", "revision")
        )
        title = unquote(article.partition("/wiki/")[2]).replace("_", " ")
        if (item_id := parse_item_id(film)) and is_article_title(title):
            yield SyncItem(
                id=item_id,
                sitelink_count=min(_parse_count(sitelinks), MAX_SITELINKS),
                article_title=title,
                title_key=make_title_key(strip_qualifier(title)),
                listed_revision=_parse_count(revision),
                stage=Stage.LISTED,
            )


def _parse_count(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else 0
