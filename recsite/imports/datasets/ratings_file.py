"""Parses a table of ratings column by column: each distinct cell is parsed once, and the rest is vectorized."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from recsite.core.errors import RowError
from recsite.imports.datasets.buffer import DatasetBuffer
from recsite.imports.datasets.spool import NO_TIMESTAMP
from recsite.imports.formats.protocol import RATED_FILM_COLUMNS, UNKNOWN_FILM_MESSAGE, FileSpec
from recsite.imports.reports import FileReport
from recsite.tabular.dates import DateOrder, DateParser
from recsite.tabular.parsers.rows import NumberedRow, TruncatedCells
from recsite.tabular.stars import convert_to_stars, count_ratings, infer_scale, parse_rating
from recsite.tabular.tables import Row, Table
from recsite.tabular.values import clean_text

# The code of a cell that cannot be parsed.
INVALID_CODE = NO_TIMESTAMP - 1
# A smaller integer may be a year, a date such as 20150301, or a spreadsheet's serial date.
MIN_UNIX_TIMESTAMP = 10**8
SCALE_SAMPLE_CHUNKS = 40
MAX_CACHED_DATES = 100_000


class CellEncoder(dict[Any, int]):
    """Memoizes `parse_cell`. A cell for which it raises `RowError` maps to `INVALID_CODE`."""

    def __init__(self, parse_cell: Callable[[Any], int]) -> None:
        self.parse_cell = parse_cell

    def __missing__(self, cell: Hashable) -> int:
        try:
            self[cell] = self.parse_cell(cell)
        except RowError:
            self[cell] = INVALID_CODE
        return self[cell]

    def encode_cells(self, cells: Iterable[Hashable]) -> NDArray[np.int64]:
        return np.fromiter(map(self.__getitem__, cells), np.int64)


class RatingsFileReader:
    """Reads one table of ratings into a `DatasetBuffer`."""

    def __init__(self, buffer: DatasetBuffer, spec: FileSpec, scale: int, date_order: DateOrder | None) -> None:
        self.buffer, self.spec, self.table, self.scale = buffer, spec, spec.table, scale
        self.report = FileReport(str(self.table.file.path), spec.format_name)
        self.date_parser = DateParser(
            self.report.path, partial(self.table.iter_column, "date"), timezone.get_default_timezone(), date_order
        )
        columns = self.table.columns
        self.has_timestamp_header = self.table.remap_columns({"date": ["timestamp"]}).has_columns("date")
        self.film_columns = [name for name in RATED_FILM_COLUMNS if name in columns]
        # A cell getter and an encoder for each field of `RATING_DTYPE`.
        self.encoders: list[tuple[Callable[[list[str]], Any], CellEncoder]] = [
            (itemgetter(columns["user"]), CellEncoder(buffer.register_rater)),
            (itemgetter(*map(columns.__getitem__, self.film_columns)), CellEncoder(self._register_film)),
            (itemgetter(columns["rating"]), CellEncoder(self._parse_half_stars)),
            (itemgetter(columns["date"]) if "date" in columns else lambda _: "", CellEncoder(self._parse_timestamp)),
        ]

    def read_file(self, advance: Callable[[int], None]) -> FileReport:
        column_count = len(self.table.header)
        for chunk in self.table.iter_chunks():
            rows = list(map(itemgetter(1), chunk))
            if (
                set(map(len, rows)) != {column_count}
                or self.table.header in rows
                or isinstance(rows[-1], TruncatedCells)
            ):
                chunk = self._normalize_chunk(chunk)
                rows = list(map(itemgetter(1), chunk))
            self._read_chunk(chunk, rows)
            advance(len(chunk))
        return self.report

    def _normalize_chunk(self, chunk: Sequence[NumberedRow]) -> Sequence[NumberedRow]:
        """Reject malformed rows, drop blank rows and repeated headers, and pad short rows."""
        normalized, column_count = [], len(self.table.header)
        for line, cells in chunk:
            try:
                self.table.validate_row(cells)
            except RowError as error:
                self.report.row_count += 1
                self.report.reject_row(line, str(error), cells)
            else:
                if not self.table.is_skippable_row(cells):
                    normalized.append((line, cells + [""] * (column_count - len(cells))))
        return normalized

    def _read_chunk(self, chunk: Sequence[NumberedRow], rows: list[list[str]]) -> None:
        *other_encoders, (get_date_cell, date_encoder) = self.encoders
        codes = [encoder.encode_cells(map(get_cell, rows)) for get_cell, encoder in other_encoders]
        columns = np.array([*codes, self._parse_timestamps(list(map(get_date_cell, rows)), date_encoder)])
        is_accepted = (columns != INVALID_CODE).all(axis=0)
        is_accepted[is_accepted] = self.buffer.add_ratings(columns[:, is_accepted])
        self.report.row_count += len(rows)
        for index in np.flatnonzero(~is_accepted).tolist():
            line, cells = chunk[index]
            if self.table.is_skippable_row(cells):
                self.report.row_count -= 1
            else:
                self.report.reject_row(line, self._get_rejection_reason(cells), cells)

    def _get_rejection_reason(self, cells: list[str]) -> str:
        for get_cell, encoder in self.encoders:
            if encoder[get_cell(cells)] == INVALID_CODE:
                try:
                    encoder.parse_cell(get_cell(cells))
                except RowError as error:
                    return str(error)
        return UNKNOWN_FILM_MESSAGE

    def _register_film(self, film_cells: str | tuple[str, ...]) -> int:
        cells = [film_cells] if isinstance(film_cells, str) else list(film_cells)
        row = Row(0, cells, {name: index for index, name in enumerate(self.film_columns)})
        return self.buffer.register_film(self.spec.read_record(row))

    def _parse_half_stars(self, cell: str) -> int:
        rating = parse_rating(clean_text(cell))
        return int(2 * convert_to_stars(1.0 if rating == 0 and self.spec.scale_starts_at_zero else rating, self.scale))

    def _parse_timestamp(self, cell: str) -> int:
        # Some research data has sequence numbers here. Under another header they would be years or serial dates.
        if self.has_timestamp_header and re.fullmatch("[1-9][0-9]{0,6}", cell):
            return int(cell)
        parsed = self.date_parser.parse(clean_text(cell))
        return int(parsed.timestamp()) if parsed else NO_TIMESTAMP

    def _parse_timestamps(self, cells: Sequence[str], encoder: CellEncoder) -> NDArray[np.int64]:
        """Unix times are nearly all distinct, so they bypass the cache. Other formats go through `encoder`."""
        if len(encoder) > MAX_CACHED_DATES:
            encoder.clear()
        timestamps = np.zeros(len(cells), np.int64)
        with suppress(ValueError, OverflowError):
            timestamps = np.fromiter(map(int, cells), np.int64)
        max_timestamp = self.date_parser.max_datetime.timestamp()
        other_indices = np.flatnonzero((timestamps < MIN_UNIX_TIMESTAMP) | (timestamps > max_timestamp))
        timestamps[other_indices] = encoder.encode_cells(map(cells.__getitem__, other_indices.tolist()))
        return timestamps


def detect_scale(spec: FileSpec) -> int:
    """Infer the maximum rating from the first `SCALE_SAMPLE_CHUNKS` chunks.

    Reads the whole file if that sample has fewer than 5 distinct ratings or appears sorted by rating.
    """
    counts = _count_rating_values(spec.table, SCALE_SAMPLE_CHUNKS)
    if len(counts) < 5 or list(counts) == sorted(counts):
        counts = _count_rating_values(spec.table, None)
    return infer_scale(counts, str(spec.table.file.path))


def _count_rating_values(table: Table, max_chunks: int | None) -> Counter[float]:
    column_index = table.columns["rating"]
    rows = chain.from_iterable(islice(table.iter_chunks(), max_chunks))
    return count_ratings(cells[column_index] for _, cells in rows if column_index < len(cells))
