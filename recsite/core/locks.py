"""Named locks that are released when their process dies: advisory locks on PostgreSQL, file locks on SQLite."""

import fcntl
import hashlib
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection, connections

POLL_SECONDS = 0.1
# Long enough to outlast `is_lock_held`, which acquires a free lock for an instant.
SHORT_TIMEOUT_SECONDS = 0.5

type TryAcquire = Callable[[], bool]
type Backend = Callable[[str, bool], AbstractContextManager[TryAcquire]]


class LockTimeoutError(Exception):
    """Another holder kept the lock for the whole timeout."""


@contextmanager
def acquire_lock(
    name: str, timeout_seconds: float = math.inf, *, shared: bool = False, backend: Backend | None = None
) -> Iterator[TryAcquire]:
    """Acquire the lock `name`, or raise `LockTimeoutError` after `timeout_seconds`.

    Yields a callable that reports whether the lock is still held. Holders with `shared=True` exclude only an
    exclusive holder.
    """
    deadline = time.monotonic() + timeout_seconds
    with (backend or get_default_backend())(name, shared) as try_acquire:
        while not try_acquire():
            if time.monotonic() >= deadline:
                raise LockTimeoutError(f"Lock {name!r} was not acquired within {timeout_seconds} s.")
            time.sleep(POLL_SECONDS)
        yield try_acquire


def get_default_backend() -> Backend:
    return _open_advisory_lock if connection.vendor == "postgresql" else open_file_lock


def is_lock_held(name: str) -> bool:
    try:
        with acquire_lock(name, timeout_seconds=0):
            return False
    except LockTimeoutError:
        return True


def delete_lock_file(name: str) -> None:
    """Delete the file of a lock whose `name` will never be used again."""
    _get_lock_path(name).unlink(missing_ok=True)


def _get_lock_path(name: str) -> Path:
    return Path(settings.DATA_DIR, "locks", name)


@contextmanager
def open_file_lock(name: str, shared: bool) -> Iterator[TryAcquire]:
    _get_lock_path(name).parent.mkdir(parents=True, exist_ok=True)
    with _get_lock_path(name).open("a+b") as file:

        def try_acquire() -> bool:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

        yield try_acquire


@contextmanager
def _open_advisory_lock(name: str, shared: bool) -> Iterator[TryAcquire]:
    """Use a dedicated, idle connection, so that the server releases the lock as soon as the process dies."""
    key = int.from_bytes(hashlib.sha256(f"recsite {name}".encode()).digest()[:8], signed=True)
    function = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
    with closing(connections.create_connection("default")) as lock_connection, lock_connection.cursor() as cursor:

        def try_acquire() -> bool:
            cursor.execute(f"SELECT {function}(%s)", [key])
            return bool(cursor.fetchone()[0])

        try:
            yield try_acquire
        finally:
            # Closing alone frees the lock too, but only a moment after this returns.
            if lock_connection.is_usable():
                cursor.execute("SELECT pg_advisory_unlock_all()")
