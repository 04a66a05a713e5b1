"""A custom spreadsheet: a title or an id, and usually a year, a rating and a date. `sheets` maps its columns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from recsite.core.errors import RowError
from recsite.member_data.formats.media_types import is_show_type
from recsite.member_data.formats.specs import (
    Omission,
    TableSpec,
    Upload,
    UploadSpec,
    infer_list_kind,
    require_one_person,
)
from recsite.member_data.formats.watch_status import WatchStatus, parse_watch_status
from recsite.member_data.models import Kind
from recsite.member_data.sheets.columns import FILM_ROLES, is_rating_name
from recsite.member_data.sheets.content import extract_content
from recsite.member_data.sheets.mapping import Sheet, map_sheet
from recsite.tabular.options import NO_LIST
from recsite.tabular.tables import Row, Table
from recsite.tabular.values import is_blank

FORMAT_NAME = "Spreadsheet"
SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "average", "mean"}


def detect_format(upload: Upload) -> UploadSpec | None:
    tables = upload.find_all_tables()
    if len(upload.files) > 1:
        # An archive may hold files about anything, so only those that are evidently lists of films are read.
        tables = [table for table in tables if _has_films(table)]
        tables = tables if len(tables) == 1 else list(filter(_has_ratings_or_list_name, tables))
    elif any(map(_has_films, tables)):
        if other_names := [table.sheet_name for table in tables if not _has_films(table)]:
            upload.notes.append(f"Sheets left out because they have no title column: {', '.join(other_names)[:200]}.")
        tables = list(filter(_has_films, tables))
    for table in tables:
        require_one_person(table)
    sheets = [map_sheet(content, upload.options) for content in map(extract_content, tables) if content.names]
    return build_upload_spec(sheets, upload) if sheets else None


def build_upload_spec(sheets: list[Sheet], upload: Upload) -> UploadSpec:
    """The spec has no tables while any of `sheets` has a question."""
    if any(sheet.mapping.questions for sheet in sheets):
        return UploadSpec(FORMAT_NAME, [], sheets)
    upload.notes.extend(note for sheet in sheets for note in _format_notes(sheet))
    specs = [spec for sheet in sheets if not sheet.options.is_skipped for spec in _build_table_specs(sheet)]
    return UploadSpec(FORMAT_NAME, specs, sheets)


def _has_films(table: Table) -> bool:
    return any(map(table.has_columns, (*FILM_ROLES, "movie_id")))


def _has_ratings_or_list_name(table: Table) -> bool:
    return any(map(is_rating_name, table.header)) or bool(infer_list_kind(table))


def _build_table_specs(sheet: Sheet) -> list[TableSpec]:
    mapping = sheet.mapping
    # `released` accepts a spreadsheet's serial dates as well as years.
    year_column = "released" if re.search("date|released$", mapping.roles.get("year", "").lower()) else "year"
    table = sheet.content.build_table(
        {year_column if role == "year" else role: name for role, name in mapping.roles.items()}
    )
    spec = TableSpec(
        table,
        Kind.RATING if table.has_columns("rating") else Kind.SEEN,
        scale=mapping.scale or 5,
        has_catalog_titles=True,
        classify_row=partial(_classify_row, mapping.kind),
        symbol_scale=mapping.symbol_scale,
        date_order=mapping.dates,
    )
    is_named_watchlist = mapping.kind == infer_list_kind(table) == Kind.WATCHLIST
    if is_named_watchlist and table.has_columns("rating") and not table.has_columns("watched"):
        return [spec._replace(classify_row=_classify_watchlist_row), spec._replace(skip_unrated=True)]
    return [spec]


def _classify_watchlist_row(row: Row) -> str:
    return Omission.SHOW if is_show_type(row.get("type")) else Kind.WATCHLIST


def _classify_row(unrated_kind: str, row: Row) -> str:
    if row.get("title").lower().removesuffix(":") in SUMMARY_LABELS and not row.get("year"):
        raise RowError("it looks like a total of the other rows; if it is a film, add its year")
    if is_show_type(row.get("type")):
        return Omission.SHOW
    if not is_blank(rating := row.get("rating")):
        status = None
        with suppress(RowError):
            status = parse_watch_status(row.get("watched"))
        if status != WatchStatus.UNWATCHED:
            return Kind.RATING
        if rating.strip("0.,"):  # Some sheets give an unwatched film 0.
            raise RowError("it has a rating, but is marked as not watched")
    if unrated_kind == NO_LIST:
        return Omission.UNRATED
    if "watched" not in row.columns:
        return unrated_kind
    match parse_watch_status(row.get("watched")):
        case WatchStatus.WATCHED:
            return Kind.SEEN
        case WatchStatus.DROPPED:
            return Omission.UNFINISHED
    return Kind.WATCHLIST


def _format_notes(sheet: Sheet) -> Iterator[str]:
    content, options, mapping = sheet
    if options.is_skipped:
        yield f"You left out {mapping.name}."
        return
    roles = (
        f"{name} ({role.replace('_', ' ')})" if name.lower() != role else name for role, name in mapping.roles.items()
    )
    yield f"Columns of {mapping.name} that were used: {', '.join(roles)}."
    if unused_names := [
        name for name in (*content.names, *content.dropped_names) if name not in mapping.roles.values()
    ]:
        yield f"Columns of {mapping.name} that were not used: {', '.join(unused_names)[:200]}."
    if mapping.scale:
        yield f"The ratings in {mapping.name} were read as out of {mapping.scale}."
    dates = content.cells_by_name.get(mapping.roles.get("date", ""), [])
    if any(len(cell) == 4 and cell.isdecimal() for cell in dates):
        yield f"A date in {mapping.name} that is only a year was read as 1 January."
