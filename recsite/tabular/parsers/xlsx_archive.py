"""An .xlsx archive whose XML parts are checked against the limits before openpyxl parses them.

openpyxl builds an entire row, and every shared string and style, before its caller sees any. A streaming pass with
expat keeps nothing, and takes a small fraction of that time.
"""

import zipfile
from collections import Counter
from typing import IO, Any, NoReturn
from xml.parsers import expat

from recsite.tabular.errors import LimitError
from recsite.tabular.limits import MAX_CELL_LENGTH, MAX_COLUMNS, MB, Quantity
from recsite.tabular.parsers.rows import MAX_HEADER_SEARCH_ROWS, check_in_memory_size
from recsite.tabular.source_file import BLOCK_SIZE, SourceFile

NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
ROW_TAG, VALUE_TAG, INLINE_STRING_TAG, SHARED_STRING_TAG = (f"{NAMESPACE} {tag}" for tag in ("row", "v", "is", "si"))
MAX_DEPTH = 50
MAX_ELEMENTS_PER_RECORD = 4 * MAX_COLUMNS
# UTF-8 takes up to four bytes for a character.
MAX_BYTES_BETWEEN_ELEMENTS = 4 * MAX_CELL_LENGTH
# Styles, hyperlinks and shared strings cost openpyxl more than a cell does.
CELLS_PER_METADATA_ELEMENT = 64
CELLS_PER_SHARED_STRING = 8
# openpyxl opens a sheet once for its dimensions, and once for its rows.
MAX_OPEN_COUNT = 2


class WorkbookArchive(zipfile.ZipFile):
    """Scans each part when it is first opened, so that parts that are never parsed, such as images, cost nothing."""

    def __init__(self, file: SourceFile, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self._file = file
        self._scanner = PartScanner(file)
        self._start_tag_count = 0
        self._scanned_names: set[str] = set()
        self._open_counts: Counter[str] = Counter()

    def check_limits(self) -> None:
        """Scan the sheets and the shared strings, so that `LimitError` is raised before either is parsed."""
        size = sum(entry.file_size for entry in self.infolist())
        check_in_memory_size(self._file, size)
        self._file.record_usage(Quantity.BYTES, size)
        for name in self.namelist():
            if name.startswith(("xl/worksheets/", "xl/sharedStrings")) and name.endswith(".xml"):
                self._scan_once(name)

    def open(self, name: Any, *args: Any, **kwargs: Any) -> IO[bytes]:
        self._open_counts[name] += 1
        if self._open_counts[name] > MAX_OPEN_COUNT:
            raise ValueError(f"Several sheets share the part {name!r}.")
        self._scan_once(name)
        return super().open(name, *args, **kwargs)

    def _scan_once(self, name: str) -> None:
        entry = self.getinfo(name)
        needs_scan = entry.file_size >= entry.compress_size * self._file.limits.min_scanned_compression_ratio
        if needs_scan and name not in self._scanned_names:
            self._scanned_names.add(name)
            with super().open(name) as stream:
                # openpyxl treats any element in a row as a cell. Counting start tags is far quicker than the scan.
                while block := stream.read(MB):
                    self._start_tag_count += block.count(b"<") - block.count(b"</")
                    self._file.record_usage(Quantity.CELLS, self._start_tag_count)
                stream.seek(0)
                self._scanner.scan_part(stream)


class PartScanner:
    """Counts the XML elements of one workbook. A record is a row or a shared string; all else is metadata."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.depth = self.record_depth = 0
        self.element_count = self.record_start_index = self.metadata_count = self.row_count = 0
        self.record_count = self.string_count = 0
        self.row_has_value = False

    def scan_part(self, stream: IO[bytes]) -> None:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = self._start_element, self._end_element
        parser.StartDoctypeDeclHandler = self._reject_doctype
        initial_row_count, bytes_since_element = self.row_count, 0
        while block := stream.read(BLOCK_SIZE):
            previous_count = self.element_count
            parser.Parse(block)
            bytes_since_element = bytes_since_element + len(block) if self.element_count == previous_count else 0
            if bytes_since_element > MAX_BYTES_BETWEEN_ELEMENTS:
                self._raise_limit_error(f"a cell longer than the limit of {MAX_CELL_LENGTH:,} characters")
            self._check_counts()
        # Header rows do not count towards the limit.
        self.row_count = max(initial_row_count, self.row_count - MAX_HEADER_SEARCH_ROWS)

    def _start_element(self, name: str, _attributes: dict[str, str]) -> None:
        self.element_count += 1
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ValueError(f"The XML is nested more than {MAX_DEPTH} deep.")
        if not self.record_depth:
            if name in (ROW_TAG, SHARED_STRING_TAG):
                self.record_count += 1
                self.string_count += name == SHARED_STRING_TAG
                self.record_depth, self.record_start_index, self.row_has_value = self.depth, self.element_count, False
            else:
                self.metadata_count += 1
        elif not self.row_has_value and name in (VALUE_TAG, INLINE_STRING_TAG):
            self.row_has_value = True
            self.row_count += 1

    def _end_element(self, _name: str) -> None:
        if self.depth == self.record_depth:
            self.record_depth = 0
        self.depth -= 1

    def _reject_doctype(self, *_: object) -> NoReturn:
        raise ValueError("A DOCTYPE can define entities that expand without bound.")

    def _check_counts(self) -> None:
        if self.record_depth and self.element_count - self.record_start_index > MAX_ELEMENTS_PER_RECORD:
            self._raise_limit_error(f"a row with more than the limit of {MAX_COLUMNS:,} cells")
        if self.metadata_count > (limit := self.file.limits.max_in_memory_cell_count // CELLS_PER_METADATA_ELEMENT):
            self._raise_limit_error(f"more than the limit of {limit:,} styles, links and other formatting elements")
        if self.string_count > (limit := self.file.limits.max_in_memory_cell_count // CELLS_PER_SHARED_STRING):
            self._raise_limit_error(f"more than the limit of {limit:,} shared strings")
        self.file.record_usage(Quantity.LINES, self.record_count - self.string_count)
        self.file.record_usage(Quantity.ROWS, self.row_count - MAX_HEADER_SEARCH_ROWS)

    def _raise_limit_error(self, problem: str) -> NoReturn:
        raise LimitError(f"{self.file.path} has {problem}.")
