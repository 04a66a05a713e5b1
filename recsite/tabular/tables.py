"""Header detection, and access to a table's columns by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, dropwhile, islice
from typing import NamedTuple

from recsite.core.errors import InputError, RowError
from recsite.tabular.errors import LimitError
from recsite.tabular.parsers.delimited import DELIMITERS, read_quoted_rows, read_unquoted_rows
from recsite.tabular.parsers.json import is_json, read_json_rows
from recsite.tabular.parsers.rows import MAX_HEADER_SEARCH_ROWS, NumberedRow, RowFactory, TruncatedCells
from recsite.tabular.parsers.xlsx import read_sheets
from recsite.tabular.source_file import SourceFile
from recsite.tabular.sources import ZIP_MAGIC
from recsite.tabular.values import clean_text, repair_text

# Maps a canonical column name to its header names, in priority order. Matching ignores case, spaces and punctuation.
type ColumnAliases = Mapping[str, Sequence[str]]

MAX_COLUMN_NAME_LENGTH = 200
# Larger chunks are slower: they exceed the CPU cache.
CHUNK_ROW_COUNT = 500


class Row(NamedTuple):
    """One data row. `get` returns the cleaned cell, or an empty string if the row has no such column."""

    line: int
    cells: list[str]
    columns: Mapping[str, int]

    def get(self, column: str) -> str:
        index = self.columns.get(column, len(self.cells))
        return clean_text(self.cells[index]) if index < len(self.cells) else ""

    def get_multiline(self, column: str) -> str:
        """Like `get`, but keep the cell's line breaks and spacing."""
        index = self.columns.get(column, len(self.cells))
        return repair_text(self.cells[index]) if index < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """A re-iterable table. `columns` maps canonical names to cell indices; `header_line` is 0 without a header row."""

    file: SourceFile
    row_factory: RowFactory
    header: list[str]
    columns: dict[str, int]
    header_line: int = 0
    # Empty unless the table is one of several sheets of a workbook.
    sheet_name: str = ""

    @property
    def name(self) -> str:
        return f"{self.file.path}, sheet {self.sheet_name}" if self.sheet_name else str(self.file.path)

    def has_columns(self, *columns: str) -> bool:
        return all(column in self.columns for column in columns)

    def require_any_column(self, *columns: str) -> None:
        """Raise `InputError` unless the table has at least one of `columns`."""
        if self.columns.keys().isdisjoint(columns):
            header_text = ", ".join(filter(None, map(clean_text, self.header)))[:200]
            raise InputError(f"{self.name} has no {' or '.join(columns)} column. Its columns are: {header_text}.")

    def remap_columns(self, column_aliases: ColumnAliases) -> Table:
        """Return a copy whose `columns` are resolved with `column_aliases`."""
        return replace(self, columns=map_columns(self.header, column_aliases))

    def iter_chunks(self) -> Iterator[Sequence[NumberedRow]]:
        """Yield the raw rows after the header, including empty ones, in chunks of `CHUNK_ROW_COUNT`."""
        rows, row_count = self._read_body(), 0
        for chunk in batched(rows, CHUNK_ROW_COUNT):
            self._check_row_count(row_count := row_count + len(chunk))
            yield chunk

    def _read_body(self) -> Iterator[NumberedRow]:
        return dropwhile(lambda row: row[0] <= self.header_line, self.row_factory())

    def _check_row_count(self, row_count: int) -> None:
        if row_count > (limit := self.file.limits.max_row_count):
            raise LimitError(f"{self.file.path} has more than the limit of {limit:,} rows.")

    def is_skippable_row(self, cells: list[str]) -> bool:
        """Return True for an empty row, a Markdown code fence, or a header repeated by concatenating files."""
        is_header = (
            len(cells) == len(self.header)
            and cells[1:] == self.header[1:]
            and clean_text(cells[0]) == clean_text(self.header[0])
        )
        return is_header or "".join(cells).strip() in ("", "```")

    def iter_rows(self) -> Iterator[Row]:
        for row_count, (line, cells) in enumerate(self._read_body(), 1):
            self._check_row_count(row_count)
            if not self.is_skippable_row(cells):
                yield Row(line, cells, self.columns)

    def iter_column(self, name: str) -> Iterator[str]:
        return (row.get(name) for row in self.iter_rows())

    def validate_row(self, cells: list[str]) -> None:
        """Raise `RowError` if `cells` has more values than the header, an unclosed quotation mark, or no end."""
        if isinstance(cells, TruncatedCells):
            raise RowError("the file ends in the middle of this row, so it may have been cut off")
        if "".join(cells[len(self.header) :]).strip():
            raise RowError(f"it has {len(cells)} cells, not {len(self.header)}: a cell with a separator needs quotes")
        if cells and cells[-1].endswith("\n"):
            raise RowError("a quotation mark never closes")


