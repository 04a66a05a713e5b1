"""What named members gave one film, and what they wrote about it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from django.db.models import Window
from django.db.models.functions import RowNumber

from recsite.core import sql
from recsite.diary.models import NEWEST_FIRST, Viewing
from recsite.pages.members.directory import CLUBMATE_IDS_SQL, IS_NAMED_SQL

MAX_REVIEWS_PER_MEMBER = 3
# It starts from the named members, because ratings have no index by film.
NAMED_RATINGS_QUERY = f"""
    SELECT account.id, account.username, account.id IN ({CLUBMATE_IDS_SQL}) AND account.id != %s, (
        SELECT half_stars FROM ratings_rating
        WHERE rater_id = (SELECT id FROM ratings_rater WHERE member_id = account.id) AND film_id = %s
    ) AS half_stars, EXISTS (
        SELECT 1 FROM diary_viewing WHERE member_id = account.id AND film_id = %s AND NOT is_private AND review != ''
    ) AS has_review
    FROM accounts_user account WHERE {IS_NAMED_SQL}
"""


class NamedRating(NamedTuple):
    member_id: int
    username: str
    is_clubmate: bool
    stars: float | None  # None if the member only reviewed the film
    has_review: bool


class MeanRating(NamedTuple):
    stars: float
    rating_count: int


def find_named_ratings(viewer_id: int, film_id: int) -> list[NamedRating]:
    """Return each named member who rated or reviewed the film: clubmates first, then reviewers, then by stars."""
    query = f"SELECT * FROM ({NAMED_RATINGS_QUERY}) named WHERE half_stars IS NOT NULL OR has_review"
    rows = sql.fetch_rows(query, [viewer_id, viewer_id, film_id, film_id])
    ratings = [
        NamedRating(member_id, username, bool(is_clubmate), half_stars and half_stars / 2, bool(has_review))
        for member_id, username, is_clubmate, half_stars, has_review in rows
    ]
    return sorted(
        ratings,
        key=lambda rating: (not rating.is_clubmate, not rating.has_review, -(rating.stars or 0), rating.username),
    )


def compute_mean(ratings: Iterable[NamedRating]) -> MeanRating | None:
    """It needs no minimum count, because each of its terms is displayed."""
    stars = [rating.stars for rating in ratings if rating.stars]
    return MeanRating(fmean(stars), len(stars)) if stars else None


def get_reviews_by_member(ratings: Sequence[NamedRating], film_id: int) -> defaultdict[int, list[Viewing]]:
    """Return the newest `MAX_REVIEWS_PER_MEMBER` reviews of each member of `ratings`, by member id."""
    reviews: defaultdict[int, list[Viewing]] = defaultdict(list)
    if member_ids := [rating.member_id for rating in ratings if rating.has_review]:
        viewings = Viewing.objects.filter(member__in=member_ids, film=film_id, is_private=False).exclude(review="")
        ranked = viewings.annotate(rank=Window(RowNumber(), partition_by="member", order_by=NEWEST_FIRST))
        for viewing in ranked.filter(rank__lte=MAX_REVIEWS_PER_MEMBER).defer("search_text").order_by("rank"):
            reviews[viewing.member_id].append(viewing)
    return reviews
