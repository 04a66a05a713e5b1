"""Parser for delimited text, such as CSV and TSV."""

import csv
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, tee

from recsite.core.errors import InputError
from recsite.tabular.limits import MAX_COLUMNS
from recsite.tabular.parsers.rows import NumberedRow, TruncatedCells, check_column_count
from recsite.tabular.source_file import SourceFile

DELIMITERS = ",;\t|"


def read_unquoted_rows(file: SourceFile, delimiter: str) -> Iterator[NumberedRow]:
    for line_number, line in enumerate(file.iter_lines(), 1):
        yield line_number, line.rstrip("\n").split(delimiter)


def read_quoted_rows(file: SourceFile, delimiter: str) -> Iterator[NumberedRow]:
    make_reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    lines, raw_lines = tee(file.iter_lines())
    reader, line = make_reader(lines), 1
    previous_cells: list[str] = []
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:  # Avoids a call for each of up to 200 million rows.
                check_column_count(file, line, len(cells))
            if reader.line_num == line:
                if (raw_line := next(raw_lines))[-1] != "\n" and _is_truncated(
                    raw_line, cells, previous_cells, make_reader
                ):
                    cells = TruncatedCells(cells)
                yield line, (previous_cells := cells)
            else:
                yield from enumerate(
                    _parse_multiline_record(list(islice(raw_lines, reader.line_num - line + 1)), make_reader), line
                )
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file.path}, line {line}: a cell is too long, or its quotation mark never closes."
        ) from error


def _is_truncated(
    last_line: str, cells: list[str], previous_cells: list[str], make_reader: Callable[..., Iterator[list[str]]]
) -> bool:
    """Return whether a file's unterminated `last_line` ends inside quotes, or has fewer cells than the row before."""
    ends_inside_quotes = next(make_reader([f"{last_line}\n"]))[-1].endswith("\n")
    return ends_inside_quotes or (len(cells) < len(previous_cells) and last_line.strip() not in ("", "```"))


def _parse_multiline_record(lines: list[str], make_reader: Callable[..., Iterator[list[str]]]) -> list[list[str]]:
    """Parse `lines`, which a quoted cell spans, as a single row.

    If strict parsing fails, a quotation mark is unclosed, and each line is parsed as its own row. Only the row with
    that mark has a cell that ends in a newline, which is how `Table` detects it.
    """
    try:
        return [[cell.rstrip() for cell in next(make_reader(lines, strict=True))]]
    except csv.Error:
        return [next(make_reader([line])) for line in lines]
