"""The latest favorites of a member's named clubmates, for the home page."""

from collections import defaultdict
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.core import sql
from recsite.pages.members.directory import CLUBMATE_IDS_SQL, IS_NAMED_SQL
from recsite.ratings.packing import PACKED_RATING_SQL, PackedRatings
from recsite.ratings.queries import History

# Bounds the cost in a very large club. The most recently signed in come first.
MAX_CLUBMATE_COUNT = 30
# A film with a private diary entry is left out, since being "latest" would date the viewing.
FAVORITES_QUERY = f"""
    SELECT username, (
        SELECT {{ratings}} FROM ratings_rating rating
        WHERE rater_id = (SELECT id FROM ratings_rater WHERE member_id = clubmate.id)
            AND half_stars >= {2 * MIN_LIKED_STARS:g} AND timestamp > 0 AND NOT EXISTS (
                SELECT 1 FROM diary_viewing WHERE member_id = clubmate.id AND film_id = rating.film_id AND is_private
            )
    ) FROM (
        SELECT id, username FROM accounts_user account WHERE id IN ({CLUBMATE_IDS_SQL}) AND id != %s AND {IS_NAMED_SQL}
        ORDER BY last_login DESC NULLS LAST, id LIMIT {MAX_CLUBMATE_COUNT}
    ) clubmate
"""


class ClubmateFavorite(NamedTuple):
    film: FilmSummary
    stars_by_username: dict[str, float]


def find_clubmate_favorites(history: History, limit: int) -> list[ClubmateFavorite]:
    """Return films that the member has not seen: each clubmate's latest, then each one's second latest, and so on."""
    query = FAVORITES_QUERY.format(ratings=sql.build_concat_aggregate(PACKED_RATING_SQL))
    rows = sql.fetch_rows(query, [history.member_id, history.member_id])
    favorites = {username: PackedRatings.from_text(text) for username, text in sorted(rows) if text}
    if not favorites:
        return []
    latest = [_select_latest_unseen(ratings, history, limit) for ratings in favorites.values()]
    interleaved = (film_id for turn in zip_longest(*latest) for _, film_id in sorted(filter(None, turn), reverse=True))
    film_ids = list(islice(dict.fromkeys(interleaved), limit))
    stars_by_film: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for username, ratings in favorites.items():
        is_selected = np.isin(ratings.film_ids, film_ids)
        for film_id, stars in zip(
            ratings.film_ids[is_selected].tolist(), ratings.stars[is_selected].tolist(), strict=True
        ):
            stars_by_film[film_id][username] = stars
    return [ClubmateFavorite(film, stars_by_film[film.id]) for film in get_film_summaries(film_ids)]


def _select_latest_unseen(ratings: PackedRatings, history: History, limit: int) -> list[tuple[int, int]]:
    """Return (timestamp, film id) pairs, newest first."""
    order = np.lexsort((ratings.stars, ratings.timestamps))[::-1]
    pairs = zip(ratings.timestamps[order].tolist(), ratings.film_ids[order].tolist(), strict=True)
    return list(islice((pair for pair in pairs if pair[1] not in history.excluded_film_ids), limit))
