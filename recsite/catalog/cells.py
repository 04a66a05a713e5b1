"""Parsers for the table cells that hold film attributes. Each returns a falsy value for an empty cell."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from recsite.catalog.countries import normalize_country, normalize_language
from recsite.catalog.tags import TAGS
from recsite.core.errors import RowError, quote_cell
from recsite.tabular.values import is_blank, parse_id
from recsite.text.normalization import normalize_text

MAX_NAME_LENGTH = 200
LIST_SEPARATOR = "|"
# The comma of an inverted name, as in "Korea, Republic of" or "Korea, South", separates nothing.
INFORMAL_SEPARATOR = re.compile(r"[;/]|,(?! (?:(?:\w+ )?Republic of|South|North) ?(?:[,;/]|$))")
DESCRIPTION_PLACEHOLDER = re.compile(
    r"(no (movie )?overview( found| available| yet)?|n/?a|none|null|nan|-)\.?", re.IGNORECASE
)
POSTER_URL = re.compile(r"https://[^\s\"'<>]{1,490}")
WIKIDATA_ID = re.compile(r"Q[1-9][0-9]{0,10}")
LETTERBOXD_SLUG = re.compile(r"[a-z0-9][a-z0-9-]{0,199}")
MAX_RUNTIME_MINUTES = 32_767
NUMBER = r"\d{1,5}(?:[.,]\d{1,9})?"
# "1h 42m", "102 min", "102" and "PT1H42M"; then "1:42" and "1:42:30".
RUNTIME_WITH_UNITS = re.compile(
    rf"(?:pt)?(?:(?P<hours>{NUMBER}) ?h(?:ou)?r?s?,? ?)?(?:(?P<minutes>{NUMBER}) ?(?:m|mins?|minutes?|')?\.?)?"
)
RUNTIME_AS_CLOCK_TIME = re.compile(r"(?P<hours>[01]?\d):(?P<minutes>[0-5]\d)(?::[0-5]\d)?")


def normalize_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return the non-empty `names` in order, stripped, truncated to `MAX_NAME_LENGTH` and deduplicated."""
    return tuple(dict.fromkeys(name[:MAX_NAME_LENGTH] for name in map(str.strip, names) if name))


def make_name_key(name: str) -> str:
    """Return a person's name without case, accents or punctuation."""
    return normalize_text(name)[:MAX_NAME_LENGTH] or name


def parse_names(cell: str) -> tuple[str, ...]:
    return normalize_names(cell.split(LIST_SEPARATOR))


def parse_countries(cell: str) -> tuple[str, ...]:
    return normalize_names(map(normalize_country, _split_list(cell)))


def parse_languages(cell: str) -> tuple[str, ...]:
    return normalize_names(map(normalize_language, _split_list(cell)))


def parse_tags(cell: str) -> tuple[str, ...]:
    tags = normalize_names(_split_list(cell.lower()))
    if unknown_tags := [tag for tag in tags if tag not in TAGS]:
        raise RowError(f"{quote_cell(unknown_tags[0])} is not one of the site's tags")
    return tags


def _split_list(cell: str) -> list[str]:
    """Split at `|` if the cell has one. Otherwise people write "France, Italy", "France; Italy" or "France/Italy"."""
    if is_blank(cell):
        return []
    items = cell.split(LIST_SEPARATOR) if LIST_SEPARATOR in cell else INFORMAL_SEPARATOR.split(cell)
    return [item for item in map(str.strip, items) if not is_blank(item)]


def parse_series(cell: str) -> str:
    """Of several series, return the first."""
    return "" if is_blank(cell) else next(iter(parse_names(cell)), "")


def parse_runtime(cell: str) -> int | None:
    """Return minutes."""
    if is_blank(cell):
        return None
    if match := RUNTIME_AS_CLOCK_TIME.fullmatch(cell) or RUNTIME_WITH_UNITS.fullmatch(cell.lower()):
        hours, minutes = (float((match[unit] or "0").replace(",", ".")) for unit in ("hours", "minutes"))
        if (total_minutes := round(60 * hours + minutes)) <= MAX_RUNTIME_MINUTES:
            return total_minutes
    raise RowError(f"the runtime {quote_cell(cell)} is not a number of minutes, or like 1h 42m")


def parse_bounded_integer(cell: str, label: str, maximum: int) -> int | None:
    if (number := parse_id(cell, label)) and number > maximum:
        raise RowError(f"the {label} {quote_cell(cell)} is over {maximum:,}")
    return number


def parse_wikidata_id(cell: str) -> str:
    """Parse `Q83495` or the item's URL."""
    if is_blank(cell):
        return ""
    if not WIKIDATA_ID.fullmatch(wikidata_id := cell.rpartition("/")[2].upper()):
        raise RowError(f"the Wikidata id {quote_cell(cell)} is not like Q83495")
    return wikidata_id


def parse_wikipedia_title(cell: str) -> str:
    """Parse the title of an English article, or its URL. Any other URL counts as empty."""
    if match := re.fullmatch(r"https?://en\.(?:m\.)?wikipedia\.org/wiki/([^?#]+).*", cell):
        cell = unquote(match[1])
    is_valid = cell.isprintable() and "://" not in cell and not is_blank(cell)
    return cell.replace("_", " ")[:MAX_NAME_LENGTH] if is_valid else ""


def parse_letterboxd_slug(cell: str) -> str:
    """Parse `the-matrix` or the film's URL. Anything else, such as a short link, counts as empty."""
    slug = re.sub(r"https?://(?:www\.)?letterboxd\.com/film/([^/]+).*", r"\1", cell)
    return slug if LETTERBOXD_SLUG.fullmatch(slug) and not is_blank(slug) else ""


def parse_genre_labels(cell: str) -> list[str]:
    return re.split("[|,;]", cell)


def parse_description(cell: str) -> str:
    return "" if DESCRIPTION_PLACEHOLDER.fullmatch(cell) else cell


def parse_poster_url(cell: str) -> str:
    return cell if POSTER_URL.fullmatch(cell) else ""
