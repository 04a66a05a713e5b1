"""A stand-in for Wikimedia's three endpoints. It runs SPARQL on Oxigraph, and misbehaves on request."""

import json
import threading
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import quote

from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from tests.support.loopback import Reply
from tests.sync.entities import (
    ENTITY_URI,
    FILM_CLASS,
    make_claim,
    make_date,
    make_entity,
    make_item,
    make_labels,
    make_quantity,
)

XSD = "http://www.w3.org/2001/XMLSchema#"
DIRECT_URI = "http://www.wikidata.org/prop/direct/"
MAX_BATCH_SIZE = 50
FIRST_LABEL_ID = 10**8
PROPERTIES_BY_FIELD = {
    "directors": "P57",
    "cast": "P161",
    "genres": "P136",
    "subjects": "P921",
    "countries": "P495",
    "languages": "P364",
}


@dataclass(slots=True)
class WikiFilm:
    id: int
    title: str
    years: tuple = (1990,)
    sitelinks: int = 50
    article_title: str | None = ""  # by default `title`; None for no article
    classes: tuple = (FILM_CLASS,)
    directors: tuple = ()
    cast: tuple = ()
    genres: tuple = ()
    subjects: tuple = ()
    countries: tuple = ()
    languages: tuple = ()
    runtime: int | None = None
    imdb_id: str = ""
    series: tuple = ()  # of (name, ordinal or None, predecessor's id or None)
    plot: str = ""
    poster_url: str = ""
    revision: int = 100
    article_revision: int = 500
    entity_overrides: dict = field(default_factory=dict)
    page_overrides: dict = field(default_factory=dict)


def make_json_reply(value, status=200, headers=None):
    return Reply(json.dumps(value).encode(), status, headers or {})


def make_error_reply(code, headers=None):
    """The Action API reports an error under a status of 200."""
    return make_json_reply({"error": {"code": code, "lag": 9}}, headers=headers)


def get_request_kind(request):
    if request.path == "/sparql":
        return "query"
    properties = request.parameters.get("props") or request.parameters["prop"]
    if request.path == "/wikidata":
        return "entities" if "claims" in properties else properties  # or "labels", "info"
    return {"extracts": "article", "info": "article check", "pageimages": "posters"}[properties.split("|")[0]]


