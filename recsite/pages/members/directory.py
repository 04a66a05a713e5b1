"""Finding named members."""

from typing import NamedTuple

from django.contrib.auth.models import AnonymousUser
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower
from django.http import Http404

from recommender.taste_match import TasteMatch, compute_taste_match
from recsite.accounts.models import User
from recsite.clubs.models import Club, Membership
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History, get_ratings_by_rater

MAX_NAME_QUERY_LENGTH = 150
# `User.is_named` for raw SQL, in which `accounts_user` has the alias `account`.
IS_NAMED_SQL = f"account.privacy = '{User.Privacy.NAMED}' AND account.is_active"
# The ids of everybody who shares a club with one member, that member included.
CLUBMATE_IDS_SQL = """
    SELECT theirs.member_id FROM clubs_membership own JOIN clubs_membership theirs ON theirs.club_id = own.club_id
    WHERE own.member_id = %s
"""


class MemberSummary(NamedTuple):
    member: User
    is_clubmate: bool
    rating_count: int
    taste_match: TasteMatch | None  # None for the viewer


def get_named_member_or_404(viewer: User | AnonymousUser, username: str) -> User:
    """A visitor, an unknown name and a member who is not named all get the same error."""
    if viewer.is_authenticated and "\0" not in username and (member := _find_named().filter(username=username).first()):
        return member
    raise Http404("There is no such member.")


def list_named_members(history: History, name_query: str, rows: slice) -> list[MemberSummary]:
    """Return `rows` of the named members whose username contains `name_query`: clubmates first, then by name."""
    shared_memberships = Membership.objects.filter(
        member=OuterRef("pk"), club__in=Club.objects.joined_by(history.member_id)
    ).exclude(member=history.member_id)
    members = list(
        _find_named()
        .filter(username__icontains=name_query)
        .select_related("rater")
        .annotate(is_clubmate=Exists(shared_memberships))
        .order_by("-is_clubmate", Lower("username"), "id")[rows]
    )
    ratings_by_rater = get_ratings_by_rater([member.rater.pk for member in members])
    summaries = []
    for member in members:
        ratings = ratings_by_rater.get(member.rater.pk, PackedRatings())
        taste_match = None if member.pk == history.member_id else compute_taste_match(history.ratings, ratings)
        summaries.append(MemberSummary(member, member.is_clubmate, len(ratings), taste_match))
    return summaries


def _find_named() -> QuerySet[User]:
    return User.objects.filter(privacy=User.Privacy.NAMED, is_active=True)
