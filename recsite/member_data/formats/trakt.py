"""Trakt: a ZIP of JSON arrays, or one of them. Ratings are out of 10, and an array may contain both shows and films."""

import re
from itertools import chain
from typing import Any

from recsite.catalog.titles import make_title_key
from recsite.member_data.formats.specs import TableSpec, Upload, UploadSpec
from recsite.member_data.models import Kind
from recsite.tabular.limits import Quantity
from recsite.tabular.measuring import measure_files, measure_table
from recsite.tabular.parsers.json import read_json, report_deep_nesting
from recsite.tabular.parsers.rows import check_cell_lengths, format_cell
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import Table

KINDS_BY_DATE_KEY = {
    "rated_at": Kind.RATING,
    "last_watched_at": Kind.SEEN,
    "watched_at": Kind.VIEWING,
    "listed_at": Kind.WATCHLIST,
}
# Matched against the end of a path, as in `ratings-movies-2.json`, `ratings/movies.json` or `lists/watchlist.json`.
PATH_PATTERN = re.compile(
    r"(^|/)((ratings|watched)[-/]movies|(watched-)?history|(lists-)?watchlist)(-movies)?(-\d+)?\.json$", re.IGNORECASE
)
COLUMNS = ["title", "year", "imdb", "tmdb", "rating", "date"]


def detect_format(upload: Upload) -> UploadSpec | None:
    files = [file for file in upload.files if len(upload.files) == 1 or PATH_PATTERN.search(str(file.path))]
    measure_files(files)
    specs = [spec for file in files if (spec := _build_table_spec(file, upload))]
    specs.sort(key=lambda spec: (spec.kind != Kind.RATING, spec.kind != Kind.VIEWING))
    return UploadSpec("Trakt export", specs) if specs else None


def _build_table_spec(file: SourceFile, upload: Upload) -> TableSpec | None:
    if not re.match(r'\s*+\[?\s*+\{.*"(movie|show|episode)"\s*:\s*\{', file.text_prefix, re.DOTALL):
        return None
    items = ((line, _coerce_to_dict(item)) for line, item in read_json(file))
    first_item = next(items)
    if not (date_key := next((key for key in KINDS_BY_DATE_KEY if key in first_item[1]), None)):
        return None
    rows, skipped_count = [], 0
    with report_deep_nesting(file):
        for line, item in chain([first_item], items):
            if _is_film(item):
                rows.append((line, cells := _extract_cells(item, date_key)))
                check_cell_lengths(file, line, cells)
                file.record_usage(Quantity.ROWS, len(rows))
            else:
                skipped_count += 1
    if skipped_count:
        upload.notes.append(f"Shows and episodes left out of {file.path}: {skipped_count:,}.")
    table = Table(file, rows.__iter__, COLUMNS, {column: index for index, column in enumerate(COLUMNS)})
    measure_table(table)
    kind = KINDS_BY_DATE_KEY[date_key]
    return TableSpec(table, kind, scale=10, skip_watched=kind == Kind.SEEN)


def _is_film(item: dict[str, Any]) -> bool:
    return "movie" in item and make_title_key(str(item.get("type", "movie"))) == "movie"


def _extract_cells(item: dict[str, Any], date_key: str) -> list[str]:
    movie = _coerce_to_dict(item["movie"])
    ids = _coerce_to_dict(movie.get("ids"))
    film_values = movie.get("title"), movie.get("year"), ids.get("imdb"), ids.get("tmdb")
    return list(map(format_cell, (*film_values, item.get("rating"), item.get(date_key))))


def _coerce_to_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
