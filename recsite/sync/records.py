"""Builds the catalog's records from Wikidata's entities."""

import re
from collections.abc import Mapping
from typing import Any

from recsite.catalog.attributes import MAX_SITELINK_COUNT
from recsite.catalog.cells import MAX_NAME_LENGTH, normalize_names
from recsite.catalog.countries import normalize_country, normalize_language
from recsite.catalog.genres import split_genres_and_keywords
from recsite.catalog.models import Film
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord
from recsite.sync.entities import FilmEntity
from recsite.sync.models import SyncItem

WIKIDATA_SOURCE = "Wikidata"
# Wikidata gives a subgenre without its genre.
IMPLIED_GENRES = {
    "Action": re.compile(r"\b(superhero|martial arts|kung fu|wuxia)\b"),
    "Adventure": re.compile(r"\b(swashbuckler|pirate|treasure hunt)\b"),
    "Comedy": re.compile(r"\b(parody|slapstick|mockumentary|satirical|farce|tragicomedy)\b"),
    "Crime": re.compile(r"\b(heist|gangster|yakuza|mafia|police procedural)\b"),
    "Drama": re.compile(r"\b(melodrama|docudrama|tragicomedy|tragedy)\b"),
    "Horror": re.compile(r"\b(slasher|zombie|splatter|giallo)\b"),
    "Mystery": re.compile(r"\b(detective|whodunit)\b"),
    "Sci-Fi": re.compile(r"\b(space opera|cyberpunk|dystopian|alien invasion|kaiju)\b"),
    "Thriller": re.compile(r"\bsuspense\b"),
}
# The language of a silent film, and the like.
NON_LANGUAGES = {"no linguistic content", "multiple languages", "silent film"}


def build_update_record(item: SyncItem, source: str = WIKIDATA_SOURCE, **fields: Any) -> FilmRecord:
    """Return a record for the film of `item`. Without a title it cannot create one."""
    return FilmRecord({"wikidata": item.wikidata_id}, priority=SourcePriority.SYNC, source=source, **fields)


def build_entity_record(item: SyncItem, entity: FilmEntity, labels: Mapping[int, str]) -> FilmRecord:
    def get_names(item_ids: list[int]) -> tuple[str, ...]:
        return normalize_names(labels.get(item_id, "") for item_id in item_ids)

    genres, keywords = _map_genres([*get_names(entity.genre_ids), *entity.class_labels])
    languages = (name for name in get_names(entity.language_ids) if name not in NON_LANGUAGES)
    record = build_update_record(
        item,
        title=entity.title,
        year=entity.year,
        alternate_titles=entity.other_titles,
        genres=genres,
        genres_from=Film.GenresFrom.SYNC,
        keywords=normalize_names([*keywords, *get_names(entity.subject_ids)]),
        directors=get_names(entity.director_ids),
        attributes={
            "cast": get_names(entity.cast_ids),
            "countries": normalize_names(map(normalize_country, get_names(entity.country_ids))),
            "languages": normalize_names(map(normalize_language, languages)),
            "runtime": entity.runtime,
            "review_score": entity.review_score,
            "sitelink_count": min(item.sitelink_count, MAX_SITELINK_COUNT),
            "letterboxd_slug": entity.letterboxd_slug,
            "wikipedia_title": entity.article_title if len(entity.article_title) <= MAX_NAME_LENGTH else "",
        },
    )
    external_ids: dict[str, int | str | None] = {"imdb": entity.imdb_id, "tmdb": entity.tmdb_id}
    record.ids |= {kind: value for kind, value in external_ids.items() if value}
    return record


def _map_genres(labels: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return `(genres, keywords)`. "heist film" is the genre Crime and the keyword "heist"."""
    genres, keywords = split_genres_and_keywords(label.removesuffix(" film") for label in labels)
    implied_genres = {genre for genre, pattern in IMPLIED_GENRES.items() if any(map(pattern.search, keywords))}
    return tuple(sorted({*genres, *implied_genres})), keywords
