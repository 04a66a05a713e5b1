"""The backup archive's format, and its reader.

manifest.json        the format, the applied migrations, and each table's columns and row count
tables/NAME.jsonl    on each line, a JSON list of up to `BATCH_SIZE` rows, so that memory use is bounded
files/NAME           the secret key and the settings file
"""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from django.core.management.base import CommandError

from recsite.config import ENV_FILE_NAME, SECRET_KEY_FILE_NAME
from recsite.core.progress import Progress
from recsite.tabular.source_file import ARCHIVE_ERRORS as ARCHIVE_ERRORS

FORMAT = "recsite backup 1"
MANIFEST_ENTRY_NAME = "manifest.json"
SITE_FILE_NAMES = (SECRET_KEY_FILE_NAME, ENV_FILE_NAME)
BATCH_SIZE = 10_000
CORRUPTION_ERRORS = (*ARCHIVE_ERRORS, KeyError, ValueError, TypeError)


class TableInfo(NamedTuple):
    name: str
    columns: list[str]
    row_count: int


def get_table_entry_name(table_name: str) -> str:
    return f"tables/{table_name}.jsonl"


class Archive:
    """A backup, open for reading. `path` is used only in error messages."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self.path = path
        try:
            self._zip_file = zipfile.ZipFile(file)
            manifest = json.loads(self._zip_file.read(MANIFEST_ENTRY_NAME))
            if manifest["format"] != FORMAT:
                raise CommandError(f"{path} is in a format that this version of recsite does not support.")
            self.migrations = [(app_label, name) for app_label, name in manifest["migrations"]]
            self.tables = [TableInfo(*table) for table in manifest["tables"]]
            entry_names = self._zip_file.namelist()
            self.site_files = {
                name: self._zip_file.read(f"files/{name}") for name in SITE_FILE_NAMES if f"files/{name}" in entry_names
            }
        except CORRUPTION_ERRORS as error:
            raise CommandError(f"{path} is not a recsite backup, or it is damaged or truncated.") from error

    @property
    def row_count(self) -> int:
        return sum(table.row_count for table in self.tables)

    def read_batches(self, table: TableInfo) -> Iterator[list[list[Any]]]:
        """Yield the rows of `table` in batches. Reading to the end verifies their CRC and their count."""
        row_count = 0
        try:
            with self._zip_file.open(get_table_entry_name(table.name)) as lines:
                for batch in map(json.loads, lines):
                    row_count += len(batch)
                    yield batch
            if row_count != table.row_count:
                raise ValueError(f"read {row_count} rows, expected {table.row_count}")
        except CORRUPTION_ERRORS as error:
            raise CommandError(f"{self.path} is damaged, in the table {table.name}.") from error

    def verify_tables(self, progress: Progress) -> None:
        """Read every row, and raise `CommandError` if a table is damaged."""
        advance = progress.start_step("Verifying", self.row_count)
        for table in self.tables:
            for batch in self.read_batches(table):
                advance(len(batch))
