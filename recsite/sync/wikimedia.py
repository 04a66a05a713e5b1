"""Requests to Wikimedia's three endpoints, under its robot policy."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from itertools import batched
from typing import Any

from django.conf import settings

from recsite.core.http import (
    DeferredError,
    HttpClient,
    HttpError,
    Response,
    ServicePolicy,
    ThrottledError,
    TransientError,
    check_response,
)

POLICY = ServicePolicy(
    name="wikimedia",
    # The limit is 200 requests a minute, across all wikis.
    min_interval_seconds=0.31,
    slow_request_seconds=1,
    slow_pause_seconds=5,
    # The query service gives up after 60 seconds.
    timeout_seconds=70,
    max_response_bytes=32 * 2**20,
    # Wikidata can refuse `maxlag` requests for minutes, at about five seconds each.
    max_throttled_attempts=120,
)
MAX_LAG_SECONDS = 5
KEYS_PER_REQUEST = 50
MAX_CONTINUATIONS = 50
THROTTLING_CODES = {"maxlag", "ratelimited", "readonly"}
# Blazegraph's wording, then QLever's.
QUERY_TIMEOUT_MESSAGE = re.compile(rb"TimeoutException|timed out")

type JsonObject = dict[str, Any]


class QueryTimeoutError(HttpError):
    """A SPARQL query has timed out. Repeating it unchanged would spend the same minute again."""


class WikimediaClient:
    """The `fetch_` methods omit a key that the service fails on while it serves others."""

    def __init__(self, http_client: HttpClient) -> None:
        self._http_client = http_client

    def run_query(self, query: str) -> list[JsonObject]:
        """Return the bindings of a SPARQL `query`."""
        headers = {"Accept": "application/sparql-results+json"}
        return self._http_client.fetch(settings.WIKIDATA_SPARQL_URL, _parse_bindings, {"query": query}, headers)

    def fetch_entities(self, item_ids: Sequence[int], properties: str) -> Iterator[tuple[int, JsonObject]]:
        """Yield each of `item_ids` with its entity, holding one response in memory at a time."""
        request_entities = partial(self._request_entities, properties=properties)
        return _fetch_in_batches(item_ids, request_entities, lambda: self._request_entities([11424], "info"))

    def fetch_pages(self, titles: Sequence[str], **parameters: str | int) -> dict[str, JsonObject]:
        """Return the English Wikipedia's pages by requested title. A page that does not exist is empty."""
        request_pages = partial(self._request_pages, parameters=parameters)
        return dict(_fetch_in_batches(titles, request_pages, lambda: self._request_pages(["Film"], {"prop": "info"})))

    def _request_entities(self, item_ids: Sequence[int], properties: str) -> dict[int, JsonObject]:
        parameters = {
            "action": "wbgetentities",
            "ids": "|".join(f"Q{item_id}" for item_id in item_ids),
            "props": properties,
            "languages": "en|mul",
            "sitefilter": "enwiki",
        }
        entities = get_object(self._call_api(settings.WIKIDATA_API_URL, parameters), "entities")
        return {item_id: get_object(entities, f"Q{item_id}") for item_id in item_ids if f"Q{item_id}" in entities}

    def _request_pages(self, titles: Sequence[str], parameters: Mapping[str, str | int]) -> dict[str, JsonObject]:
        parameters = {"action": "query", "formatversion": 2, "redirects": 1, "titles": "|".join(titles), **parameters}
        pages: dict[object, JsonObject] = {}
        aliases: dict[object, JsonObject] = {}
        continuation: JsonObject = {}
        for _ in range(MAX_CONTINUATIONS):
            reply = self._call_api(settings.WIKIPEDIA_API_URL, {**parameters, **continuation})
            query = get_object(reply, "query")
            for page in get_objects(query, "pages"):
                pages.setdefault(page.get("title"), {}).update(page)
            aliases |= {
                alias.get("from"): alias for key in ("normalized", "redirects") for alias in get_objects(query, key)
            }
            if not (continuation := get_object(reply, "continue")):
                break
        return {title: _resolve_page(title, pages, aliases) for title in titles}

    def _call_api(self, url: str, parameters: Mapping[str, str | int]) -> JsonObject:
        return self._http_client.fetch(
            url, _parse_api_reply, {**parameters, "format": "json", "maxlag": MAX_LAG_SECONDS}
        )


