"""Netflix: one CSV file of dated viewings, with neither years nor ids. Only its title marks an episode.

A profile's viewing activity has the columns `Title` and `Date`. The copy of an account's data has one row per play.
"""

import re
from collections import Counter
from functools import partial

from recsite.member_data.formats.specs import (
    Omission,
    TableSpec,
    Upload,
    UploadSpec,
    override_aliases,
    require_one_person,
)
from recsite.member_data.models import Kind
from recsite.member_data.sheets.columns import is_rating_name
from recsite.tabular.tables import Row, Table, normalize_column_name

FILE_NAME_PATTERN = re.compile("netflix|viewing.?(history|activity)")
SEASON_WORDS = "season|series|staffel|saison|temporada|stagione|seizoen|s[äæe]song?|sezon|kausi|сезон|シーズン|시즌"
PART_WORDS = r"part(?:ie|e)?|teil|deel|vol(?:umen?|\.)|book|collection|chapter"
EPISODE_PATTERN = re.compile(
    rf"""^:  # The show has been withdrawn.
    | :\ (?:(?:{SEASON_WORDS})\ ?\d+\w? | \d+\S?\ (?:{SEASON_WORDS}) | (?:limited\ |mini-?)s[eé]ries?) \ ?(?::|$)
    | :\ (?:{SEASON_WORDS}|{PART_WORDS})\ \w+\ ?:
    | :\ (?:[eé]pisod(?:e|io)|folge|aflevering)\ \d+$
    | ^([^:]+):\ \1(?:\ \w+)?:  # `Show: Show 2: Title`
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Some shows name no season. A film series shares its prefix too, but has fewer titles.
MIN_EPISODES_WITHOUT_SEASON = 13
SHORT_DURATION_PATTERN = re.compile(r"0?0:0\d:\d\d")


def detect_format(upload: Upload) -> UploadSpec | None:
    specs = [spec for table in upload.find_tables() if (spec := _build_table_spec(table))]
    return UploadSpec("Netflix viewing history", specs) if specs else None


def _build_table_spec(table: Table) -> TableSpec | None:
    names = set(map(normalize_column_name, table.header)) - {""}
    if has_plays := names >= {"title", "starttime", "supplementalvideotype"}:
        table = override_aliases(
            table, user=["profile name"], date=["start time"], duration=["duration"], extra=["supplemental video type"]
        )
        require_one_person(table)
    elif table.columns.keys() != {"title", "date"} or "date" not in names or any(map(is_rating_name, table.header)):
        return None
    titles = set(table.iter_column("title"))
    episode_titles = set(filter(EPISODE_PATTERN.search, titles))
    # A custom sheet may have the same two columns.
    if not (has_plays or episode_titles or FILE_NAME_PATTERN.search(table.file.name)):
        return None
    prefix_counts = Counter(map(_get_prefix, titles))
    episode_titles |= {
        title for title in titles if ": " in title and prefix_counts[_get_prefix(title)] >= MIN_EPISODES_WITHOUT_SEASON
    }
    return TableSpec(table, Kind.VIEWING, classify_row=partial(_classify_row, episode_titles), merges_plays=True)


def _get_prefix(title: str) -> str:
    return title.partition(": ")[0]


def _classify_row(episode_titles: set[str], row: Row) -> str:
    if row.get("extra") or SHORT_DURATION_PATTERN.fullmatch(row.get("duration")):
        return Omission.EXCERPT
    return Omission.SHOW if row.get("title") in episode_titles else Kind.VIEWING
