"""Movary: separate CSV files of ratings out of 10, of viewings and of the watchlist."""

from recsite.member_data.formats.specs import TableSpec, Upload, UploadSpec, override_aliases
from recsite.member_data.models import Kind
from recsite.tabular.tables import Table, normalize_column_name

FILM_COLUMN_NAMES = {"title", "year", "tmdbid", "imdbid"}
OPTIONAL_COLUMN_NAMES = {"comment", "location", ""}
KINDS_BY_COLUMN_NAME = {"userrating": Kind.RATING, "watchedat": Kind.VIEWING, "addedat": Kind.WATCHLIST}


def detect_format(upload: Upload) -> UploadSpec | None:
    specs = [spec for table in upload.find_tables() if (spec := _build_table_spec(table))]
    specs.sort(key=lambda spec: spec.kind != Kind.RATING)
    return UploadSpec("Movary export", specs) if specs else None


def _build_table_spec(table: Table) -> TableSpec | None:
    # The names are common ones, so any other column marks a custom sheet, whose scale is unknown.
    names = set(map(normalize_column_name, table.header)) - OPTIONAL_COLUMN_NAMES
    for name, kind in KINDS_BY_COLUMN_NAME.items():
        if names == {*FILM_COLUMN_NAMES, name}:
            table = override_aliases(table, rating=["user rating"], date=["watched at", "added at"], review=["comment"])
            return TableSpec(table, kind, scale=10)
    return None
