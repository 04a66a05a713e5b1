"""Parses a `wbgetentities` entity. Anyone can edit one, so a value of the wrong type or form counts as absent."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from recsite.catalog.attributes import MAX_SERIES_POSITION
from recsite.catalog.cells import LETTERBOXD_SLUG, MAX_NAME_LENGTH, MAX_RUNTIME_MINUTES, normalize_names
from recsite.sync.wikimedia import JsonObject, get_object, get_objects
from recsite.tabular.values import MAX_ID, VALID_YEARS, clean_text

# The values of P31 that make an item a film, each with the genre label that it implies.
FILM_CLASSES = {
    11424: "",
    24869: "",  # feature film
    202866: "animated",
    29168811: "animated",  # animated feature film
    20650540: "anime",
    226730: "silent",
    24862: "short",
    506240: "television",
    93204: "documentary",
}
UNFINISHED_FILM_CLASS = 18011172
MINUTES_PER_UNIT = {7727: 1, 11574: 1 / 60, 25235: 60}
YEAR_PRECISION = 9
# Each referenced item costs a label, and labels are most of the requests to Wikidata.
MAX_REFERENCES = 10
MAX_OTHER_TITLES = 10
MAX_ARTICLE_TITLE_LENGTH = 255

ITEM_ID = re.compile(r"(?:.*/)?Q([1-9][0-9]{0,10})")
# As in "Heat (1995 film)".
TITLE_QUALIFIER = re.compile(r" \((?:[^()]*\b(?:film|movie|documentary|serial)|\d{4})\)$")
NUMBER = r"[0-9]{1,6}(?:\.[0-9]{1,9})?"
REVIEW_SCORE = re.compile(rf"({NUMBER}) ?(?:%|/ ?(5|10|100))")


class SeriesClaim(NamedTuple):
    series_id: int
    ordinal: int | None
    predecessor_id: int | None


@dataclass(frozen=True, kw_only=True)
class FilmEntity:
    """A field that ends in `_ids` holds items, whose labels take another request."""

    title: str
    other_titles: tuple[str, ...]
    article_title: str
    year: int | None
    runtime: int | None
    review_score: int | None
    imdb_id: str
    tmdb_id: int | None
    letterboxd_slug: str
    class_labels: list[str]
    director_ids: list[int]
    cast_ids: list[int]
    genre_ids: list[int]
    subject_ids: list[int]
    country_ids: list[int]
    language_ids: list[int]
    series_claims: list[SeriesClaim]

    @property
    def referenced_ids(self) -> set[int]:
        return {
            *(*self.director_ids, *self.cast_ids, *self.genre_ids, *self.subject_ids),
            *(*self.country_ids, *self.language_ids, *(claim.series_id for claim in self.series_claims)),
        }


def parse_film_entity(entity: JsonObject) -> FilmEntity | None:
    """Return None unless `entity` is a film, other than an unfinished one, with an English Wikipedia article."""
    class_ids = _get_item_ids(_get_claims(entity, "P31"))
    article_title = get_object(entity, "sitelinks", "enwiki").get("title")
    if FILM_CLASSES.keys().isdisjoint(class_ids) or UNFINISHED_FILM_CLASS in class_ids:
        return None
    if not (isinstance(article_title, str) and is_article_title(article_title)):
        return None
    title = parse_label(entity) or strip_qualifier(article_title)
    aliases = [alias for code in ("en", "mul") for alias in get_objects(get_object(entity, "aliases"), code)]
    other_titles = [
        strip_qualifier(article_title),
        *(_parse_text(value.get("text")) for value in _get_objects(entity, "P1476")),
        *(_parse_text(alias.get("value")) for alias in aliases),
    ]
    tmdb_id = int(_find_string(entity, "P4947", "[1-9][0-9]{0,9}") or 0)
    return FilmEntity(
        title=title,
        other_titles=tuple(name for name in normalize_names(other_titles) if name != title)[:MAX_OTHER_TITLES],
        article_title=article_title,
        year=min(filter(None, map(_parse_year, _get_objects(entity, "P577"))), default=None),
        runtime=next(filter(None, map(_parse_minutes, _get_objects(entity, "P2047"))), None),
        review_score=_parse_review_score(_get_strings(entity, "P444")),
        imdb_id=_find_string(entity, "P345", "tt[0-9]{7,9}"),
        tmdb_id=tmdb_id if 0 < tmdb_id <= MAX_ID else None,
        letterboxd_slug=_find_string(entity, "P6127", LETTERBOXD_SLUG.pattern),
        class_labels=[label for class_id in class_ids if (label := FILM_CLASSES.get(class_id))],
        director_ids=_get_references(entity, "P57"),
        cast_ids=_get_references(entity, "P161") or _get_references(entity, "P725"),  # or else the voices
        genre_ids=_get_references(entity, "P136"),
        subject_ids=_get_references(entity, "P921"),
        country_ids=_get_references(entity, "P495"),
        language_ids=_get_references(entity, "P364"),
        series_claims=_parse_series_claims(entity),
    )


def parse_label(entity: JsonObject) -> str:
    """Return the English label, or else the default for all languages."""
    texts = (_parse_text(get_object(entity, "labels", code).get("value")) for code in ("en", "mul"))
    return next(filter(None, texts), "")


def parse_item_id(value: object) -> int | None:
    """Return the number of `Q123` or of an item's URI."""
    match = ITEM_ID.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) if match else None


