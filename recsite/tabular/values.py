"""Cell parsing (text, ids, years) that tolerates spreadsheet formatting, and formula escaping for CSV output."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta

from recsite.core.errors import RowError, quote_cell

UNPRINTABLE_PATTERN = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
NULL_MARKERS = {"", "-", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
INTEGER_PATTERN = re.compile(r"'?(\d{1,12}|\d{1,3}(?:[,. '’]\d{3}){1,3})(?:[.,]0{1,2})?", re.ASCII)
MAX_ID = 2**31 - 1
VALID_YEARS = range(1870, 2101)
# Leading apostrophes match too, so that escaping is reversible: otherwise `'=1` and the escaped `=1` would be equal.
FORMULA_PATTERN = re.compile(r"'*[-=+@\t\r]")


def clean_text(cell: str) -> str:
    """Return `cell` in NFC, with whitespace collapsed and without characters that are invalid in a database or HTML."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", repair_text(cell))
    return " ".join((cell if cell.isprintable() else UNPRINTABLE_PATTERN.sub("", cell)).split())


def repair_text(cell: str) -> str:
    """Repair the mojibake that a spreadsheet saves after decoding UTF-8 as a legacy encoding."""
    if cell.isascii():
        return cell
    from ftfy import fix_encoding  # Slow to import, and every command imports this module.

    return fix_encoding(cell)


def is_blank(cell: str) -> bool:
    """Return True if a numeric or date cell is empty or holds a null marker such as `N/A`."""
    return cell.lower() in NULL_MARKERS


def parse_id(cell: str, label: str = "id") -> int | None:
    """Parse `1193`, `1193.0` or `1,193`; return None for a blank cell. `label` names the id in the error message."""
    if is_blank(cell):
        return None
    if (match := INTEGER_PATTERN.fullmatch(cell)) and (number := int(re.sub(r"\D", "", match[1]))) <= MAX_ID:
        return number
    raise RowError(f"the {label} {quote_cell(cell)} is not a whole number up to {MAX_ID:,}")


def parse_imdb_id(cell: str) -> str | None:
    """Normalize `tt0114709`, `0114709`, `114709` or an IMDb URL to `tt0114709`."""
    match = re.search(r"\btt(\d{1,9})\b", cell, re.IGNORECASE | re.ASCII)
    number = parse_id(match[1] if match else cell, "IMDb id")
    return f"tt{number:07d}" if number else None


def parse_serial_date(cell: str) -> datetime | None:
    """Parse a five-digit spreadsheet serial date (days since 1899-12-30), else return None. An integer means noon."""
    if not re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        return None
    days = float(cell.replace(",", "."))
    return datetime(1899, 12, 30) + timedelta(seconds=round((days + days.is_integer() / 2) * 86400))


def parse_release_year(cell: str) -> int | None:
    """Like `parse_year`, for a column of dates."""
    return parse_year(str(date.year) if (date := parse_serial_date(cell)) else cell)


def parse_year(cell: str) -> int | None:
    """Return the year of `1995`, `1995.0`, `1,995`, `2006-2007` or a date with a four-digit year."""
    if is_blank(cell) or cell == "0":
        return None
    years = [parse_id(cell, "year")] if INTEGER_PATTERN.fullmatch(cell) else map(int, re.findall(r"\b\d{4}\b", cell))
    if year := next((year for year in years if year in VALID_YEARS), None):
        return year
    raise RowError(f"the year {quote_cell(cell)} is not a four-digit year from {VALID_YEARS[0]} to {VALID_YEARS[-1]}")


def escape_formulas(row: Iterable[object]) -> list[object]:
    """Prefix an apostrophe to each cell that a spreadsheet would evaluate, to prevent CSV injection."""
    return [f"'{cell}" if isinstance(cell, str) and FORMULA_PATTERN.match(cell) else cell for cell in row]


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA_PATTERN.match(cell) else cell
