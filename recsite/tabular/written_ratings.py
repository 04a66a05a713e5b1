"""Ratings as a person writes them in a sheet: decimals, fractions, percentages and star symbols, on any scale.

A data set's ratings are parsed strictly, by `stars`: an irregular value there is an error, and is not rounded.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from recsite.core.errors import RowError, quote_cell
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.stars import infer_scale, parse_rating

# A workbook stores a percentage as a fraction of 1.
SCALES = 1, 4, 5, 10, 20, 100
# U+FE0E and U+FE0F select the text or the emoji form of the preceding symbol.
STAR_TRANSLATION = str.maketrans(dict.fromkeys("⭐🌟✭✮*", "★") | dict.fromkeys("\ufe0e\ufe0f ", "") | {"⯪": "½"})
STARS_PATTERN = re.compile(r"(★+)(½|1/2)?(☆*)|()(½)(☆*)")
FRACTION_PATTERN = re.compile(r"(.{1,22}?) ?(?:/|out of|of) ?(4|5|10|20|100)(?: stars)?", re.IGNORECASE)
UNIT_PATTERN = re.compile(r"(.{1,22}?) ?(%|stars?|[★⭐]\ufe0f?)", re.IGNORECASE)
MAX_RATING_LENGTH = 40


class WrittenRating(NamedTuple):
    value: float
    # The maximum, if the cell itself gives it.
    scale: int | None


class RatingCounts(NamedTuple):
    """A summary of a column of ratings."""

    # The frequency of each rating that gives no maximum of its own.
    bare_counts: Counter[float]
    parsed_count: int
    # The number of star symbols in a top rating: 5 or 10.
    symbol_scale: int


def parse_written_rating(cell: str, symbol_scale: int = 5) -> WrittenRating:
    """Parse `7.5`, `8/10`, `85%`, `4 stars` or `⭐⭐⭐½`. `symbol_scale` is the maximum of the last two."""
    if len(cell) <= MAX_RATING_LENGTH:
        if match := STARS_PATTERN.fullmatch(cell.translate(STAR_TRANSLATION)):
            filled, half, empty = (group or "" for group in (match.groups()[:3] if match[1] else match.groups()[3:]))
            symbol_count = len(filled) + bool(half) + len(empty)
            return WrittenRating(len(filled) + bool(half) / 2, 10 if symbol_count > 5 else symbol_scale)
        with suppress(RowError):
            if match := FRACTION_PATTERN.fullmatch(cell):
                return WrittenRating(parse_rating(match[1]), int(match[2]))
            if match := UNIT_PATTERN.fullmatch(cell):
                value = parse_rating(match[1])
                return WrittenRating(value, 100 if match[2] == "%" else 10 if value > 5 else symbol_scale)
            return WrittenRating(parse_rating(cell), None)
    raise RowError(f"the rating {quote_cell(cell)} is not a number")


def compute_exact_stars(cell: str, scale: int, symbol_scale: int = 5) -> float:
    """Return the rating in `cell` out of 5, unrounded. `scale` applies if the cell gives no maximum."""
    value, own_scale = parse_written_rating(cell, symbol_scale)
    maximum = own_scale or scale
    if not 0 < value <= maximum:
        raise RowError(f"the rating {value:g} is not above 0 and at most {maximum}")
    return round(value * 5 / maximum, 6)


def round_to_half_star(stars: float) -> float:
    """Round to the nearest of 0.5 to 5. A tie goes up: `round` would send 8.5 and 7.5 out of 10 to the same value."""
    return max(math.floor(stars * 2 + 0.5), 1) / 2


def count_written_ratings(cells: Iterable[str]) -> RatingCounts:
    bare_counts: Counter[float] = Counter()
    parsed_count, symbol_scale = 0, 5
    for cell, count in Counter(cells).items():
        with suppress(RowError):
            value, scale = parse_written_rating(cell)
            parsed_count += count
            if scale is None:
                bare_counts[value] += count
            elif scale == 10 and not FRACTION_PATTERN.fullmatch(cell):
                symbol_scale = 10
    return RatingCounts(bare_counts, parsed_count, symbol_scale)


def infer_written_scale(counts: Counter[float], table_name: str) -> int:
    """Return one of `SCALES` from the frequencies of bare ratings, or raise `AmbiguousInputError`."""
    low_count, middle_count, high_count = (
        sum(count for rating, count in counts.items() if lower < rating <= upper)
        for lower, upper in ((0, 5), (5, 10), (10, 100))
    )
    if high_count > low_count + middle_count and any(20 < rating <= 100 for rating in counts):
        return 100
    # One stray value among several is a typing error, and only its row is rejected.
    if high_count * 10 > low_count + middle_count and (high_count > 1 or low_count + middle_count < 2):
        raise AmbiguousInputError(
            f"{table_name} has {high_count:,} ratings above 10 and {low_count + middle_count:,} of 10 or less, "
            "so it could be out of 10, 20 or 100. Choose the scale.",
            option="scale",
        )
    if counts and max(counts) <= 1 and any(rating % 0.5 for rating in counts):
        return 1
    # Unlike in a data set, 4.5 may be a rating out of 10.
    if middle_count > 1 and middle_count * 10 > low_count:
        counts = Counter(math.ceil(rating) for rating in counts.elements() if 0 < rating <= 10)
    return infer_scale(counts, table_name)
