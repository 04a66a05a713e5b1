"""The rate limits' counters, which all web workers share.

Counting a read is a write. PostgreSQL locks only the counter's row, but SQLite has one write lock per file, so there
the counters have a file of their own and a read never waits for a writer of the main database.
"""

import sqlite3
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection

from recsite.core import sql

FILE_NAME = "counters.sqlite3"
MAX_KEY_LENGTH = 100

# The table of `models.Counter`.
SQLITE_SETUP_SCRIPT = """
    PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;
    CREATE TABLE IF NOT EXISTS accounts_counter (key TEXT PRIMARY KEY, count INTEGER, window_ends INTEGER)
"""
INCREMENT_STATEMENT = """
    INSERT INTO accounts_counter AS counter (key, count, window_ends) VALUES (%s, 1, %s)
    ON CONFLICT (key) DO UPDATE SET
        count = CASE WHEN counter.window_ends > %s THEN counter.count + 1 ELSE 1 END,
        window_ends = CASE WHEN counter.window_ends > %s THEN counter.window_ends ELSE excluded.window_ends END
    RETURNING count, window_ends
"""

_file_connection_lock = threading.Lock()


def increment_counter(limit_name: str, client: int | str, window_seconds: int) -> tuple[int, int]:
    """Count a request of `client`, a member's id or an IP address. Return the count and the window's remaining seconds.

    If the counter cannot be written, as on a full disk, the count is 0, so that read requests still succeed.
    """
    now = int(time.time())
    execute = _execute_in_file if connection.vendor == "sqlite" else sql.fetch_rows
    key = f"{limit_name} {client}"[:MAX_KEY_LENGTH]
    try:
        [(count, window_ends)] = execute(INCREMENT_STATEMENT, [key, now + window_seconds, now, now])
    except OperationalError, sqlite3.OperationalError:
        return 0, window_seconds
    return count, window_ends - now


def delete_expired_counters() -> None:
    _delete_counters("window_ends <= %s", int(time.time()))


def delete_member_counters(member_id: int) -> None:
    _delete_counters("key LIKE %s", f"% {member_id}")


def _delete_counters(condition: str, parameter: int | str) -> None:
    statement = f"DELETE FROM accounts_counter WHERE {condition} RETURNING key"
    sql.fetch_rows(statement, [parameter])  # on SQLite too: a restored backup can have rows there
    if connection.vendor == "sqlite":
        _execute_in_file(statement, [parameter])


def _execute_in_file(statement: str, parameters: Sequence[object], /) -> list[tuple[Any, ...]]:
    with _file_connection_lock:
        return _open_file(settings.DATA_DIR / FILE_NAME).execute(statement.replace("%s", "?"), parameters).fetchall()


@cache
def _open_file(path: Path) -> sqlite3.Connection:
    """One connection per process: its threads then queue on a lock instead of polling SQLite's."""
    file_connection = sqlite3.connect(path, autocommit=True, check_same_thread=False)
    file_connection.executescript(SQLITE_SETUP_SCRIPT)
    return file_connection
