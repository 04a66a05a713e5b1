"""Bulk reads and writes of `FilmState`. The writes use raw SQL, because building model instances is too slow."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Model

from recsite.catalog.attributes import (
    ATTRIBUTE_FIELDS,
    ATTRIBUTES,
    COLUMN_ATTRIBUTES,
    RELATED_ATTRIBUTES,
    Attribute,
    RelatedTable,
    UpdatePolicy,
)
from recsite.catalog.cells import make_name_key
from recsite.catalog.film_state import FilmState
from recsite.catalog.matching import IndexedFilm
from recsite.catalog.models import TITLE_KEY_FIELDS, Credit, Film, Genre, SourceId, Title, make_stored_keys
from recsite.core import bulk, sql

STATE_FIELDS = ("status", *ATTRIBUTE_FIELDS)
JSON_LIST_FIELDS = [attribute.name for attribute in COLUMN_ATTRIBUTES if attribute.is_list]
EMPTY_LISTS: dict[str, tuple[str, ...]] = {attribute.name: () for attribute in ATTRIBUTES if attribute.is_list}


class FilmChange(NamedTuple):
    film: IndexedFilm
    old: FilmState
    new: FilmState


def build_default_state() -> FilmState:
    film = Film()
    return FilmState({name: getattr(film, name) for name in STATE_FIELDS} | EMPTY_LISTS)


def load_film_states(film_ids: Sequence[int]) -> dict[int, FilmState]:
    states = {}
    rows: Any = Film.objects.filter(pk__in=film_ids).values("id", "provenance", *STATE_FIELDS)
    for row in rows:
        film_id, provenance = row.pop("id"), row.pop("provenance")
        json_lists = {name: tuple(row[name]) for name in JSON_LIST_FIELDS}
        states[film_id] = FilmState(EMPTY_LISTS | row | json_lists, provenance)
    for attribute, table in RELATED_ATTRIBUTES:
        items_by_film = defaultdict[int, list[str]](list)
        for film_id, item in table.get_queryset().filter(film__in=film_ids).values_list("film", table.value_field):
            items_by_film[film_id].append(item)
        is_unordered = attribute.policy is UpdatePolicy.GENRE_PRIORITY
        for film_id, items in items_by_film.items():
            states[film_id].values[attribute.name] = tuple(sorted(items) if is_unordered else items)
    for film_id, kind, value in SourceId.objects.filter(film__in=film_ids).values_list("film", "kind", "value"):
        states[film_id].source_ids |= {(kind, value)}
    return states


def write_changes(changes: Sequence[FilmChange]) -> None:
    """Write `changes`, and set `film.pk` of each inserted film. The caller opens the transaction."""
    _write_film_rows(changes)
    for attribute, table in RELATED_ATTRIBUTES:
        _write_related_rows(attribute, table, changes)
    source_ids = [(film.pk, *pair) for film, old, new in changes for pair in new.source_ids - old.source_ids]
    _insert_rows(SourceId, ["kind", "value"], source_ids)


def _write_film_rows(changes: Sequence[FilmChange]) -> None:
    columns, default_film = [*STATE_FIELDS, "provenance"], Film()
    defaults = {
        str(field.column): field.get_db_prep_save(field.pre_save(default_film, add=True), connection)
        for field in Film._meta.concrete_fields
        if field.name not in ("id", *columns)
    }
    rows = {film: _serialize_state(new) for film, _, new in changes}
    assignments = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in (*columns, "updated_at"))
    updates = [[*row, defaults["updated_at"], film.pk] for film, row in rows.items() if film.pk]
    sql.execute_many(f"UPDATE catalog_film SET {assignments} WHERE id = %s", updates)
    new_films = [film for film in rows if not film.pk]
    values = [value for film in new_films for value in (*rows[film], *defaults.values())]
    for film, pk in zip(new_films, bulk.insert_rows_returning_ids(Film, [*columns, *defaults], values), strict=True):
        film.pk = pk


def _serialize_state(state: FilmState) -> list[object]:
    """Return the SQL parameters for `STATE_FIELDS` and `provenance`."""
    values = state.values | {name: json.dumps(state.values[name]) for name in JSON_LIST_FIELDS}
    return [*map(values.get, STATE_FIELDS), json.dumps(state.provenance)]


def _write_related_rows(attribute: Attribute, table: RelatedTable, changes: Sequence[FilmChange]) -> None:
    name = attribute.name
    if attribute.policy is UpdatePolicy.UNION:
        items = [(film.pk, item) for film, old, new in changes for item in new.values[name][len(old.values[name]) :]]
    else:
        replacements = {film.pk: new.values[name] for film, old, new in changes if old.values[name] != new.values[name]}
        table.get_queryset().filter(film__in=list(replacements)).delete()
        items = [(film_id, item) for film_id, new_items in replacements.items() for item in new_items]

    if table.model is Title:
        titles = [(film_id, text, *make_stored_keys(text)) for film_id, text in items]
        _insert_rows(Title, ["text", *TITLE_KEY_FIELDS], titles)
    elif table.model is Credit:
        credits = [(film_id, name, make_name_key(name), table.filters["role"]) for film_id, name in items]
        _insert_rows(Credit, ["name", "key", "role"], credits)
    elif attribute.policy is UpdatePolicy.GENRE_PRIORITY:
        genre_ids = dict(Genre.objects.values_list("name", "id"))
        _insert_rows(table.model, ["genre_id"], [(film_id, genre_ids[genre]) for film_id, genre in items])
    else:
        constants = tuple(table.filters.values())
        _insert_rows(table.model, [table.value_field, *table.filters], [item + constants for item in items])


def _insert_rows(model: type[Model], columns: list[str], rows: Sequence[tuple[object, ...]]) -> None:
    """Each of `rows` is a film id, then the values of `columns`."""
    bulk.insert_rows(model, ["film_id", *columns], [value for row in rows for value in row])
