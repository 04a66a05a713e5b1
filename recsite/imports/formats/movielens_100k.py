"""MovieLens 100K. Its film ids are not those of the later sets, so its films are matched by title and year."""

import re
from functools import partial

from recsite.catalog.genres import GENRES
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord, build_film_record
from recsite.core.errors import RowError
from recsite.imports.formats.licenses import GROUPLENS
from recsite.imports.formats.protocol import CandidateFile, FileSpec
from recsite.tabular.tables import Row, build_headerless_table
from recsite.tabular.values import parse_id

RATING_LINE = re.compile(r"\d+\t\d+\t[\d.]+\t\d+\s*")
FILM_LINE = re.compile(r"\d+(\|[^|]*){4}(\|[01]){2,}\s*")
FILM_COLUMNS = ["own_id", "title", "released", "video_release_date", "imdb_url"]


def detect_format(candidate: CandidateFile) -> FileSpec | None:
    if any(map(RATING_LINE.fullmatch, candidate.first_lines)) and not candidate.table:
        table = build_headerless_table(candidate.file, "\t", ["user", "own_id", "rating", "date"])
        return FileSpec(
            "MovieLens 100K ratings", table, partial(_parse_row, genres=[]), SourcePriority.LIST, GROUPLENS, scale=5
        )
    if any(map(FILM_LINE.fullmatch, candidate.first_lines)):
        genres = _read_genre_names(candidate)
        table = build_headerless_table(candidate.file, "|", FILM_COLUMNS + genres)
        return FileSpec(
            "MovieLens 100K films", table, partial(_parse_row, genres=genres), SourcePriority.LIST, GROUPLENS
        )
    return None


def _read_genre_names(candidate: CandidateFile) -> list[str]:
    """Return the genre of each flag column, from `u.genre` or else in the published order."""
    if genre_file := candidate.directory_files.get("u.genre"):
        return list(build_headerless_table(genre_file, "|", ["name", "index"]).iter_column("name"))
    return ["unknown", *GENRES]


def _parse_row(row: Row, genres: list[str]) -> FilmRecord:
    if not (film_id := parse_id(row.get("own_id"), "film id")):
        raise RowError("the film id is empty")
    genre_labels = [genre for genre in genres if row.get(genre) == "1"]
    if row.get("title") == "unknown":
        raise RowError("the film's title is unknown")
    return build_film_record({"ml-100k": str(film_id)}, row.get("title"), genre_labels=genre_labels)
