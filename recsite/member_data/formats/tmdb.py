"""TMDB: one CSV file of ratings out of 10, or of a list. Films and shows are mixed, and are numbered separately."""

from functools import partial

from recsite.core.errors import InputError
from recsite.member_data.formats.media_types import is_show_type
from recsite.member_data.formats.specs import Omission, TableSpec, Upload, UploadSpec, infer_list_kind, override_aliases
from recsite.member_data.models import Kind
from recsite.tabular.tables import Row, Table
from recsite.tabular.values import is_blank


def detect_format(upload: Upload) -> UploadSpec | None:
    tables = [table for table in upload.find_tables() if table.has_columns("tmdb", "season")]
    specs = [_build_table_spec(table, upload) for table in tables]
    return UploadSpec("TMDB export", specs) if specs else None


def _build_table_spec(table: Table, upload: Upload) -> TableSpec:
    # `Rating` is the public average.
    table = override_aliases(table, rating=["your rating"], type=["type"])
    for column, header_name in (("type", "Type"), ("rating", "Your Rating")):
        if not table.has_columns(column):
            raise InputError(f"{table.name} looks like a TMDB export, but has no {header_name} column.")
    named_kind = Kind.SEEN if "favo" in table.file.name else infer_list_kind(table)
    unrated_kind = upload.options.kind or named_kind or Kind.WATCHLIST
    return TableSpec(table, Kind.RATING, 10, classify_row=partial(_classify_row, unrated_kind), has_show_ids=True)


def _classify_row(unrated_kind: str, row: Row) -> str:
    if is_show_type(row.get("type")) or not is_blank(row.get("season")):
        return Omission.SHOW
    return unrated_kind if is_blank(row.get("rating")) else Kind.RATING
