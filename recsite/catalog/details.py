"""Everything that the catalog holds about one film, for its page and the API. Raw SQL, since the page is a hot path."""

import json
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus

from django.db import connection
from django.db.models import JSONField

from recsite.catalog.attributes import ATTRIBUTE_FIELDS, ATTRIBUTES, RELATED_ATTRIBUTES
from recsite.catalog.models import Credit, Facet, Film
from recsite.catalog.provenance import WIKIPEDIA_SOURCE, SourcePriority, get_source_priority
from recsite.core import sql

MAX_VALUES_PER_FACT = 10
COLUMNS = ("status", "histogram", "provenance", *ATTRIBUTE_FIELDS)
JSON_COLUMNS = [name for name in COLUMNS if isinstance(Film._meta.get_field(name), JSONField)]
# The cast makes both databases return a JSON column as text.
SELECT_LIST = ", ".join(
    f"CAST({name} AS text)" if name in JSON_COLUMNS else connection.ops.quote_name(name) for name in COLUMNS
)
COLUMNS_QUERY = f"SELECT {SELECT_LIST} FROM catalog_film WHERE id = %s"
LISTS_QUERY = """
    SELECT role, name, id FROM catalog_credit WHERE film_id = %s
    UNION ALL SELECT kind, name, id FROM catalog_facet WHERE film_id = %s ORDER BY id
"""
LIST_NAMES_BY_KIND = {
    kind: attribute.name
    for attribute, table in RELATED_ATTRIBUTES
    if table.model in (Credit, Facet)
    for kind in table.filters.values()
} | {Facet.Kind.PREDICTED_TAG: "predicted_tags"}


class Link(NamedTuple):
    text: str
    url: str  # empty for plain text


def get_film_details(film_id: int) -> dict[str, Any]:
    """Return the `COLUMNS`, the credits and the facets of an existing film, by attribute name."""
    [row] = sql.fetch_rows(COLUMNS_QUERY, [film_id])
    details = dict(zip(COLUMNS, row, strict=True))
    details |= {name: json.loads(details[name]) for name in JSON_COLUMNS}
    details |= {name: [] for name in LIST_NAMES_BY_KIND.values()}
    for kind, name, _ in sql.fetch_rows(LISTS_QUERY, [film_id, film_id]):
        details[LIST_NAMES_BY_KIND[kind]].append(name)
    # A tag may have been given since the recompute that predicted it.
    details["predicted_tags"] = [tag for tag in details["predicted_tags"] if tag not in details["tags"]]
    return details


def has_sample_facts(details: dict[str, Any]) -> bool:
    return any(
        get_source_priority(provenance) is SourcePriority.SAMPLE
        for name, provenance in details["provenance"].items()
        if name in ("runtime", "series", *LIST_NAMES_BY_KIND.values())
    )


def build_filter_link(parameter: str, value: object) -> Link:
    return Link(str(value), f"/films/?{parameter}={quote_plus(str(value))}" if parameter else "")


def build_facts(details: dict[str, Any]) -> list[tuple[str, list[Link]]]:
    """Return the `page_label` and the values of each attribute that has both."""
    return [
        (attribute.page_label, [build_filter_link(attribute.filter_parameter, item) for item in items])
        for attribute in ATTRIBUTES
        if attribute.page_label and (value := details[attribute.name])
        for items in [value[:MAX_VALUES_PER_FACT] if attribute.is_list else [value]]
    ]


def build_external_links(details: dict[str, Any]) -> list[Link]:
    """Return the film's pages on other sites, by site name."""
    urls = {
        link[0]: link[1].format(quote(str(value).replace(" ", "_"), safe="():,"))
        for attribute in ATTRIBUTES
        if (link := attribute.external_link) and (value := details[attribute.name])
    }
    # Letterboxd redirects from the other sites' ids.
    if details["imdb_id"]:
        urls.setdefault("Letterboxd", f"https://letterboxd.com/imdb/{details['imdb_id']}/")
    elif details["tmdb_id"]:
        urls.setdefault("Letterboxd", f"https://letterboxd.com/tmdb/{details['tmdb_id']}/")
    return sorted(map(Link._make, urls.items()))


def get_description_url(details: dict[str, Any]) -> str:
    """Return the URL of the Wikipedia article that the description is from, which its license requires, or ""."""
    is_from_wikipedia = details["description_source"] == WIKIPEDIA_SOURCE
    return dict(build_external_links(details)).get("Wikipedia", "") if is_from_wikipedia else ""
