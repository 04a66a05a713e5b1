"""Raw SQL helpers, for hot queries that the ORM takes longer to build than the database takes to run."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection


def fetch_rows(query: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)  # type: ignore[arg-type]
        rows: list[tuple[Any, ...]] = cursor.fetchall()
    return rows


def execute_many(statement: str, parameter_rows: Sequence[Sequence[object]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(statement, parameter_rows)  # type: ignore[arg-type]


def make_placeholders(values: Collection[object]) -> str:
    return ", ".join(["%s"] * len(values))


def build_concat_aggregate(expression: str, separator: str = " ") -> str:
    """Return SQL that joins the values of `expression` with `separator`, or is NULL for no rows."""
    function = "group_concat" if connection.vendor == "sqlite" else "string_agg"
    return f"{function}(CAST({expression} AS TEXT), '{separator}')"


def build_unix_time(date_column: str) -> str:
    """Return SQL for the Unix time of midnight UTC on the date in `date_column`."""
    if connection.vendor == "sqlite":
        return f"CAST((julianday({date_column}) - 2440587.5) * 86400 AS INTEGER)"
    return f"CAST(extract(epoch FROM {date_column}) AS BIGINT)"
