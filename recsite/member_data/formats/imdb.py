"""IMDb: one CSV file of ratings out of 10, or of the watchlist, whose films may be rated too.

Before 2018 both had the layout of a list, with the columns `position`, `created` and `You rated`.
"""

from recsite.core.errors import InputError
from recsite.member_data.formats.specs import TableSpec, Upload, UploadSpec, infer_list_kind, override_aliases
from recsite.member_data.models import Kind
from recsite.tabular.tables import Table

RATING_ALIASES = ["your rating", "you rated"]


def detect_format(upload: Upload) -> UploadSpec | None:
    specs = [spec for table in upload.find_tables() if _is_imdb_table(table) for spec in _build_table_specs(table)]
    return UploadSpec("IMDb export", specs) if specs else None


def _is_imdb_table(table: Table) -> bool:
    # A custom spreadsheet with a `Const` column may have its `Rating` column on any scale.
    has_imdb_rating = override_aliases(table, rating=RATING_ALIASES).has_columns("rating")
    has_custom_rating = table.has_columns("rating") and not has_imdb_rating
    return (table.has_columns("const") or table.has_columns("type")) and not has_custom_rating


def _build_table_specs(table: Table) -> list[TableSpec]:
    if not table.has_columns("imdb"):
        raise InputError(f"{table.file.path} looks like an IMDb export, but has no Const column.")
    if (old_table := override_aliases(table, rating=["you rated"], date=["created"])).has_columns("rating"):
        # Only a watchlist has unrated rows.
        if all(old_table.iter_column("rating")) and infer_list_kind(table) != Kind.WATCHLIST:
            return [TableSpec(old_table, Kind.RATING, scale=10)]
        # There `created` is the date of listing, not of rating.
        undated_table = override_aliases(table, rating=["you rated"], date=[])
        return [TableSpec(old_table, Kind.WATCHLIST), TableSpec(undated_table, Kind.RATING, 10, skip_unrated=True)]
    if table.has_columns("position"):
        watchlist = TableSpec(override_aliases(table, date=["created"]), Kind.WATCHLIST)
        ratings = TableSpec(table, Kind.RATING, scale=10, skip_unrated=True)
        return [watchlist, ratings] if table.has_columns("rating") else [watchlist]
    if not table.has_columns("rating"):
        raise InputError(f"{table.file.path} looks like an IMDb export, but has no Your Rating column.")
    return [TableSpec(table, Kind.RATING, scale=10)]
