"""Back up a site while it runs."""

import base64
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection
from django.db.models import Model

from recsite.core.files import open_atomic_writer
from recsite.core.progress import Progress
from recsite.operations import schema
from recsite.operations.backup.archive import (
    BATCH_SIZE,
    FORMAT,
    MANIFEST_ENTRY_NAME,
    SITE_FILE_NAMES,
    Archive,
    TableInfo,
    get_table_entry_name,
)

# These describe running processes, so they are meaningless in a restored site.
EXCLUDED_TABLES = ("builds_run", "builds_heartbeat")


def write_backup(path: Path, progress: Progress) -> str:
    """Write an archive with mode 0600, verify it, then rename it to `path`. Return a summary."""
    _check_destination(path)
    with open_atomic_writer(path, mode=0o600) as file:
        _write_archive(file, progress)
        Archive(file, path).verify_tables(progress)
    # No row count: the run log shows this to staff, and the count would reveal private members' activity.
    return f"Backed up to {path}."


def _check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise CommandError(f"There is no directory {path.parent}.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_backup(path))):
        raise CommandError(f"{path} exists and is not a backup. Name another file.")


def _is_backup(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(Archive(file, path))
    except CommandError:
        return False


def _write_archive(file: BinaryIO, progress: Progress) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_file, _open_snapshot():
        # Historical models, because before an upgrade the database's schema is older than the code's.
        migrations = schema.get_applied_migrations()
        models = schema.get_historical_models(migrations, "The database")
        models = {name: model for name, model in sorted(models.items()) if name not in EXCLUDED_TABLES}
        advance = progress.start_step("Backing up", sum(model._base_manager.count() for model in models.values()))
        tables = [_write_table(zip_file, model, advance) for model in models.values()]
        for name in SITE_FILE_NAMES:
            if (path := Path(settings.DATA_DIR, name)).exists():
                zip_file.writestr(f"files/{name}", path.read_bytes())
        zip_file.writestr(
            MANIFEST_ENTRY_NAME, json.dumps({"format": FORMAT, "migrations": migrations, "tables": tables})
        )


@contextmanager
def _open_snapshot() -> Iterator[None]:
    """Read in one snapshot transaction. `atomic` would take SQLite's write lock, and block members' writes."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        connection.rollback()


def _write_table(zip_file: zipfile.ZipFile, model: type[Model], advance: Callable[[int], None]) -> TableInfo:
    name, fields = model._meta.db_table, model._meta.concrete_fields
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields)).iterator(BATCH_SIZE)
    row_count = 0
    with zip_file.open(get_table_entry_name(name), "w", force_zip64=True) as entry:
        for batch in batched(rows, BATCH_SIZE):
            entry.write(json.dumps(batch, separators=(",", ":"), default=_serialize_value).encode() + b"\n")
            row_count += len(batch)
            advance(len(batch))
    return TableInfo(name, [field.attname for field in fields], row_count)


def _serialize_value(value: object) -> str:
    """Return the text that the field's `to_python` parses."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
