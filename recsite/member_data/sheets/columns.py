"""The roles that a column of a custom sheet can have, and their inference from its name and cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from recsite.core.errors import InputError, RowError, quote_cell
from recsite.member_data.formats.specs import HISTORY_COLUMN_ALIASES
from recsite.member_data.formats.watch_status import parse_watch_status
from recsite.tabular.tables import ColumnAliases, map_columns, normalize_column_name
from recsite.tabular.values import clean_text, is_blank, parse_year
from recsite.tabular.written_ratings import SCALES, parse_written_rating

# Maps a column's name to its cells.
type Columns = Mapping[str, Sequence[str]]

ROLE_LABELS = {
    "title": "Title",
    "year": "Year of release",
    "rating": "Your rating",
    "date": "Date rated or watched",
    "watched": "Watched or not",
    "type": "Film or show",
    "original_title": "Original title",
    "imdb": "IMDb id",
    "tmdb": "TMDB id",
    "movielens": "MovieLens id",
}
FILM_ROLES = "title", "imdb", "tmdb", "movielens"
VIEWING_DATE_ALIASES = [
    *("watched at", "watched on", "seen on", "date seen", "last watched", "first watched", "when watched"),
    *("year watched", "watched year", "year seen"),
]
ROLE_ALIASES: ColumnAliases = {
    **{role: HISTORY_COLUMN_ALIASES[role] for role in ("title", "original_title", "tmdb", "movielens")},
    "year": [
        *("year released", "release year", "year of release", "film year", "movie year"),
        *HISTORY_COLUMN_ALIASES["year"],
        *HISTORY_COLUMN_ALIASES["released"],
        *("jahr", "année", "año", "anno", "ano", "jaar"),
    ],
    "date": [*HISTORY_COLUMN_ALIASES["date"], *VIEWING_DATE_ALIASES, "datum", "fecha"],
    "watched": ["watched", "seen", "seen it", "gesehen", "vu", "visto", "watch status", "status"],
    "type": ["title type", "media type", "type"],
    "imdb": [*HISTORY_COLUMN_ALIASES["imdb"], "imdb link", "imdb url"],
}
# These three are searched in a normalized name.
RATING_NAME_PATTERN = re.compile("rating|rated|score|stars|grade|outof|bewertung|puntuaci|^(ma)?not[ae]$|^voto$")
PUBLIC_RATING_NAME_PATTERN = re.compile(
    "imdb|tmdb|average|avg|critic|meta|rotten|tomato|^rt|audience|public|community|mpaa|^age|count|date|year|rated(at|on)"
)
OWN_RATING_NAME_PATTERN = re.compile("^(my|you|own|personal|meine|manote)")
SCALE_NAME_PATTERN = re.compile(r"(?:rating|score|grade|out of|/|\b[01] ?(?:-|–|to))[ _(]*(\d+)\)?$", re.IGNORECASE)
SAMPLE_CELL_COUNT = 200


def is_rating_name(name: str) -> bool:
    key = normalize_column_name(name)
    return bool(RATING_NAME_PATTERN.search(key)) and not PUBLIC_RATING_NAME_PATTERN.search(key)


def find_named_columns(names: Sequence[str]) -> set[str]:
    """Return those of `names` that suggest a role."""
    return {name for name in names if is_rating_name(name) or map_columns([name], ROLE_ALIASES)}


def parse_named_scale(name: str) -> int | None:
    """Return the maximum in a name such as `Rating10` or `Score (1-100)`."""
    if match := SCALE_NAME_PATTERN.search(name):
        # `Rating 1` is the first of several ratings.
        return int(match[1]) if int(match[1]) in SCALES[2:] else None
    return None


def infer_roles(columns: Columns) -> dict[str, str]:
    """Map each role but `rating` to the name of the column that has it, if any."""
    names = list(columns)
    roles = {role: names[index] for role, index in map_columns(names, ROLE_ALIASES).items()}
    # With a title column, `movieId` may be an arbitrary key. Without one, it can only be a MovieLens id.
    if "title" not in roles:
        roles = {role: names[index] for role, index in map_columns(names, {"movielens": ["movie id"]}).items()} | roles
    for role in ("imdb", "tmdb"):
        # A column that is named after a site may hold that site's average rating.
        if role in roles and not roles[role].lower().endswith("id") and _is_mostly(columns[roles[role]], _is_rating):
            del roles[role]
    if name := roles.get("watched"):
        if _is_mostly(columns[name], lambda cell: len(re.findall(r"\d", cell)) > 3):
            roles.setdefault("date", name)
        elif normalize_column_name(name) == "status" and not _is_mostly(columns[name], parse_watch_status):
            del roles["watched"]
    return roles


def find_rating_candidates(columns: Columns) -> list[str]:
    """Return the names of the columns that may hold the member's own ratings."""
    names = list(filter(is_rating_name, columns))
    # `Rating` may hold certificates, and `Stars` actors.
    numeric_names = [name for name in names if _compute_share(columns[name], parse_written_rating)]
    own_names = [name for name in names if OWN_RATING_NAME_PATTERN.search(normalize_column_name(name))]
    # If no column holds numbers, the rows are rejected with the reason, and not imported as unrated.
    exact_indices = map_columns(names, {"rating": HISTORY_COLUMN_ALIASES["rating"]}).values()
    return own_names or numeric_names or [names[index] for index in exact_indices]


def suggest_roles(columns: Columns) -> dict[str, str]:
    """Guess the year and rating columns from their cells alone. The member must confirm the result."""
    tests: dict[str, Callable[[str], object]] = {"year": parse_year, "rating": _is_rating}
    names_by_role = {
        role: [name for name in columns if _is_mostly(columns[name], test)] for role, test in tests.items()
    }
    return {role: names[0] for role, names in names_by_role.items() if len(names) == 1}


def resolve_column_name(reference: str, names: Sequence[str], table_name: str) -> str:
    """Return the one of `names` that `reference` equals, ignoring case and punctuation if none does exactly."""
    if not reference or reference in names:
        return reference
    for name in names:
        if normalize_column_name(name) == normalize_column_name(reference):
            return name
    raise InputError(f"{table_name} has no usable column {quote_cell(reference)}. It has: {', '.join(names)[:200]}.")


def _is_rating(cell: str) -> bool:
    value, scale = parse_written_rating(cell)
    return value <= (scale or 10)


def _is_mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return _compute_share(cells, test) > 0.5


def _compute_share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    """Return the share of the first non-blank `cells` that `test` accepts. A `RowError` counts as False."""
    sample = [clean_text(cell) for cell in islice((cell for cell in cells if not is_blank(cell)), SAMPLE_CELL_COUNT)]
    accepted_count = 0
    for cell in sample:
        with suppress(RowError):
            accepted_count += bool(test(cell))
    return accepted_count / max(len(sample), 1)