def find_table(file: SourceFile, column_aliases: ColumnAliases) -> Table | None:
    """Try each delimiter or sheet and each header row. Return the table that matches the most columns, if any."""
    tables = [table for table in find_sheet_tables(file, column_aliases) if table.columns]
    return max(tables, key=lambda table: len(table.columns), default=None)


def find_sheet_tables(file: SourceFile, column_aliases: ColumnAliases) -> list[Table]:
    """Like `find_table`, but return the best table of each sheet of a workbook.

    If no header matches but the rows have a regular width, the first is the header, and `columns` is empty.
    """
    tables: defaultdict[str, list[Table]] = defaultdict(list)
    limit_error = None
    for sheet_name, row_factory in _iter_row_factories(file):
        try:
            for line, cells in islice(row_factory(), MAX_HEADER_SEARCH_ROWS):
                columns = map_columns(cells, column_aliases)
                tables[sheet_name].append(Table(file, row_factory, cells, columns, line, sheet_name))
        except LimitError as error:
            limit_error = error
        except InputError:  # With the wrong delimiter, quotation marks may be unbalanced.
            continue
    best_tables = list(filter(None, map(_select_table, tables.values())))
    if limit_error and not any(table.columns for table in best_tables):
        raise limit_error
    return best_tables


def _select_table(candidates: list[Table]) -> Table | None:
    """Return the first candidate that matches the most columns, or else the first of the most common width."""
    if (table := max(candidates, key=lambda table: len(table.columns))).columns:
        return table
    shapes = [(table.row_factory, len(table.header)) for table in candidates]
    regular_tables = [
        table
        for table, shape in zip(candidates, shapes, strict=True)
        if sum(map(bool, table.header)) > 1 and shapes.count(shape) > 1
    ]
    return max(regular_tables, key=lambda table: shapes.count((table.row_factory, len(table.header))), default=None)


def build_headerless_table(file: SourceFile, delimiter: str, column_names: Sequence[str]) -> Table:
    """Return a table for a fixed format that has neither a header nor quoting."""
    columns = {name: index for index, name in enumerate(column_names)}
    return Table(file, partial(read_unquoted_rows, file, delimiter), list(column_names), columns)


def _iter_row_factories(file: SourceFile) -> Iterator[tuple[str, RowFactory]]:
    """Yield the candidate parses of `file`, each with its `sheet_name`: one per sheet or delimiter, or one for JSON."""
    if file.read(4) in ZIP_MAGIC:
        sheets = list(read_sheets(file))
        yield from ((clean_text(name)[:50] if len(sheets) > 1 else "", rows) for name, rows in sheets)
    elif is_json(file):
        yield "", list(read_json_rows(file)).__iter__
    elif file.encoding:
        yield from (("", partial(read_quoted_rows, file, delimiter)) for delimiter in DELIMITERS)


def map_columns(header: Sequence[str], column_aliases: ColumnAliases) -> dict[str, int]:
    """Map canonical names to indices in `header`. The first alias, and the first of duplicate names, wins."""
    index_by_name = {
        normalize_column_name(cell): index
        for index, cell in reversed(list(enumerate(header)))
        if 0 < len(cell) <= MAX_COLUMN_NAME_LENGTH
    }
    return {
        column: index_by_name[name]
        for column, aliases in column_aliases.items()
        for name in map(normalize_column_name, reversed(aliases))
        if name in index_by_name
    }


def normalize_column_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
