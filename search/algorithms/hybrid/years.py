"""Years and decades in a query: `1995`, `1980s`, `80's`."""

import re

import numpy as np

from recsite.arrays.types import Floats

_YEAR_RANGE_PATTERN = re.compile(r"(?P<year>(?:18[89]|19[0-9]|20[0-3])[0-9])|(?P<century>19|20)?(?P<decade>[0-9]0)s")
# "20s" is parsed as the 2020s, and "30s" as the 1930s.
_MAX_21ST_CENTURY_DECADE = 20
# Users misremember dates, so proximity decays gradually: by a factor of e over this distance.
PROXIMITY_DECAY_YEARS = 4
YEARS = np.arange(2100)


def parse_year_range(word: str) -> tuple[int, int] | None:
    """Return the inclusive (first, last) years that the normalized `word` denotes, or None."""
    if not (word[0].isdigit() and (match := _YEAR_RANGE_PATTERN.fullmatch(word))):
        return None
    if match["year"]:
        return int(word), int(word)
    century = match["century"] or ("20" if int(match["decade"]) <= _MAX_21ST_CENTURY_DECADE else "19")
    first_year = int(century + match["decade"])
    return first_year, first_year + 9


def compute_year_proximity(year_ranges: list[tuple[int, int]]) -> Floats:
    """Return exp(-distance to the nearest of `year_ranges` / PROXIMITY_DECAY_YEARS) for each of YEARS."""
    distances = np.min([abs(YEARS - YEARS.clip(first, last)) for first, last in set(year_ranges)], axis=0)
    proximity: Floats = np.exp(-distances / PROXIMITY_DECAY_YEARS).astype(np.float32)
    return proximity