@contextmanager
def open_wikimedia_client(contact: str) -> Iterator[WikimediaClient]:
    if not contact:
        raise ValueError("contact is empty: Wikimedia requires the operator's address in the User-Agent.")
    with HttpClient(POLICY, contact) as http_client:
        yield WikimediaClient(http_client)


def get_object(value: object, *path: str) -> JsonObject:
    """Return the JSON object at `path`, or an empty one if anything else is there. PHP writes `{}` as `[]`."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def get_objects(parent: JsonObject, key: str) -> list[JsonObject]:
    """Return the JSON objects in the list `parent[key]`, ignoring anything else."""
    values = parent.get(key)
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def get_revision(page_or_entity: JsonObject) -> int:
    revision = page_or_entity.get("lastrevid")
    return revision if isinstance(revision, int) and 0 < revision < 2**63 else 0


def _fetch_in_batches[Key](
    keys: Sequence[Key], request: Callable[[Sequence[Key]], dict[Key, JsonObject]], probe: Callable[[], object]
) -> Iterator[tuple[Key, JsonObject]]:
    """Bisect a batch that fails, if `probe` succeeds: otherwise the fault is the service's, and is raised."""
    batches: list[Sequence[Key]] = list(batched(keys, KEYS_PER_REQUEST))
    while batches:
        batch = batches.pop(0)
        try:
            results = request(batch)
        except DeferredError, ThrottledError:
            raise
        except HttpError:
            probe()
            middle = len(batch) // 2
            batches[:0] = [batch[:middle], batch[middle:]] if middle else []
            continue
        yield from results.items()
        # The API truncates a result that is over its size limit.
        if results and (omitted_keys := [key for key in batch if key not in results]):
            batches.insert(0, omitted_keys)


def _resolve_page(title: str, pages: dict[object, JsonObject], aliases: dict[object, JsonObject]) -> JsonObject:
    """Follow normalization, then a redirect. A redirect to a section means that the film has no article of its own."""
    target: object = title
    for _ in range(2):
        alias = aliases.get(target, {})
        if alias.get("tofragment"):
            return {}
        target = alias.get("to", target)
    page = pages.get(target, {})
    return {} if "missing" in page or "invalid" in page else page


def _parse_api_reply(response: Response) -> JsonObject:
    reply = _parse_json(check_response(response))
    if code := str(get_object(reply, "error").get("code", "")):
        message = f"{response.host} responded with the error {code[:100]!r}."
        if code in THROTTLING_CODES:
            raise ThrottledError(message)
        raise TransientError(message) if code.startswith("internal_api_error") else HttpError(message)
    if not reply.keys() & {"entities", "query"}:
        raise TransientError(f"The response from {response.host} is not the Action API's JSON.")
    return reply


def _parse_bindings(response: Response) -> list[JsonObject]:
    if response.status == HTTPStatus.OK:
        # The service streams its results, so a timeout cuts the JSON short under a status of 200.
        if "bindings" in (results := get_object(_parse_json(response), "results")):
            return get_objects(results, "bindings")
    elif response.status != HTTPStatus.GATEWAY_TIMEOUT and not QUERY_TIMEOUT_MESSAGE.search(response.content):
        check_response(response)
    raise QueryTimeoutError(f"A query to {response.host} timed out, or its response is not SPARQL JSON.")


def _parse_json(response: Response) -> JsonObject:
    """Return an empty object for invalid JSON."""
    try:
        return get_object(json.loads(response.content))
    except ValueError, RecursionError:
        return {}