def is_article_title(title: str) -> bool:
    """A `|` would separate titles in a request."""
    return 0 < len(title.strip()) <= len(title) <= MAX_ARTICLE_TITLE_LENGTH and title.isprintable() and "|" not in title


def strip_qualifier(article_title: str) -> str:
    return TITLE_QUALIFIER.sub("", article_title) or article_title


def _parse_text(value: object) -> str:
    return clean_text(value) if isinstance(value, str) and len(value) <= MAX_NAME_LENGTH else ""


def _get_claims(entity: JsonObject, property_id: str) -> list[JsonObject]:
    """Return the claims that are not deprecated, preferred ones first."""
    claims = [
        claim for claim in get_objects(get_object(entity, "claims"), property_id) if claim.get("rank") != "deprecated"
    ]
    return sorted(claims, key=lambda claim: claim.get("rank") != "preferred")


def _get_value(snak: JsonObject) -> object:
    """Return None for `somevalue` and `novalue`, which have no `datavalue`."""
    return get_object(snak, "datavalue").get("value")


def _get_objects(entity: JsonObject, property_id: str) -> list[JsonObject]:
    return [get_object(claim, "mainsnak", "datavalue", "value") for claim in _get_claims(entity, property_id)]


def _get_strings(entity: JsonObject, property_id: str) -> list[str]:
    values = (_get_value(get_object(claim, "mainsnak")) for claim in _get_claims(entity, property_id))
    return [value for value in values if isinstance(value, str)]


def _find_string(entity: JsonObject, property_id: str, pattern: str) -> str:
    return next((value for value in _get_strings(entity, property_id) if re.fullmatch(pattern, value)), "")


def _get_item_id(snak: JsonObject) -> int | None:
    return parse_item_id(get_object(_get_value(snak)).get("id"))


def _get_item_ids(claims: Iterable[JsonObject]) -> list[int]:
    return list(dict.fromkeys(filter(None, (_get_item_id(get_object(claim, "mainsnak")) for claim in claims))))


def _get_references(entity: JsonObject, property_id: str) -> list[int]:
    return _get_item_ids(_get_claims(entity, property_id))[:MAX_REFERENCES]


def _parse_year(value: JsonObject) -> int | None:
    """The month and day can be `00`, which a date parser refuses."""
    match, precision = re.match(r"\+0*([0-9]{4})-", str(value.get("time"))), value.get("precision")
    is_precise = isinstance(precision, int) and precision >= YEAR_PRECISION
    return int(match[1]) if match and is_precise and int(match[1]) in VALID_YEARS else None


def _parse_minutes(value: JsonObject) -> int | None:
    match = re.fullmatch(rf"\+?({NUMBER})", str(value.get("amount")))
    minutes = float(match[1]) * MINUTES_PER_UNIT.get(parse_item_id(value.get("unit")) or 0, 0) if match else 0
    return max(1, round(minutes)) if 0 < minutes <= MAX_RUNTIME_MINUTES else None


def _parse_review_score(texts: list[str]) -> int | None:
    """Return the median, out of 100, of the scores that state their scale."""
    matches = filter(None, map(REVIEW_SCORE.fullmatch, texts))
    scores = [score for match in matches if (score := 100 * float(match[1]) / int(match[2] or 100)) <= 100]
    return max(1, round(median(scores))) if scores else None


def _parse_series_claims(entity: JsonObject) -> list[SeriesClaim]:
    """P155, "follows", is a qualifier of the series or a statement of its own."""
    stated_predecessor_id = next(iter(_get_references(entity, "P155")), None)
    series_claims = []
    for claim in _get_claims(entity, "P179")[:MAX_REFERENCES]:
        if series_id := _get_item_id(get_object(claim, "mainsnak")):
            qualifiers = get_object(claim, "qualifiers")
            texts = (str(_get_value(snak)) for snak in get_objects(qualifiers, "P1545"))
            ordinal = next((int(text) for text in texts if re.fullmatch("[0-9]{1,9}", text)), 0)
            predecessor_id = next(filter(None, map(_get_item_id, get_objects(qualifiers, "P155"))), None)
            valid_ordinal = ordinal if 0 < ordinal <= MAX_SERIES_POSITION else None
            series_claims.append(SeriesClaim(series_id, valid_ordinal, predecessor_id or stated_predecessor_id))
    return series_claims
