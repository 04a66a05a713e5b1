"""The contents of a member's page. The caller checks that the viewer may see it."""

from dataclasses import dataclass
from typing import NamedTuple

from recommender.algorithms.data import MIN_LIKED_STARS
from recommender.neighbors import SharedRating, list_shared_ratings
from recommender.taste_match import TasteMatch, compute_taste_match
from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.core import sql
from recsite.diary.queries import DiaryEntry, build_entries, find_shareable_viewings
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History, get_ratings_by_rater

# Ties go to the most rewatched film, then the best known. A rating's date or a like would reveal more than the stars.
# The `CASE` keeps SQLite off the index of listed films.
FAVORITES_QUERY = f"""
    SELECT rating.film_id, rating.half_stars
    FROM ratings_rating rating JOIN catalog_film film ON film.id = rating.film_id
    WHERE rating.rater_id = (SELECT id FROM ratings_rater WHERE member_id = %s)
        AND rating.half_stars >= {2 * MIN_LIKED_STARS:g} AND CASE film.status WHEN '{Film.Status.LISTED}' THEN TRUE END
    ORDER BY rating.half_stars DESC, (
        SELECT count(*) FROM diary_viewing WHERE member_id = %s AND film_id = rating.film_id AND NOT is_private
    ) DESC, film.renown DESC, film.id
"""

type StarsByFilm = dict[int, float]


class RatedFilm(NamedTuple):
    film: FilmSummary
    stars: float


@dataclass(frozen=True)
class MemberComparison:
    """A member's ratings beside the viewer's. `taste_match` is None if they are the same person."""

    rating_count: int
    taste_match: TasteMatch | None
    agreements: list[SharedRating]
    disagreements: list[SharedRating]


def compare_with_viewer(member: User, history: History) -> MemberComparison:
    if member.pk == history.member_id:
        return MemberComparison(len(history.ratings), None, [], [])
    ratings = get_ratings_by_rater([member.rater.pk]).get(member.rater.pk, PackedRatings())
    return MemberComparison(
        len(ratings), compute_taste_match(history.ratings, ratings), *list_shared_ratings(history.ratings, ratings)
    )


def get_favorite_stars(member: User) -> StarsByFilm:
    """Return the stars of the listed films that `member` rated at least `MIN_LIKED_STARS`, best first."""
    rows = sql.fetch_rows(FAVORITES_QUERY, [member.pk, member.pk])
    return {film_id: half_stars / 2 for film_id, half_stars in rows}


def exclude_seen_films(stars_by_film: StarsByFilm, history: History) -> StarsByFilm:
    return {film_id: stars for film_id, stars in stars_by_film.items() if film_id not in history.excluded_film_ids}


def load_rated_films(stars_by_film: StarsByFilm, rows: slice) -> list[RatedFilm]:
    return [RatedFilm(film, stars_by_film[film.id]) for film in get_film_summaries(list(stars_by_film)[rows])]


def list_shared_entries(member: User, rows: slice) -> list[DiaryEntry]:
    return build_entries(member, find_shareable_viewings(member)[rows])
