"""The input and the output of a format detector."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import shorten

from recsite.catalog.attributes import ID_FIELDS
from recsite.catalog.columns import COLUMN_ALIASES
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import Row, Table, find_table
from recsite.tabular.values import clean_text

UNKNOWN_FILM_MESSAGE = "no film has this id, and the row gives no title; import the films too"
# The columns that identify the film of a rating. A table of ratings sets no other attribute.
RATED_FILM_COLUMNS = (*ID_FIELDS, "own_id", "title", "year", "released", "genres")
RATING_ONLY_COLUMNS = {"user", "rating", "date"}
RATING_COLUMNS = {*RATED_FILM_COLUMNS, *RATING_ONLY_COLUMNS}
MAX_NOTE_LENGTH = 500

type FormatDetector = Callable[[CandidateFile], FileSpec | None]


@dataclass
class CandidateFile:
    """A file whose format is not known yet. `directory_files` has the files of its directory, by lowercase name."""

    file: SourceFile
    directory_files: dict[str, SourceFile]
    dataset_name: str

    def list_siblings(self) -> list[CandidateFile]:
        return [replace(self, file=file) for file in self.directory_files.values() if file is not self.file]

    @cached_property
    def first_lines(self) -> list[str]:
        return [line for line in self.file.text_prefix.splitlines() if line.strip()][:5]

    @cached_property
    def table(self) -> Table | None:
        return find_table(self.file, COLUMN_ALIASES)


@dataclass(frozen=True)
class FileSpec:
    """How to read a file of a known format."""

    format_name: str
    table: Table
    parse_row: Callable[[Row], FilmRecord]
    priority: SourcePriority = SourcePriority.TABLE
    license: str = ""
    # The maximum rating, if the format defines it.
    scale: int | None = None
    scale_starts_at_zero: bool = False
    # The name of the directory or file, set after detection.
    source: str = ""
    notes: set[str] = field(default_factory=set)

    def read_record(self, row: Row) -> FilmRecord:
        record = self.parse_row(row)
        record.priority, record.source, record.license = self.priority, self.source, self.license
        return record

    def describe_unused_columns(self) -> str:
        """Return a note that names the columns that the import ignores, or "" if there are none."""
        table, columns = self.table, self.table.columns.keys()
        used_columns = columns & RATING_COLUMNS if self.has_ratings else columns - RATING_ONLY_COLUMNS
        used_indices = {table.columns[name] for name in used_columns}
        names = [clean_text(name) for index, name in enumerate(table.header) if index not in used_indices]
        # A tag's rater and date are dropped by design, and a format without a header has no unknown columns.
        if not any(names) or not table.header_line or table.has_columns("user", "tag"):
            return ""
        listed_names = shorten(", ".join(filter(None, names)), MAX_NOTE_LENGTH)
        return f"Columns of {table.file.path} that were not read: {listed_names}."

    @property
    def has_ratings(self) -> bool:
        return self.table.has_columns("user", "rating")
