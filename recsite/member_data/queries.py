"""Bulk writes of `ImportRow` in raw SQL. The ORM's bulk methods are too slow for a short transaction."""

import json
from collections.abc import Iterable, Sequence
from operator import attrgetter

from recsite.core import bulk, sql
from recsite.member_data.models import ImportRow

INSERT_COLUMNS = [field.attname for field in ImportRow._meta.fields if not field.primary_key]
UPDATE_COLUMNS = [
    "outcome",
    "film_id",
    "is_approximate",
    "is_manual_match",
    "candidate_ids",
    "excluded_film_ids",
    "previous_stars",
    "previous_timestamp",
    "viewing_id",
    "film_list_id",
    "list_item_id",
    "is_entry_creator",
    "filled_fields",
]
UPDATE_SQL = f"UPDATE histories_importrow SET {', '.join(f'{column} = %s' for column in UPDATE_COLUMNS)} WHERE id = %s"

_get_insert_values = attrgetter(*INSERT_COLUMNS)
_get_update_values = attrgetter(*UPDATE_COLUMNS, "id")


def get_mutable_state(row: ImportRow) -> tuple[object, ...]:
    """Return the `UPDATE_COLUMNS` and id of `row`: the parameters of `UPDATE_SQL`, and a hashable snapshot."""
    return tuple(_serialize_values(_get_update_values(row)))


def insert_rows(rows: Sequence[ImportRow]) -> None:
    values = _serialize_values(value for row in rows for value in _get_insert_values(row))
    bulk.insert_rows(ImportRow, INSERT_COLUMNS, values)


def update_rows(rows: Iterable[ImportRow]) -> None:
    sql.execute_many(UPDATE_SQL, list(map(get_mutable_state, rows)))


def _serialize_values(values: Iterable[object]) -> list[object]:
    return [json.dumps(value) if isinstance(value, (list, dict)) else value for value in values]
