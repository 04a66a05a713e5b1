"""The input (`Upload`) and the output (`UploadSpec`) of a format reader."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from recsite.catalog.columns import COLUMN_ALIASES
from recsite.core.errors import InputError
from recsite.member_data.models import Kind
from recsite.tabular.dates import DateOrder
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.measuring import measure_files, measure_table
from recsite.tabular.options import ImportOptions
from recsite.tabular.parsers.rows import NumberedRow
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import ColumnAliases, Row, Table, find_sheet_tables

if TYPE_CHECKING:
    from recsite.member_data.sheets.mapping import Sheet

HISTORY_COLUMN_ALIASES: ColumnAliases = {
    **{column: COLUMN_ALIASES[column] for column in ("user", "original_title", "year", "imdb", "tmdb")},
    "title": [*COLUMN_ALIASES["title"], "film name", "movie name", "titel", "titre", "título", "titolo"],
    "rating": ["your rating", "my rating", "rating", "stars", "my score", "score"],
    "date": ["rated at", "date rated", "watched date", "date watched", "date added", "added at", "timestamp", "date"],
    "movielens": ["movielens id"],
    "released": COLUMN_ALIASES["released"],
    "type": ["title type"],
    "list": ["list"],
    # Used only for format detection.
    "letterboxd_uri": ["letterboxd uri"],
    "const": ["const"],
    "position": ["position"],
    "movie_id": ["movie id"],
    "average": ["average rating"],
    "simkl": ["simkl id"],
    "season": ["season number"],
}
FILE_NAME_PATTERNS = {Kind.WATCHLIST: "watch.?list|wish.?list|to.?watch", Kind.SEEN: "(?<!un)(watched|seen)"}
MAX_TABLES = 30
MAX_SHEETS = 60


class Omission(StrEnum):
    """A reason to leave a row out. Each value is the subject of the note that counts such rows."""

    SHOW = "Shows and episodes"
    UNFINISHED = "Dropped films"
    UNRATED = "Films without a rating"
    EXCERPT = "Trailers and plays of a few minutes"
    RESUMED = "Further plays of a film on one day"
    REVIEWED = "Repeats of entries in reviews.csv"


class TableSpec(NamedTuple):
    """A table, and the options for parsing its rows."""

    table: Table
    # Empty if the `list` column gives the kind of each row.
    kind: str
    # The maximum rating.
    scale: int = 5
    # Whether titles may have the form `Matrix, The (1999)`.
    has_catalog_titles: bool = False
    # Skip rows without a rating, which otherwise count as seen.
    skip_unrated: bool = False
    # Skip films that an earlier table has as rated or seen.
    skip_watched: bool = False
    # Returns the `Kind` of a row in place of `kind`, or an `Omission`. It may raise `RowError`.
    classify_row: Callable[[Row], str] | None = None
    # Whether the `tmdb` column also numbers shows, so that it identifies a film only if the row's `type` says so.
    has_show_ids: bool = False
    # The maximum of a rating that is written as star symbols.
    symbol_scale: int = 5
    # Takes precedence over `ImportOptions.dates`.
    date_order: DateOrder | None = None
    # The list that the items of the table belong to, unless it has a `list` column.
    list_name: str = ""
    # Whether the viewings of a film on one day are one viewing that was paused.
    merges_plays: bool = False


class UploadSpec(NamedTuple):
    """A recognized upload: the display name of its format, and its tables in parsing order."""

    format: str
    tables: list[TableSpec]
    # The custom sheets that `tables` were built from.
    sheets: Sequence[Sheet] = ()


@dataclass
class Upload:
    """The files of an upload. Tables are cached, because several readers may inspect the same file."""

    files: list[SourceFile]
    options: ImportOptions
    notes: list[str] = field(default_factory=list)
    _tables: dict[SourceFile, list[Table]] = field(default_factory=dict)

    def find_tables(self, files: list[SourceFile] | None = None) -> list[Table]:
        """Return the tables with a known column in `files`, which defaults to all files. Each sheet is a table."""
        return [table for table in self.find_all_tables(files) if table.columns]

    def find_all_tables(self, files: list[SourceFile] | None = None) -> list[Table]:
        """Like `find_tables`, but include the tables in which no column is known."""
        files = self.files if files is None else files
        if len(files) > MAX_TABLES:
            raise InputError(f"This archive has more than {MAX_TABLES} files to search. Upload just your ratings.")
        new_files = [file for file in files if file not in self._tables]
        measure_files(new_files)
        for file in new_files:
            self._tables[file] = tables = find_sheet_tables(file, HISTORY_COLUMN_ALIASES)
            if len(tables) > MAX_SHEETS:
                raise InputError(f"{file.path} has more than the limit of {MAX_SHEETS} sheets.")
            for table in tables:
                measure_table(table)
        return [table for file in files for table in self._tables[file]]

    def resolve_list_kind(self, table: Table) -> str:
        """Return the kind of a table without ratings, from `options.kind` or else from its file name."""
        if kind := self.options.kind or infer_list_kind(table):
            return kind
        raise AmbiguousInputError(
            f"{table.name} has no rating column. If it is a list of films, say which list, "
            "or name the file watchlist.csv or watched.csv.",
            option="kind",
        )


def infer_list_kind(table: Table) -> str:
    """Return the kind that the sheet name or else the file name of `table` implies, or an empty string."""
    names = table.sheet_name.lower(), table.file.name
    return next(
        (kind for name in names for kind, pattern in FILE_NAME_PATTERNS.items() if re.search(pattern, name)), ""
    )


def require_one_person(table: Table) -> None:
    if table.has_columns("user") and len(set(table.iter_column("user")) - {""}) > 1:
        raise InputError(f"{table.name} holds the ratings or viewings of several people. Keep only your own rows.")


def build_list_table(source: Table, rows: Sequence[NumberedRow]) -> Table:
    """Return a table of lists that `source` implies. Each of `rows` has a name and a description."""
    return replace(source, row_factory=rows.__iter__, header=["", ""], columns={"title": 0, "note": 1}, header_line=0)


def override_aliases(table: Table, **column_aliases: list[str]) -> Table:
    return table.remap_columns({**HISTORY_COLUMN_ALIASES, **column_aliases})
