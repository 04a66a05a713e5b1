"""Date parsing. The order of day and month is inferred once per column."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal

from dateutil import parser

from recsite.core.errors import RowError, quote_cell
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.values import INTEGER_PATTERN, is_blank, parse_serial_date

DateOrder = Literal["day-first", "month-first"]

NUMERIC_DATE_PATTERN = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?\d{2,4}\b")
# A date without a time is stored at noon, so that it keeps its day when the site's time zone changes.
DEFAULT_DATETIME = datetime(1, 1, 1, 12)
# dateutil's running time is quadratic in the length of its input.
MAX_DATE_LENGTH = 100
MIN_YEAR = 1900
MAX_FUTURE_OFFSET = timedelta(days=2)
SECONDS_PER_DAY = 86_400


class DateParser:
    """Parses the cells of one date column.

    `read_column` returns all of the column's cells. It is called only if `order` is None and a cell depends on it.
    `file_name` is for error messages, and `time_zone` applies to cells without an offset.
    """

    def __init__(
        self, file_name: str, read_column: Callable[[], Iterable[str]], time_zone: tzinfo, order: DateOrder | None
    ) -> None:
        self.file_name, self.read_column, self.time_zone, self.order = file_name, read_column, time_zone, order
        self.max_datetime = datetime.now(UTC) + MAX_FUTURE_OFFSET

    def parse(self, cell: str) -> datetime | None:
        """Return a UTC datetime, or None for a blank cell or the Unix epoch, which programs write for "unknown"."""
        if is_blank(cell) or not cell.strip("0.,"):
            return None
        try:
            parsed = self._parse_datetime(cell)
            parsed = (parsed if parsed.tzinfo else parsed.replace(tzinfo=self.time_zone)).astimezone(UTC)
        except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning) as error:
            raise RowError(f"the date {quote_cell(cell)} cannot be read; write it like 2015-03-01") from error
        if parsed.year < MIN_YEAR or parsed > self.max_datetime:
            raise RowError(f"the date {quote_cell(cell)} is incomplete, before {MIN_YEAR} or in the future")
        # A spreadsheet may have dropped the epoch's time or time zone.
        return None if abs(parsed.timestamp()) < SECONDS_PER_DAY else parsed

    def _parse_datetime(self, cell: str) -> datetime:
        if len(cell) > MAX_DATE_LENGTH:
            raise ValueError(f"The cell is longer than {MAX_DATE_LENGTH} characters.")
        if date := parse_serial_date(cell):
            return date
        if re.fullmatch(r"\d{13}", cell):  # Unix time in milliseconds.
            return datetime.fromtimestamp(int(cell) // 1000, UTC)
        if match := INTEGER_PATTERN.fullmatch(cell) or re.fullmatch(r"(\d{9,10})\.\d+", cell):
            cell = re.sub(r"\D", "", match[1])
            if not re.fullmatch(r"(19|20)\d\d(\d{4})?", cell):  # YYYY and YYYYMMDD are not Unix times.
                return datetime.fromtimestamp(int(cell), UTC)
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            parsed: datetime = parser.parse(cell, default=DEFAULT_DATETIME, dayfirst=self._is_day_first(cell))
        return parsed

    def _is_day_first(self, cell: str) -> bool:
        if not _depends_on_order(cell):
            return False
        self.order = self.order or infer_date_order(self.read_column(), self.file_name)
        return self.order == "day-first"


def infer_date_order(cells: Iterable[str], file_name: str) -> DateOrder | None:
    """Return the order of a column of dates, or None if no cell depends on it. May raise `AmbiguousInputError`."""
    orders: set[DateOrder] = set()
    example_cell = ""
    for match in filter(None, map(NUMERIC_DATE_PATTERN.match, cells)):
        first, second = int(match[1]), int(match[3])
        if first != second:
            example_cell = example_cell or match.string
        if second > 12 >= first:
            orders.add("month-first")
        elif first > 12 >= second or match[2] == ".":
            orders.add("day-first")
    if not example_cell:
        return None
    if len(orders) != 1:
        raise AmbiguousInputError(
            f"{file_name} has dates such as {quote_cell(example_cell)}, "
            "where the day or the month could come first. Choose the order.",
            option="dates",
        )
    return orders.pop()


def _depends_on_order(cell: str) -> bool:
    match = NUMERIC_DATE_PATTERN.match(cell)
    return match is not None and int(match[1]) != int(match[3])
