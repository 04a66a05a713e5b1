"""Wikipedia's lists of American films, one JSON file per decade."""

from recsite.catalog.cells import parse_names, parse_poster_url
from recsite.catalog.models import Film
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord, build_film_record
from recsite.imports.formats.licenses import WIKIPEDIA
from recsite.imports.formats.protocol import CandidateFile, FileSpec
from recsite.posters.sources import use_served_width
from recsite.tabular.tables import Row
from recsite.tabular.values import parse_year

COLUMN_ALIASES = {name: [name] for name in ("title", "year", "cast", "genres", "href", "extract", "thumbnail")}


def detect_format(candidate: CandidateFile) -> FileSpec | None:
    table = candidate.table.remap_columns(COLUMN_ALIASES) if candidate.table else None
    if table is None or not table.has_columns("title", "year", "extract"):
        return None
    return FileSpec("Wikipedia film list", table, _parse_row, SourcePriority.LIST, WIKIPEDIA)


def _parse_row(row: Row) -> FilmRecord:
    year = parse_year(row.get("year"))
    # A novel's article can be linked from several of its adaptations, so the article alone is not an id.
    article = f"{year}/{row.get('href')}"[:200] if row.get("href") else None
    record = build_film_record({"wikipedia": article}, row.get("title"), year, row.get("genres").split("|"))
    record.description, record.description_kind = row.get("extract"), Film.DescriptionKind.LEAD
    record.attributes["cast"] = parse_names(row.get("cast"))
    record.attributes["poster_url"] = parse_poster_url(use_served_width(row.get("thumbnail")))
    return record
