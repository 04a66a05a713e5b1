"""The parsers' common output type, and the limit checks that they share."""

from collections.abc import Callable, Iterator
from datetime import datetime, time

from recsite.tabular.errors import LimitError
from recsite.tabular.limits import MAX_CELL_LENGTH, MAX_COLUMNS, MB
from recsite.tabular.source_file import SourceFile

# The line number and the cells.
type NumberedRow = tuple[int, list[str]]
# Each call returns a new iterator from the first row.
type RowFactory = Callable[[], Iterator[NumberedRow]]

MAX_HEADER_SEARCH_ROWS = 30


class TruncatedCells(list[str]):
    """The row in which a file ends early. `Table.validate_row` rejects it."""


def check_in_memory_size(file: SourceFile, size_bytes: int) -> None:
    if size_bytes > (limit := file.limits.max_in_memory_bytes):
        raise LimitError(f"{file.path} is over the limit of {limit // MB:,} MB for JSON and workbooks. Save it as CSV.")


def check_cell_count(file: SourceFile, cell_count: int) -> None:
    if cell_count > (limit := file.limits.max_in_memory_cell_count):
        raise LimitError(f"{file.path} has more than the limit of {limit:,} cells. Save it as CSV.")


def check_column_count(file: SourceFile, line: int, cell_count: int) -> None:
    if cell_count > MAX_COLUMNS:
        raise LimitError(f"{file.path}, line {line}: the row has more than the limit of {MAX_COLUMNS:,} cells.")


def check_cell_lengths(file: SourceFile, line: int, cells: list[str]) -> int:
    """Raise `LimitError` if a cell exceeds `MAX_CELL_LENGTH`. Return the total length of `cells`."""
    total_length = sum(map(len, cells))
    if total_length > MAX_CELL_LENGTH and max(map(len, cells)) > MAX_CELL_LENGTH:
        raise LimitError(
            f"{file.path}, line {line}: a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters."
        )
    return total_length


def format_cell(value: object) -> str:
    """Return a typed value as the text that a CSV file would hold."""
    if isinstance(value, (str, int)):  # Fast path for the common types: `match` is several times slower.
        return str(value).strip()
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case list():
            return "|".join(
                str(item.get("name", "") if isinstance(item, dict) else item or "") for item in value
            ).strip()
    return str(value).strip()
