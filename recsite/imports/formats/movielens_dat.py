"""MovieLens 1M and 10M, and MovieTweetings: cells delimited by `::`, with no header."""

import re

from recsite.catalog.cells import normalize_names
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord, build_film_record
from recsite.imports.formats.licenses import GROUPLENS
from recsite.imports.formats.protocol import CandidateFile, FileSpec
from recsite.tabular.tables import Row, build_headerless_table
from recsite.tabular.values import parse_id, parse_imdb_id

# The pattern of a line, whose first group is the film id, and the column names, by file kind.
LAYOUTS = {
    "ratings": (r"\d+::(\d+)::[\d.,]+(::\d*)?", ["user", "own_id", "rating", "date"]),
    "tags": (r"\d+::(\d+)::.+::\d+", ["user", "own_id", "tag", "date"]),
    "films": (r"(\d+)::(?:(?!::).)+::(?:(?!::).)*", ["own_id", "title", "genres"]),
}
# MovieTweetings identifies films by IMDb id, padded to seven digits. MovieLens's ids are shorter.
MIN_IMDB_ID_DIGITS = 7


def detect_format(candidate: CandidateFile) -> FileSpec | None:
    for line in candidate.first_lines:
        for kind, (pattern, columns) in LAYOUTS.items():
            if match := re.fullmatch(pattern, line.strip()):
                table = build_headerless_table(candidate.file, "::", columns)
                if len(match[1]) >= MIN_IMDB_ID_DIGITS:
                    return FileSpec(f"MovieTweetings {kind}", table, _parse_row, scale=10, scale_starts_at_zero=True)
                return FileSpec(
                    f"MovieLens {kind} (.dat)", table, _parse_row, SourcePriority.CATALOG, GROUPLENS, scale=5
                )
    return None


def _parse_row(row: Row) -> FilmRecord:
    cell = row.get("own_id")
    ids: dict[str, int | str | None]
    ids = {"imdb": parse_imdb_id(cell)} if len(cell) >= MIN_IMDB_ID_DIGITS else {"movielens": parse_id(cell, "film id")}
    record = build_film_record(ids, row.get("title"), genre_labels=row.get("genres").split("|"))
    record.keywords += normalize_names([row.get("tag")])
    return record
