"""Kaggle's `movies_metadata.csv` and `tmdb_5000_movies.csv`, whose `id` is TMDB's."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from recsite.catalog.cells import normalize_names, parse_description, parse_languages, parse_poster_url, parse_runtime
from recsite.catalog.countries import normalize_country
from recsite.catalog.records import FilmRecord, build_film_record
from recsite.core.errors import RowError
from recsite.imports.formats.licenses import TMDB
from recsite.imports.formats.protocol import CandidateFile, FileSpec
from recsite.tabular.parsers.rows import NumberedRow
from recsite.tabular.tables import Row, Table
from recsite.tabular.values import clean_text, parse_id, parse_imdb_id, parse_release_year

REQUIRED_COLUMNS = "id", "title", "original_title", "original_language", "overview", "release_date"
OPTIONAL_COLUMNS = "imdb_id", "genres", "keywords", "poster_path", "runtime", "production_countries"
COLUMN_ALIASES = {name: [name] for name in (*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS)}
TWO_DIGIT_YEAR_DATE = re.compile(r"\d\d?[-/.]\w{1,3}[-/.](\d\d)")
AMBIGUOUS_CENTURY_NOTE = (
    "Some release dates have two-digit years that fit either century, as a spreadsheet saves them. "
    "Those years were left unknown; the file as published has them in full."
)


def detect_format(candidate: CandidateFile) -> FileSpec | None:
    table = candidate.table.remap_columns(COLUMN_ALIASES) if candidate.table else None
    if table is None or not table.has_columns(*REQUIRED_COLUMNS):
        return None
    notes: set[str] = set()
    repaired_table = replace(table, row_factory=partial(_join_split_rows, table))
    return FileSpec("TMDB films (Kaggle)", repaired_table, partial(_parse_row, notes=notes), license=TMDB, notes=notes)


def _join_split_rows(table: Table) -> Iterator[NumberedRow]:
    """Yield the rows, rejoining each that an unquoted line break in its overview has split in two."""
    column_count, overview_index = len(table.header), table.columns["overview"]
    tail_length = column_count - overview_index
    pending: NumberedRow | None = None
    for line, cells in table.row_factory():
        if pending and cells and not any(cells[tail_length:]) and len(cells) >= tail_length:
            yield (
                pending[0],
                [*pending[1][:overview_index], f"{pending[1][overview_index]} {cells[0]}", *cells[1:tail_length]],
            )
            pending = None
        elif any(cells):
            if pending:
                yield pending
            pending = (line, cells) if len(cells) > overview_index and not any(cells[overview_index + 1 :]) else None
            if not pending:
                yield line, cells
    if pending:
        yield pending


def _parse_row(row: Row, notes: set[str]) -> FilmRecord:
    ids: dict[str, int | str | None]
    ids = {"imdb": parse_imdb_id(row.get("imdb_id")), "tmdb": parse_id(row.get("id"), "TMDB id")}
    title = row.get("title") or row.get("original_title")
    record = build_film_record(
        ids, title, _parse_release_year(row.get("release_date"), notes), _parse_name_list(row.get("genres"))
    )
    record.alternate_titles += normalize_names([row.get("original_title")])
    record.keywords = normalize_names([*record.keywords, *_parse_name_list(row.get("keywords"))])
    record.description = parse_description(row.get("overview"))
    record.attributes |= {
        "runtime": parse_runtime(row.get("runtime")),
        "languages": parse_languages(row.get("original_language")),
        "countries": normalize_names(map(normalize_country, _parse_name_list(row.get("production_countries")))),
    }
    if (path := row.get("poster_path")).startswith("/"):
        record.attributes["poster_url"] = parse_poster_url(f"https://image.tmdb.org/t/p/w342{path}")
    return record


def _parse_release_year(cell: str, notes: set[str]) -> int | None:
    if not (match := TWO_DIGIT_YEAR_DATE.fullmatch(cell)):
        return parse_release_year(cell)
    if 2000 + int(match[1]) > date.today().year:
        return 1900 + int(match[1])
    notes.add(AMBIGUOUS_CENTURY_NOTE)
    return None


def _parse_name_list(cell: str) -> list[str]:
    """Return the names in a list of objects, written as JSON or as a Python literal."""
    if not cell.startswith("["):
        return cell.split("|")
    try:
        items = json.loads(cell) if cell.startswith('[{"') else ast.literal_eval(cell)
        return [clean_text(item["name"]) for item in items]
    except (ValueError, SyntaxError, TypeError, KeyError, AttributeError, RecursionError, MemoryError) as error:
        raise RowError("its list of genres, keywords or countries cannot be read") from error
