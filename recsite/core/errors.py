"""Input errors, and one-line messages for any exception, for a terminal or the status page."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import CommandError
from django.db import Error as DatabaseError

INTERRUPTED_EXIT_CODE = 130
DATABASE_HINTS = {
    ("no such table", "no such column", 'relation "', "column "): "Run `recsite migrate`.",
    ("file is not a database", "database disk image"): "Move recsite.sqlite3* away, then run `recsite restore`.",
}


class InputError(CommandError):
    """An import cannot proceed, and has changed nothing. The message is written for whoever supplied the file."""


class RowError(ValueError):
    """One row is invalid. The other rows of its file are still imported."""


def format_error(error: BaseException) -> str:
    if isinstance(error, CommandError | ImproperlyConfigured):
        return str(error)
    first_line = str(error).strip().partition("\n")[0]
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    if isinstance(error, DatabaseError):
        hints = (hint for prefixes, hint in DATABASE_HINTS.items() if first_line.startswith(prefixes))
        return " ".join([f"Database error: {first_line.rstrip('.')}.", *hints])
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    return f"Unexpected {type(error).__name__}: {first_line}"


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Exit with `format_error`'s message on an exception, unless the command line has `--traceback`."""
    try:
        yield
    except KeyboardInterrupt as interruption:
        print(format_error(interruption), file=sys.stderr)
        sys.exit(INTERRUPTED_EXIT_CODE)
    except Exception as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(format_error(error))


def quote_cell(value: str) -> str:
    """Return `value` for an error message: at most 40 characters, with control characters escaped."""
    return repr(value if len(value) <= 40 else f"{value[:40]}…")
