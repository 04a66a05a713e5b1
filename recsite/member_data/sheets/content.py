"""The part of a custom sheet that is kept during its preview: the columns that could have a role, and no prose."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import PurePosixPath

from recsite.catalog.titles import MAX_TITLE_LENGTH
from recsite.core.errors import RowError
from recsite.member_data.sheets.columns import find_named_columns
from recsite.tabular.limits import Budget, Limits, Quantity
from recsite.tabular.parsers.rows import MAX_HEADER_SEARCH_ROWS, NumberedRow
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import Table, normalize_column_name
from recsite.tabular.values import UNPRINTABLE_PATTERN, clean_text

MAX_KEPT_COLUMNS = 40
MAX_NAME_LENGTH = 60
# Long enough that a truncated title is still rejected as too long.
MAX_KEPT_CELL_LENGTH = 2 * MAX_TITLE_LENGTH
# These two bound the columns whose names suggest no role.
MAX_UNNAMED_CHARACTERS = 2_000_000
MAX_MEAN_CELL_LENGTH = 80
PRIVATE_NAME_PATTERN = re.compile("mail|address|phone|password|review|notes|comment|memo|thought|^user(name|id)?$")
EMAIL_PATTERN = re.compile(r"\w@[\w-]+\.\w")
NUMBER_PATTERN = re.compile(r"\d[-\d.,/]*")


@dataclass(frozen=True)
class SheetContent:
    """Every field is JSON. `columns` has the cells of each of `names`; it, `lines` and `errors` are indexed by row."""

    file_name: str
    sheet_name: str
    names: list[str]
    columns: list[list[str]]
    lines: list[int]
    # Why the row is malformed, or an empty string.
    errors: list[str]
    dropped_names: list[str]

    @property
    def cells_by_name(self) -> dict[str, list[str]]:
        return dict(zip(self.names, self.columns, strict=True))

    def build_table(self, names_by_column: Mapping[str, str]) -> Table:
        """Return a table in which each canonical column of `names_by_column` reads the column of that name."""
        file = SourceFile(PurePosixPath(self.file_name), 0, io.BytesIO, Budget(Limits()))
        indices = {column: self.names.index(name) for column, name in names_by_column.items()}
        return _StoredTable(file, self._iter_rows, self.names, indices, sheet_name=self.sheet_name)

    def _iter_rows(self) -> Iterator[NumberedRow]:
        return zip(self.lines, map(list, zip(*self.columns, self.errors, strict=True)), strict=True)


class _StoredTable(Table):
    """A table whose rows were checked by `extract_content`. The last cell of a row is its error."""

    def is_skippable_row(self, cells: list[str]) -> bool:
        return False

    def validate_row(self, cells: list[str]) -> None:
        if cells[-1]:
            raise RowError(cells[-1])


def extract_content(table: Table) -> SheetContent:
    table, all_names = _resolve_header(table)
    named_columns = find_named_columns(all_names)
    names = [name for name in all_names if name in named_columns or not _is_private_name(name)]
    names = sorted(names, key=lambda name: name not in named_columns)[:MAX_KEPT_COLUMNS]
    cells_by_index: dict[int, list[str]] = {all_names.index(name): [] for name in names}
    lines, errors = [], []
    for row in table.iter_rows():
        lines.append(row.line)
        errors.append(_find_error(table, row.cells))
        for index, cells in cells_by_index.items():
            cells.append(row.cells[index][:MAX_KEPT_CELL_LENGTH] if index < len(row.cells) else "")
    columns = _prune_columns({all_names[index]: cells for index, cells in cells_by_index.items()}, named_columns)
    table.file.record_usage(
        Quantity.CHARACTERS, sum(sum(map(len, columns[name])) for name in named_columns & {*columns})
    )
    kept_names = [name for name in all_names if name in columns]
    return SheetContent(
        str(table.file.path),
        table.sheet_name,
        kept_names,
        [_remove_unprintable(columns[name]) for name in kept_names],
        lines,
        errors,
        [name for name, cell in zip(all_names, table.header, strict=True) if cell.strip() and name not in columns][:50],
    )


def _resolve_header(table: Table) -> tuple[Table, list[str]]:
    """Return `table` with its true header, and a distinct name for each column."""
    # A row with a number is data, even if one cell, such as `Movie`, equals the name of a column.
    if len(table.columns) < 2 and _has_number(table.header):
        rows = islice(table.row_factory(), MAX_HEADER_SEARCH_ROWS)
        line, header = next(row for row in rows if sum(map(bool, row[1])) > 1)
        if _has_number(header):
            line, header = line - 1, [""] * max(len(header), len(table.header))
        table = replace(table, header=header, header_line=line)
    names: dict[str, None] = {}
    for number, cell in enumerate(table.header, 1):
        name = clean_text(cell[: 4 * MAX_NAME_LENGTH])[:MAX_NAME_LENGTH] or f"Column {number}"
        suffixes = (f" (column {later_number})" for later_number in count(number))
        while name in names:
            name += next(suffixes)
        names[name] = None
    return table, list(names)


def _has_number(cells: list[str]) -> bool:
    return any(map(NUMBER_PATTERN.fullmatch, cells))


def _is_private_name(name: str) -> bool:
    return PRIVATE_NAME_PATTERN.search(normalize_column_name(name)) is not None


def _find_error(table: Table, cells: list[str]) -> str:
    try:
        table.validate_row(cells)
    except RowError as error:
        return str(error)
    return ""


def _prune_columns(columns: Mapping[str, list[str]], named_columns: set[str]) -> dict[str, list[str]]:
    """Of the columns outside `named_columns`, drop those that are empty, prose or email addresses, or too large."""
    kept_columns, remaining_length = {}, MAX_UNNAMED_CHARACTERS
    for name, cells in columns.items():
        if name not in named_columns:
            length = sum(map(len, cells))
            max_length = min(remaining_length, MAX_MEAN_CELL_LENGTH * sum(map(bool, cells)))
            if not 0 < length <= max_length or EMAIL_PATTERN.search("\n".join(cells)):
                continue
            remaining_length -= length
        kept_columns[name] = cells
    return kept_columns


def _remove_unprintable(cells: list[str]) -> list[str]:
    """PostgreSQL's JSON accepts neither NUL nor an unpaired surrogate."""
    return [cell if cell.isprintable() else UNPRINTABLE_PATTERN.sub("", cell) for cell in cells]
