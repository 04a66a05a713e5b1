"""The listed films that share a film's series or director. Raw SQL, since the film page is a hot path."""

from recsite.catalog.cells import make_name_key
from recsite.catalog.models import Credit, Film
from recsite.core import sql

# Given `status = 'listed'`, SQLite would scan an index of every listed film.
IS_LISTED_SQL = f"CASE status WHEN '{Film.Status.LISTED}' THEN TRUE END"
SERIES_QUERY = f"""
    SELECT id, series_position FROM catalog_film WHERE series = %s AND (id = %s OR {IS_LISTED_SQL})
    ORDER BY series_position NULLS LAST, year NULLS LAST, id
"""
DIRECTOR_QUERY = f"""
    SELECT id FROM catalog_film WHERE id <> %s AND {IS_LISTED_SQL}
    AND id IN (SELECT film_id FROM catalog_credit WHERE "key" = %s AND role = '{Credit.Role.DIRECTOR}')
    ORDER BY renown DESC, rating_count DESC, id LIMIT %s
"""
MAX_PRECEDING_PARTS = 2


def find_other_parts(film_id: int, series: str, limit: int) -> dict[int, int | None]:
    """Return the positions of up to `limit` parts of `series` around `film_id`, by film id, in viewing order."""
    parts = sql.fetch_rows(SERIES_QUERY, [series, film_id])
    index = next((index for index, (part_id, _) in enumerate(parts) if part_id == film_id), 0)
    others = [part for part in parts if part[0] != film_id]
    start = max(min(index - MAX_PRECEDING_PARTS, len(others) - limit), 0)
    return dict(others[start : start + limit])


def find_other_directed_ids(film_id: int, director: str, limit: int) -> list[int]:
    """Return the ids of the best-known films of `director`, other than `film_id`."""
    return [row[0] for row in sql.fetch_rows(DIRECTOR_QUERY, [film_id, make_name_key(director), limit])]
