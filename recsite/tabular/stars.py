"""Rating parsing, scale inference and conversion to stars."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from recsite.core.errors import RowError, quote_cell
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.values import clean_text


def parse_rating(cell: str) -> float:
    """Return the number in `4.5`, `4,5`, `4½` or `★★★★½`, on the file's own scale."""
    if match := re.fullmatch(r"(?:(\d?) ?|(★+))(½?)☆*", cell):
        if any(match.groups()):
            return int(match[1] or 0) + len(match[2] or "") + len(match[3]) / 2
    elif re.fullmatch(r"[-+]?\d{0,6}[.,]?\d{1,20}([eE][-+]?\d\d?)?", number := unicodedata.normalize("NFKC", cell)):
        return float(number.replace(",", "."))
    raise RowError(f"the rating {quote_cell(cell)} is not a number" if cell else "the rating is empty")


def convert_to_stars(rating: float, scale: int) -> float:
    """Convert `rating`, whose maximum is `scale` (5 or 10), to stars: 0.5 to 5 in steps of 0.5."""
    half_stars = rating * 10 / scale
    if half_stars.is_integer() and 1 <= half_stars <= 10:
        return half_stars / 2
    allowed_values = "0.5 to 5 in half stars" if scale == 5 else "a whole number from 1 to 10"
    raise RowError(f"the rating {rating:g} is not {allowed_values}")


def count_ratings(cells: Iterable[str]) -> Counter[float]:
    """Return the frequency of each parsable rating, in order of first occurrence."""
    counts: Counter[float] = Counter()
    for cell, count in Counter(cells).items():
        with suppress(RowError):
            counts[parse_rating(clean_text(cell))] += count
    return counts


def infer_scale(counts: Mapping[float, int], file_name: str) -> int:
    """Return 5 or 10 from the rating frequencies `counts`, or raise `AmbiguousInputError`.

    Values above 5 count as outliers if they are at most 2% of the others, or a minority in a column with half stars.
    The scale is then 5, and their rows are rejected individually.
    """
    low_count = sum(count for rating, count in counts.items() if 0 < rating <= 5)
    high_count = sum(count for rating, count in counts.items() if 5 < rating <= 10)
    has_half_stars = any(rating % 1 == 0.5 for rating in counts if rating < 5)
    if high_count * 50 <= low_count or (has_half_stars and high_count < low_count):
        return 5
    if not has_half_stars and (not low_count or (high_count > 1 and 2 * high_count >= low_count)):
        return 10
    raise AmbiguousInputError(
        f"{file_name} has {high_count:,} ratings above 5 and {low_count:,} of 5 or less, "
        "so it could be out of 5 or out of 10. Choose the scale.",
        option="scale",
    )
