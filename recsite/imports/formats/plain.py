"""Any table with named columns: films, links, tags or a data set's ratings. GroupLens's CSV files are such tables."""

from functools import partial

from recsite.catalog.attributes import ID_FIELDS
from recsite.catalog.columns import parse_film_row
from recsite.catalog.provenance import SourcePriority
from recsite.core.errors import InputError
from recsite.imports.formats.licenses import GROUPLENS
from recsite.imports.formats.protocol import CandidateFile, FileSpec
from recsite.tabular.tables import Table

ID_COLUMNS = (*ID_FIELDS, "own_id")
GROUPLENS_FILM_COLUMNS = {"movielens", "title", "genres"}
# The headers that identify one person's export from another site.
PERSONAL_EXPORT_ALIASES = {"history": ["your rating", "letterboxd uri", "average rating", "rated at"]}
README_PREFIX_BYTES = 1 << 14


def detect_format(candidate: CandidateFile) -> FileSpec | None:
    table = candidate.table
    if table is None or not _has_film_columns(table):
        return None
    _validate_columns(table)
    parse_row = partial(parse_film_row, source_id_kind=f"own:{candidate.dataset_name}")
    # Anyone can use this layout, so only GroupLens's own README implies its license.
    readme = candidate.directory_files.get("readme.txt")
    license_text = GROUPLENS if readme and b"GroupLens" in readme.read(README_PREFIX_BYTES) else ""
    if table.has_columns("user", "rating"):
        return FileSpec("Table of ratings", table, parse_row, license=license_text)
    if table.columns.keys() == GROUPLENS_FILM_COLUMNS:
        return FileSpec("MovieLens films", table, parse_row, SourcePriority.CATALOG, license_text)
    kind = (
        "tags"
        if table.has_columns("tag")
        else "films"
        if table.has_columns("title") or table.has_columns("description")
        else "film ids"
    )
    note = f"{table.file.path} has no user column, so its ratings were not read. For one member's, use --member."
    notes = {note} if table.has_columns("rating") else set()
    return FileSpec(f"Table of {kind}", table, parse_row, license=license_text, notes=notes)


def _has_film_columns(table: Table) -> bool:
    """A single generic header, such as `name` or `date`, is not enough."""
    return len(table.columns.keys() - {"date"}) > 1 or table.remap_columns({"title": ["title"]}).has_columns("title")


def _validate_columns(table: Table) -> None:
    if not any(map(table.has_columns, ID_COLUMNS)):
        table.require_any_column("title")
    if table.has_columns("user"):
        table.require_any_column("rating", "tag")
    elif (
        table.has_columns("title")
        and table.remap_columns(PERSONAL_EXPORT_ALIASES).has_columns("history")
        and not table.has_columns("description")
    ):
        raise InputError(f"{table.file.path} is one person's own history. Import it with --member NAME.")
    elif table.has_columns("rating") and not table.has_columns("title") and not table.has_columns("description"):
        table.require_any_column("user")
