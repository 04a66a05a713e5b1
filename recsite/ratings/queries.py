"""Hot reads of ratings and flags, in raw SQL. Each is tested against its ORM equivalent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.contrib.auth.models import AnonymousUser

from recsite.accounts.models import User
from recsite.core import sql
from recsite.ratings.feedback import combine_feedback
from recsite.ratings.models import FilmFlag, Rater
from recsite.ratings.packing import PACKED_FLAG_SQL, PACKED_RATING_SQL, PACKED_VIEWING_SQL, PackedRatings
from recsite.ratings.services import TimestampedRating

# One row each for the ratings, the likes and the viewings, and one for each other flag kind that the member has used.
# A last row has the candidates of the member's ambiguous import rows.
# The diary and imports are higher layers, but reading their tables here keeps this one query that cannot be stale.
HISTORY_QUERY = """
    SELECT 'ratings', {ratings} FROM ratings_rating
    WHERE rater_id = (SELECT id FROM ratings_rater WHERE member_id = %s) {film_filter}
    UNION ALL
    SELECT 'likes', {likes} FROM ratings_filmflag WHERE member_id = %s AND kind = 'liked' {film_filter}
    UNION ALL
    SELECT 'viewings', {viewings} FROM diary_viewing WHERE member_id = %s AND film_id > 0 {film_filter}
    UNION ALL
    SELECT kind, {film_ids} FROM ratings_filmflag WHERE member_id = %s AND kind != 'liked' {film_filter} GROUP BY kind
    UNION ALL
    SELECT 'candidates', {candidate_ids} FROM histories_importrow
    WHERE history_import_id IN (SELECT id FROM histories_historyimport WHERE member_id = %s AND state = 'done')
        AND outcome = 'doubtful' AND kind NOT IN ('watchlist', 'list-item')
"""
RATING_QUERY = """
    SELECT half_stars, timestamp FROM ratings_rating
    WHERE rater_id = (SELECT id FROM ratings_rater WHERE member_id = %s) AND film_id = %s
"""


@dataclass(frozen=True)
class History:
    """One person's ratings and flagged film ids, read once per request. A visitor's is empty."""

    member_id: int | None = None
    ratings: PackedRatings = field(default_factory=PackedRatings)
    watchlist: frozenset[int] = frozenset()
    seen: frozenset[int] = frozenset()  # flagged as seen, or in the diary
    hidden: frozenset[int] = frozenset()
    # The films offered for an import row that awaits the member's selection. The member has probably seen one.
    import_candidates: frozenset[int] = frozenset()
    # These two have times but no stars. A film occurs in `viewings` once for each diary entry.
    likes: PackedRatings = field(default_factory=PackedRatings)
    viewings: PackedRatings = field(default_factory=PackedRatings)

    @cached_property
    def liked(self) -> frozenset[int]:
        return frozenset(self.likes.film_ids.tolist())

    @cached_property
    def feedback(self) -> PackedRatings:
        """The input of `best`. It includes pseudo-ratings, so its stars must never be displayed."""
        return combine_feedback(self.ratings, self.likes, self.viewings)

    @cached_property
    def stars(self) -> dict[int, float]:
        """By film id."""
        return dict(zip(self.ratings.film_ids.tolist(), self.ratings.stars.tolist(), strict=True))

    @cached_property
    def excluded_film_ids(self) -> set[int]:
        """The films that must not be recommended."""
        return {*self.stars, *self.seen, *self.hidden, *self.liked, *self.import_candidates}


def get_history(user: User | AnonymousUser, *, film_id: int | None = None) -> History:
    """Ignores the flags of a kind that `History` has no field for."""
    if user.pk is None:
        return History()
    film_filter, parameters = ("", [user.pk]) if film_id is None else ("AND film_id = %s", [user.pk, film_id])
    query = HISTORY_QUERY.format(
        ratings=sql.build_concat_aggregate(PACKED_RATING_SQL),
        likes=sql.build_concat_aggregate(PACKED_FLAG_SQL),
        viewings=sql.build_concat_aggregate(PACKED_VIEWING_SQL.format(unix_time=sql.build_unix_time("watched_on"))),
        film_ids=sql.build_concat_aggregate("film_id"),
        candidate_ids=sql.build_concat_aggregate("candidate_ids"),
        film_filter=film_filter,
    )
    text_by_kind = dict(sql.fetch_rows(query, [*parameters * 4, user.pk]))
    ratings, likes, viewings = (
        PackedRatings.from_text(text_by_kind[kind] or "") for kind in ("ratings", "likes", "viewings")
    )
    return History(
        user.pk,
        ratings,
        watchlist=_parse_film_ids(text_by_kind.get(FilmFlag.Kind.WATCHLIST, "")),
        seen=_parse_film_ids(text_by_kind.get(FilmFlag.Kind.SEEN, "")).union(viewings.film_ids.tolist()),
        hidden=_parse_film_ids(text_by_kind.get(FilmFlag.Kind.HIDDEN, "")),
        # The text is a sequence of JSON arrays.
        import_candidates=frozenset(map(int, re.findall(r"\d+", text_by_kind["candidates"] or ""))),
        likes=likes,
        viewings=viewings,
    )


def _parse_film_ids(text: str) -> frozenset[int]:
    return frozenset(map(int, text.split()))


def get_rater_history(rater: Rater) -> History:
    """Return the ratings of `rater`, without flags."""
    return History(rater.member_id, get_ratings_by_rater([rater.pk]).get(rater.pk, PackedRatings()))


def get_ratings_by_rater(rater_ids: Sequence[int]) -> dict[int, PackedRatings]:
    """Return the ratings by ascending rater id. Omits a rater who has none."""
    query = f"""
        SELECT rater_id, {sql.build_concat_aggregate(PACKED_RATING_SQL)} FROM ratings_rating
        WHERE rater_id IN ({sql.make_placeholders(rater_ids) or "NULL"}) GROUP BY rater_id ORDER BY rater_id
    """
    return {rater_id: PackedRatings.from_text(text) for rater_id, text in sql.fetch_rows(query, rater_ids)}


def get_rating(member: User, film_id: int) -> TimestampedRating | None:
    """Return the current rating, in the form that `save_rating` takes to restore it."""
    rows = sql.fetch_rows(RATING_QUERY, [member.pk, film_id])
    return next((TimestampedRating(half_stars / 2, timestamp) for half_stars, timestamp in rows), None)
