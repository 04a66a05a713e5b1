"""Bulk writes that do not starve concurrent writers."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import batched, groupby

from django.db import connection, transaction
from django.db.models import Model

from recsite.core import sql

ROWS_PER_STATEMENT = 200
# SQLite's busy handler retries after about a third of the time already waited, and at least every 0.1 s.
PAUSE_FRACTION, MAX_PAUSE_SECONDS = 1 / 3, 0.11

_is_throttling = ContextVar("is_throttling", default=True)


@contextmanager
def suspend_throttling() -> Iterator[None]:
    """Disable the pauses of `WriteThrottle`, in a block during which nothing else is expected to write."""
    with _is_throttling.set(False):
        yield


class WriteThrottle:
    """Opens successive transactions, pausing between them on SQLite so that waiting writers acquire the lock."""

    def __init__(self) -> None:
        self._next_start = 0.0

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        time.sleep(max(0, self._next_start - time.monotonic()))
        start = time.monotonic()
        with transaction.atomic():
            yield
        if connection.vendor == "sqlite" and _is_throttling.get():
            end = time.monotonic()
            self._next_start = end + min((end - start) * PAUSE_FRACTION, MAX_PAUSE_SECONDS)


def insert_rows(model: type[Model], columns: Sequence[str], values: Sequence[object]) -> None:
    """Insert `values`, flattened row by row, with COPY on PostgreSQL and multi-row INSERTs on SQLite."""
    if connection.vendor == "postgresql":
        statement = f"COPY {_format_target(model, columns)} FROM STDIN"
        with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
            for row in batched(values, len(columns)):
                copy.write_row(row)
    else:
        for value_count, groups in groupby(batched(values, ROWS_PER_STATEMENT * len(columns)), len):
            sql.execute_many(_build_insert(model, columns, value_count), list(groups))


def insert_rows_returning_ids(model: type[Model], columns: Sequence[str], values: Sequence[object]) -> list[int]:
    """Insert `values`, flattened row by row, and return the new ids in row order."""
    ids: list[int] = []
    for group in batched(values, ROWS_PER_STATEMENT * len(columns)):
        ids += sorted(
            pk for (pk,) in sql.fetch_rows(f"{_build_insert(model, columns, len(group))} RETURNING id", group)
        )
    return ids


def _format_target(model: type[Model], columns: Sequence[str]) -> str:
    return f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"


def _build_insert(model: type[Model], columns: Sequence[str], value_count: int) -> str:
    row = f"({sql.make_placeholders(columns)})"
    return f"INSERT INTO {_format_target(model, columns)} VALUES {', '.join([row] * (value_count // len(columns)))}"
