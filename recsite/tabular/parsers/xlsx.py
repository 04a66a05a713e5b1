"""Parser for the visible sheets of an .xlsx workbook."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.parsers.expat import ExpatError

from recsite.core.errors import InputError
from recsite.tabular.errors import LimitError
from recsite.tabular.limits import Quantity
from recsite.tabular.parsers.rows import (
    NumberedRow,
    RowFactory,
    check_cell_count,
    check_cell_lengths,
    check_column_count,
    check_in_memory_size,
    format_cell,
)
from recsite.tabular.parsers.xlsx_archive import WorkbookArchive
from recsite.tabular.source_file import ARCHIVE_ERRORS, SourceFile
from recsite.tabular.sources import is_workbook

WORKBOOK_ERRORS = (*ARCHIVE_ERRORS, LookupError, ValueError, TypeError, SyntaxError, ArithmeticError, ExpatError)
# Excel's maximum row_number of rows.
MAX_ROW_NUMBER = 1 << 20


@contextmanager
def open_workbook_archive(file: SourceFile) -> Iterator[WorkbookArchive]:
    """Yield the archive of a file for which `is_workbook` is true, once it has passed the limits."""
    check_in_memory_size(file, file.size)
    stream = io.BytesIO(file.read(file.size))
    try:
        with WorkbookArchive(file, stream) as archive:
            archive.check_limits()
            yield archive
    except WORKBOOK_ERRORS as error:
        raise InputError(f"{file.path} is a damaged workbook. Save it again, or as CSV.") from error


def read_sheets(file: SourceFile) -> Iterator[tuple[str, RowFactory]]:
    """Yield the name and the rows of each visible sheet."""
    from openpyxl.reader.excel import ExcelReader  # Slow to import, and most files are not workbooks.

    if not is_workbook(file):
        return
    with open_workbook_archive(file) as archive:
        # This is `load_workbook`, which has no parameter for the archive's class.
        reader = ExcelReader(archive.fp, read_only=True, data_only=True, keep_links=False)
        reader.archive = archive
        reader.read()
        sheet_reader = _SheetReader(file)
        visible_sheets = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        sheets = [(str(sheet.title), sheet_reader.read_rows(sheet)) for sheet in visible_sheets]
    yield from ((name, rows.__iter__) for name, rows in sheets if rows)


class _SheetReader:
    """Counts usage that the XML scan misses: the cells that it omits, and each use of a shared string."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.cell_count = self.character_count = 0

    def read_rows(self, sheet: Any) -> list[NumberedRow]:
        sheet.reset_dimensions()  # Some programs declare incorrect dimensions, which would drop rows.
        rows: list[NumberedRow] = []
        column_count = 1
        for row_number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            if row_number > MAX_ROW_NUMBER:
                raise LimitError(f"{self.file.path} has more than the limit of {MAX_ROW_NUMBER:,} rows in a sheet.")
            if not row:
                self.cell_count += 1
                continue
            if len(row) > column_count:
                self.cell_count += len(rows) * (len(row) - column_count)
                check_column_count(self.file, row_number, column_count := len(row))
            self.cell_count += column_count
            check_cell_count(self.file, max(self.cell_count, row_number * column_count))
            self.file.record_usage(Quantity.CELLS, self.cell_count)
            if any(cells := list(map(format_cell, row))):
                self.character_count += check_cell_lengths(self.file, row_number, cells)
                self.file.record_usage(Quantity.BYTES, self.character_count)
                rows.append((row_number, cells))
        self.file.record_usage(Quantity.CELLS, self.cell_count)
        for _, cells in rows:
            cells += [""] * (column_count - len(cells))
        return rows
