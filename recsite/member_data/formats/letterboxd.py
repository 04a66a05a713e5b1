"""Letterboxd: a ZIP of CSV files with no film ids, or one of those files."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, pairwise, takewhile

from recsite.lists.models import MAX_LIST_NAME_LENGTH
from recsite.member_data.formats.specs import Omission, TableSpec, Upload, UploadSpec, build_list_table
from recsite.member_data.models import Kind
from recsite.tabular.measuring import measure_files, measure_table
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import Row, Table, find_table, normalize_column_name
from recsite.tabular.values import clean_text

# In parsing order, so that a film that is rated or logged is not also flagged as seen.
KINDS_BY_FILE_NAME = {
    "ratings.csv": Kind.RATING,
    "reviews.csv": Kind.VIEWING,
    "diary.csv": Kind.VIEWING,
    "watched.csv": Kind.SEEN,
    "films.csv": Kind.LIKED,
    "watchlist.csv": Kind.WATCHLIST,
}
# `Date` is when the entry was made, which for an undated review is no viewing date.
VIEWING_ALIASES = {
    **{name: [name] for name in ("year", "rating", "rewatch", "review", "tags", "letterboxd_uri")},
    "title": ["name"],
    "date": ["watched date"],
}
LIST_MARKER = "Letterboxd list export"
LIST_ITEM_ALIASES = {"position": ["position"], "title": ["name"], "year": ["year"], "note": ["description"]}


def detect_format(upload: Upload) -> UploadSpec | None:
    known_files = [
        file for name in KINDS_BY_FILE_NAME for file in upload.files if file.name == name and _lists_films(file)
    ]
    list_files = [file for file in upload.files if _is_list_file(file, is_alone=len(upload.files) == 1)]
    tables = upload.find_tables(known_files or None) if known_files or not list_files else []
    specs = [
        *_build_film_specs(upload, [table for table in tables if table.has_columns("letterboxd_uri")]),
        *_build_list_specs(list_files),
    ]
    return UploadSpec("Letterboxd export", specs) if specs else None


def _lists_films(file: SourceFile) -> bool:
    """A custom list can be named watchlist.csv, and likes/reviews.csv lists other people's reviews."""
    directory_name = file.path.parent.name
    return directory_name != "lists" and (directory_name != "likes" or file.name == "films.csv")


def _is_list_file(file: SourceFile, *, is_alone: bool) -> bool:
    return (is_alone or file.path.parent.name == "lists") and LIST_MARKER in file.text_prefix[:100]


def _build_film_specs(upload: Upload, tables: list[Table]) -> list[TableSpec]:
    has_ratings_file = any(table.file.name == "ratings.csv" for table in tables)
    rating_specs, other_specs, review_keys = [], [], Counter[tuple[str, ...]]()

    def classify_viewing(row: Row) -> str:
        """A dated review is in both files. reviews.csv is parsed first, and its row stands for both."""
        key = tuple(map(row.get, ("letterboxd_uri", "title", "year", "date")))
        if "review" in row.columns:
            review_keys[key] += 1
        elif review_keys[key]:
            review_keys[key] -= 1
            return Omission.REVIEWED
        return Kind.VIEWING

    for table in tables:
        if (viewing_table := table.remap_columns(VIEWING_ALIASES)).has_columns("date"):
            measure_table(viewing_table)
            other_specs.append(TableSpec(viewing_table, Kind.VIEWING, classify_row=classify_viewing))
            # ratings.csv has the current opinion, which the diary may disagree with.
            if not has_ratings_file and table.has_columns("rating"):
                rating_specs.append(TableSpec(table, Kind.RATING, skip_unrated=True))
        elif table.has_columns("rating"):
            rating_specs.append(TableSpec(table, Kind.RATING))
        else:
            kind = KINDS_BY_FILE_NAME.get(table.file.name) or upload.resolve_list_kind(table)
            other_specs.append(TableSpec(table, kind, skip_watched=kind == Kind.SEEN))
    return rating_specs + other_specs


def _build_list_specs(files: list[SourceFile]) -> Iterator[TableSpec]:
    """A list's file has two tables: one row about the list, then its items."""
    measure_files(files)
    names = set[str]()
    for file in sorted(files, key=lambda file: file.path.stem):
        if not ((table := find_table(file, LIST_ITEM_ALIASES)) and table.has_columns("position", "title")):
            continue
        measure_table(table)
        line, metadata = _read_list_metadata(table)
        base_name = clean_text(metadata.get("name", "")) or file.path.stem
        # Letterboxd allows two lists of one name.
        numbered_names = (f"{base_name[: MAX_LIST_NAME_LENGTH - 8]} ({number})" for number in count(2))
        name = base_name[:MAX_LIST_NAME_LENGTH]
        if name in names:
            name = next(numbered for numbered in numbered_names if numbered not in names)
        names.add(name)
        yield TableSpec(build_list_table(table, [(line, [name, metadata.get("description", "")])]), Kind.LIST)
        yield TableSpec(table, Kind.LIST_ITEM, list_name=name)


def _read_list_metadata(table: Table) -> tuple[int, dict[str, str]]:
    """Return the line of the row that describes the list, and its cells by column name."""
    rows = [row for row in takewhile(lambda row: row[0] < table.header_line, table.row_factory()) if any(row[1])]
    for (_, header), (line, cells) in pairwise(rows):
        if "name" in (column_names := list(map(normalize_column_name, header))):
            return line, dict(zip(column_names, cells, strict=False))
    return 1, {}
