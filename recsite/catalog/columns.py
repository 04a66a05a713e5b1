"""The columns of an operator's tables of films and ratings, and the parser of their film columns."""

from recsite.catalog.attributes import ATTRIBUTES, ID_FIELDS, MAX_SERIES_POSITION
from recsite.catalog.cells import normalize_names, parse_bounded_integer
from recsite.catalog.records import FilmRecord, build_film_record
from recsite.tabular.tables import ColumnAliases, Row
from recsite.tabular.values import parse_release_year

MAX_SOURCE_ID_LENGTH = 200
COLUMN_ALIASES: ColumnAliases = {
    "user": ["userId", "user", "rater", "raterId", "username", "member", "memberId"],
    "rating": ["rating", "stars", "score", "your rating"],
    "date": ["timestamp", "rated at", "date rated", "date", "time"],
    "own_id": ["filmId", "itemId", "item"],
    "released": ["release date", "released"],
    "tag": ["tag"],
    "original_title": ["original title"],
    "series_position": ["series position", "position in series", "series number"],
    **{attribute.column_key: attribute.aliases for attribute in ATTRIBUTES},
}


def parse_film_row(row: Row, source_id_kind: str = "own") -> FilmRecord:
    """Parse the film columns of `row`. `source_id_kind` is the id kind of its `own_id` column."""
    values = {
        attribute.name: value
        for attribute in ATTRIBUTES
        if attribute.column_key in row.columns and (value := attribute.parse_cell(row.get(attribute.column_key)))
    }
    ids = {kind: values.pop(field_name, None) for kind, field_name in ID_FIELDS.items()}
    ids[source_id_kind] = row.get("own_id")[:MAX_SOURCE_ID_LENGTH]
    year = values.pop("year", None) or parse_release_year(row.get("released"))
    record = build_film_record(ids, values.pop("title", ""), year, values.pop("genres", ()))
    record.alternate_titles += normalize_names([row.get("original_title"), *values.pop("titles", ())])
    record.series_position = parse_bounded_integer(row.get("series_position"), "series position", MAX_SERIES_POSITION)
    record.keywords = normalize_names([*record.keywords, *values.pop("keywords", ()), row.get("tag")])
    record.description, record.directors = values.pop("description", ""), values.pop("directors", ())
    record.attributes.update(values)
    return record
