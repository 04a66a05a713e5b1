"""The result of an import. A dry run produces the same report as a real run."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from recsite.tabular.values import clean_text, escape_formulas

MAX_STORED_REJECTED_ROWS = 50_000
MAX_ROW_TEXT_LENGTH = 500


class RejectedRow(NamedTuple):
    """The field names are the header of the CSV file that `write_rejected_rows` writes."""

    file: str
    line: int
    reason: str
    row: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}"


@dataclass
class FileReport:
    """The row counts of one file. Every rejected row is counted, but only `MAX_STORED_REJECTED_ROWS` are stored."""

    path: str
    format: str
    row_count: int = 0
    rejected_count: int = 0
    rejected_rows: list[RejectedRow] = field(default_factory=list)

    def reject_row(self, line: int, reason: str, cells: list[str]) -> None:
        self.rejected_count += 1
        if len(self.rejected_rows) < MAX_STORED_REJECTED_ROWS:
            self.rejected_rows.append(
                RejectedRow(self.path, line, reason, clean_text(" | ".join(cells)[:MAX_ROW_TEXT_LENGTH]))
            )


@dataclass
class ImportReport:
    files: list[FileReport] = field(default_factory=list)
    films_added: int = 0
    films_updated: int = 0
    films_unchanged: int = 0
    films_merged: int = 0
    possible_duplicates: int = 0
    dataset_summaries: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def rejected_count(self) -> int:
        return sum(file.rejected_count for file in self.files)

    @property
    def rejected_rows(self) -> list[RejectedRow]:
        return [row for file in self.files for row in sorted(file.rejected_rows)]

    def format_film_counts(self) -> str:
        return f"Films: {self.films_added:,} new, {self.films_updated:,} updated, {self.films_unchanged:,} unchanged."

    def format_lines(self) -> list[str]:
        lines = [
            f"{file.path}: {file.format}. "
            f"Rows: {file.row_count - file.rejected_count:,} used, {file.rejected_count:,} refused."
            for file in self.files
        ]
        lines.append(self.format_film_counts())
        if self.films_merged:
            lines.append(f"Films merged, because a row's ids show them to be one: {self.films_merged:,}.")
        if self.possible_duplicates:
            lines.append(f"Possible duplicates, to review in the admin: {self.possible_duplicates:,}.")
        return lines + self.dataset_summaries + self.notes


def write_rejected_rows(rejected_rows: Iterable[Sequence[object]], file: IO[str]) -> None:
    """Write `rejected_rows` as CSV, with formulas escaped."""
    writer = csv.writer(file)
    writer.writerow(RejectedRow._fields)
    writer.writerows(map(escape_formulas, rejected_rows))
