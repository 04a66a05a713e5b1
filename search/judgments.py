"""Read a table of judged queries: `query`, a film's reference or title, and optionally `year`, `grade` and `group`."""

from math import isfinite
from pathlib import Path
from typing import NamedTuple

from recsite.catalog.matching import Matcher, find_candidate_ids
from recsite.catalog.models import Film
from recsite.catalog.queries import FILM_REFERENCE_PATTERN, resolve_references
from recsite.core.errors import InputError, RowError, quote_cell
from recsite.tabular.sources import open_source
from recsite.tabular.tables import Row, Table, find_table
from recsite.tabular.values import parse_year
from search.algorithms.evaluation import Judgments

COLUMN_ALIASES = {
    "query": ("query",),
    "grade": ("grade",),
    "group": ("group",),
    "film": ("film",),
    "movieId": ("movieId", "movielens id"),
    "tmdbId": ("tmdbId",),
    "imdbId": ("imdbId",),
    "title": ("title",),
    "year": ("year",),
}
REFERENCE_PREFIXES = {"film": "", "movieId": "movielens:", "tmdbId": "tmdb:", "imdbId": "imdb:"}


class Judgment(NamedTuple):
    group: str
    query: str
    reference: str  # "" if `title` and `year` identify the film
    title: str
    year: int | None
    grade: float


def read_judgments(path: Path) -> tuple[dict[str, Judgments], int]:
    """Return the judgments by group, and the number of rows whose film is not in the catalog. May raise `InputError`.

    A row without a group is in the group "".
    """
    with open_source(path) as source:
        table = next(filter(None, (find_table(file, COLUMN_ALIASES) for file in source.files)), None)
        if table is None:
            raise InputError(f"{path.name} is not a table with the columns query, film and grade.")
        table.require_any_column("query")
        table.require_any_column(*REFERENCE_PREFIXES, "title")
        rows = [_parse_row(table, row) for row in table.iter_rows()]
    film_ids = _resolve_film_ids(rows)
    judgments_by_group: dict[str, Judgments] = {}
    for row, film_id in zip(rows, film_ids, strict=True):
        if film_id and row.grade:
            judgments_by_group.setdefault(row.group, {}).setdefault(row.query, {})[film_id] = row.grade
    return judgments_by_group, film_ids.count(None)


def _resolve_film_ids(rows: list[Judgment]) -> list[int | None]:
    """Return each row's film id, or None if its film is unknown or ambiguous."""
    ids_by_reference = resolve_references({row.reference for row in rows})
    matcher = Matcher(Film.objects.listed(), find_candidate_ids((row.title for row in rows if not row.reference), []))

    def resolve_film_id(row: Judgment) -> int | None:
        if row.reference:
            return ids_by_reference.get(row.reference)
        match = matcher.match_record(row.title, row.year, {})
        if match.film:
            return match.film.pk
        return match.other_candidates[0].pk if row.year is None and len(match.other_candidates) == 1 else None

    return list(map(resolve_film_id, rows))


def _parse_row(table: Table, row: Row) -> Judgment:
    try:
        return _parse_judgment(row)
    except RowError as error:
        raise InputError(f"{table.file.path}, line {row.line}: {error}.") from error


def _parse_judgment(row: Row) -> Judgment:
    reference = next((prefix + row.get(column) for column, prefix in REFERENCE_PREFIXES.items() if row.get(column)), "")
    if (reference or not row.get("title")) and not FILM_REFERENCE_PATTERN.fullmatch(reference):
        raise RowError(f"{quote_cell(reference)} does not name a film")
    try:
        grade = float(row.get("grade").replace(",", ".") or 1)
    except ValueError:
        grade = -1
    if not (isfinite(grade) and grade >= 0):
        raise RowError(f"the grade {quote_cell(row.get('grade'))} is not a non-negative number")
    year = None if reference else parse_year(row.get("year"))
    return Judgment(row.get("group"), row.get("query"), reference, row.get("title"), year, grade)