class StandIn:
    def __init__(self):
        self.films, self.films_by_article = {}, {}
        self.label_ids, self.labels = {}, {}
        self.entity_redirects, self.page_redirects = {}, {}
        self.has_listed_revisions = True
        self.max_entities_per_reply = self.max_images_per_reply = MAX_BATCH_SIZE
        # Called with each request. A `Reply` that it returns replaces the normal one.
        self.intercept = lambda request: None
        self.request_counts, self.overlap_count = Counter(), 0
        self._store, self._request_lock = None, threading.Lock()

    def add_film(self, title, **fields):
        film = WikiFilm(fields.pop("id", len(self.films) + 1), title, **fields)
        if film.article_title is not None:
            film.article_title = film.article_title or title
            self.films_by_article[film.article_title] = film
        self.films[film.id], self._store = film, None
        return film

    def edit_film(self, film, **fields):
        for name, value in fields.items():
            setattr(film, name, value)
        film.revision, self._store = film.revision + 1, None

    def edit_plot(self, film, plot):
        film.plot, film.article_revision = plot, film.article_revision + 1

    def merge_items(self, source, target_id):
        del self.films[source.id]
        self.entity_redirects[source.id], source.id = target_id, target_id
        self.films[target_id] = source
        self.edit_film(source)

    def respond(self, request):
        self.overlap_count += self._request_lock.locked()
        with self._request_lock:
            self.request_counts[get_request_kind(request)] += 1
            if not any(mark in request.headers["User-Agent"] for mark in ("@", "(http")):
                return Reply(b"Set a User-Agent with a contact.", 403)
            handlers = {"/sparql": self.run_query, "/wikidata": self.get_entities, "/wikipedia": self.get_pages}
            return self.intercept(request) or handlers[request.path](request.parameters)

    def run_query(self, parameters):
        return Reply(self.get_store().query(parameters["query"]).serialize(format=QueryResultsFormat.JSON))

    def get_store(self):
        if self._store is None:
            self._store = Store()
            triples = "".join(f"{triple} .\n" for film in self.films.values() for triple in self._list_triples(film))
            self._store.bulk_load(triples.encode(), RdfFormat.N_TRIPLES)
        return self._store

    def get_entities(self, parameters):
        ids = parameters["ids"].split("|")
        if len(ids) > MAX_BATCH_SIZE:
            return make_error_reply("toomanyvalues")
        if not all(key[:1] == "Q" and key[1:].isdecimal() for key in ids):
            return make_error_reply("no-such-entity")
        keys = {"id", "missing", "redirects", "lastrevid", *parameters["props"].split("|")}
        entities = {
            key: {name: value for name, value in self._build_entity(int(key[1:])).items() if name in keys}
            for key in ids[: self.max_entities_per_reply]
        }
        return make_json_reply({"entities": entities, "success": 1})

    def get_pages(self, parameters):
        titles = parameters["titles"].split("|")
        if len(titles) > MAX_BATCH_SIZE:
            return make_error_reply("toomanyvalues")
        normalized = {title: title[0].upper() + title[1:] for title in titles}
        redirects = [self.page_redirects[title] for title in normalized.values() if title in self.page_redirects]
        targets = [self.page_redirects.get(title, {}).get("to", title) for title in normalized.values()]
        pages = [self._build_page(title, parameters) for title in dict.fromkeys(targets)]
        query = {"pages": pages, "redirects": redirects}
        query["normalized"] = [{"from": old, "to": new} for old, new in normalized.items() if old != new]
        reply = {"query": query}
        for key, token, size in (("extract", "excontinue", 1), ("thumbnail", "picontinue", self.max_images_per_reply)):
            start, pages_with_key = int(parameters.get(token, 0)), [page for page in pages if key in page]
            for page in pages_with_key[:start] + pages_with_key[start + size :]:
                del page[key]
            if start + size < len(pages_with_key):
                reply["continue"] = {token: start + size, "continue": "||"}
        return make_json_reply(reply)

    def _list_triples(self, film):
        subject = f"<{ENTITY_URI}Q{film.id}>"
        yield f'{subject} <http://wikiba.se/ontology#sitelinks> "{film.sitelinks}"^^<{XSD}integer>'
        if self.has_listed_revisions:
            yield f'{subject} <http://schema.org/version> "{film.revision}"^^<{XSD}integer>'
        for class_id in film.classes:
            yield f"{subject} <{DIRECT_URI}P31> <{ENTITY_URI}Q{class_id}>"
        for year in film.years:
            yield f'{subject} <{DIRECT_URI}P577> "{year}-01-01T00:00:00Z"^^<{XSD}dateTime>'
        for host in ["de.wikipedia.org"] + ["en.wikipedia.org"] * bool(film.article_title):
            article = f"<https://{host}/wiki/{quote((film.article_title or film.title).replace(' ', '_'))}>"
            yield f"{article} <http://schema.org/about> {subject}"
            yield f"{article} <http://schema.org/isPartOf> <https://{host}/>"

    def _refer_to(self, name):
        if name not in self.label_ids:
            self.label_ids[name] = FIRST_LABEL_ID + len(self.labels)
            self.labels[self.label_ids[name]] = name
        return make_item(self.label_ids[name])

    def _build_entity(self, item_id):
        if target_id := self.entity_redirects.get(item_id):
            return self._build_entity(target_id) | {"redirects": {"from": f"Q{item_id}", "to": f"Q{target_id}"}}
        if item_id in self.labels:
            return {"id": f"Q{item_id}", "labels": make_labels(self.labels[item_id], "mul" if item_id % 2 else "en")}
        if not (film := self.films.get(item_id)):
            return {"id": f"Q{item_id}", "missing": ""}
        claims = {
            property_id: [make_claim(self._refer_to(name)) for name in getattr(film, field_name)]
            for field_name, property_id in PROPERTIES_BY_FIELD.items()
        }
        claims["P577"] = [make_claim(make_date(year)) for year in film.years]
        claims["P2047"] = [make_claim(make_quantity(film.runtime))] if film.runtime else []
        claims["P345"] = [make_claim(film.imdb_id)] if film.imdb_id else []
        claims["P179"] = [self._build_series_claim(*membership) for membership in film.series]
        entity = make_entity(film.title, film.article_title, film.classes, **claims)
        return entity | {"id": f"Q{item_id}", "lastrevid": film.revision} | film.entity_overrides

    def _build_series_claim(self, name, ordinal=None, predecessor_id=None):
        qualifiers = {"P1545": ordinal and str(ordinal), "P155": predecessor_id and make_item(predecessor_id)}
        return make_claim(self._refer_to(name), **{key: value for key, value in qualifiers.items() if value})

    def _build_page(self, title, parameters):
        if not (film := self.films_by_article.get(title)):
            return {"title": title, "missing": True}
        page, properties = {"title": title}, parameters["prop"].split("|")
        if "info" in properties:
            page["lastrevid"] = film.article_revision
        if "pageprops" in properties:
            page["pageprops"] = {"wikibase_item": f"Q{film.id}"}
        if "extracts" in properties:
            plot_section = f"\n\n\n== Plot ==\n{film.plot}" if film.plot else ""
            page["extract"] = f"{film.title} is a film.{plot_section}\n\n\n== Reception ==\nIt was reviewed."
        is_served = parameters.get("pilicense") == "any" and parameters.get("pithumbsize") in ("250", "330", "500")
        if "pageimages" in properties and film.poster_url and is_served:
            page["thumbnail"] = {"source": film.poster_url}
        return page | film.page_overrides


def get_endpoint_settings(base_url):
    return {
        "WIKIDATA_SPARQL_URL": f"{base_url}/sparql",
        "WIKIDATA_API_URL": f"{base_url}/wikidata",
        "WIKIPEDIA_API_URL": f"{base_url}/wikipedia",
    }
