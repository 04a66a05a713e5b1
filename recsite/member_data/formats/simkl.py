"""Simkl: one CSV file of films, shows and anime, each with a status and perhaps a rating out of 10."""

import re

from recsite.member_data.formats.media_types import is_film_type, is_show_type
from recsite.member_data.formats.specs import Omission, TableSpec, Upload, UploadSpec, override_aliases
from recsite.member_data.formats.watch_status import WatchStatus, parse_watch_status
from recsite.member_data.models import Kind
from recsite.tabular.tables import Row, Table
from recsite.tabular.values import is_blank

# An anime film is listed with one episode.
FIRST_EPISODE_PATTERN = re.compile(r"((s0*1)?e)?0*1?", re.IGNORECASE)


def detect_format(upload: Upload) -> UploadSpec | None:
    specs = [_build_table_spec(table) for table in upload.find_tables() if table.has_columns("simkl")]
    return UploadSpec("Simkl export", specs) if specs else None


def _build_table_spec(table: Table) -> TableSpec:
    table = override_aliases(table, type=["type"], watchlist=["watchlist"], episode=["last ep watched"])
    table.require_any_column("type")
    table.require_any_column("watchlist")
    return TableSpec(table, Kind.RATING, scale=10, classify_row=_classify_row, has_show_ids=True)


def _classify_row(row: Row) -> str:
    has_episodes = not FIRST_EPISODE_PATTERN.fullmatch(row.get("episode"))
    if is_show_type(row.get("type")) or (has_episodes and not is_film_type(row.get("type"))):
        return Omission.SHOW
    if not is_blank(row.get("rating")):
        return Kind.RATING
    match parse_watch_status(row.get("watchlist")):
        case WatchStatus.WATCHED:
            return Kind.SEEN
        case WatchStatus.DROPPED:
            return Omission.UNFINISHED
    return Kind.WATCHLIST
