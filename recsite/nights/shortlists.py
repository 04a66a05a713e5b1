"""A club's shortlist as one member may see it.

The group's ranking has every attendee's predicted stars. Only the viewer's and named members' leave this module, and
nothing is derived from the others': with an average, subtraction would reveal them.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError

from recommender.groups import MAX_GROUP_SIZE, get_group_recommendations
from recommender.moods.parts import Mood
from recommender.query import RecommendationQuery
from recommender.reasons import Reason
from recsite.accounts.models import User
from recsite.catalog.queries import FilmSummary
from recsite.clubs.models import Membership
from recsite.nights.access import resolve_attendees
from recsite.nights.queries import can_view_stars
from recsite.ratings.queries import get_history

LINK_STRENGTHS = {"series": 3, "director": 3, "audience": 2, "tag": 1, "actor": 1, "": 0}


class MemberStars(NamedTuple):
    member: User
    stars: float
    is_rating: bool  # rather than a prediction, which only a rewatch can be


class GroupReason(NamedTuple):
    members: list[User]  # those for whom the cited film raises the pick's score
    reason: Reason  # as it is for the first of them


class Pick(NamedTuple):
    film: FilmSummary
    watchlist_count: int
    member_stars: list[MemberStars]
    reasons: list[GroupReason]


class Shortlist(NamedTuple):
    picks: list[Pick]
    notice: str
    mood: Mood | None
    has_more: bool


def get_shortlist(
    viewer: Membership, attendee_ids: Collection[int], query: RecommendationQuery, rows: slice, *, allow_rewatches: bool
) -> Shortlist:
    """`attendee_ids` are member ids, and need not include the viewer's."""
    members = [membership.member for membership in resolve_attendees(viewer.club, attendee_ids)]
    if len(members) > MAX_GROUP_SIZE:
        raise ValidationError({"attendees": f"A shortlist is for at most {MAX_GROUP_SIZE} people."})
    histories = [get_history(member) for member in members]
    # Without ratings a prediction is everybody's, and says nothing of the member.
    visible_indices = [
        index
        for index, member in enumerate(members)
        if can_view_stars(member, viewer.member_id) and histories[index].stars
    ]
    visible_indices.sort(key=lambda index: members[index].pk != viewer.member_id)
    screened_ids = () if allow_rewatches else viewer.club.nights.exclude(film=None).values_list("film", flat=True)
    ranking = get_group_recommendations(
        histories,
        query,
        rows.start,
        rows.stop,
        allow_rewatches=allow_rewatches,
        excluded_film_ids=set(screened_ids),
        explained_indices=visible_indices,
    )
    picks, citation_counts = [], Counter[int]()
    for film in ranking.films:
        member_stars = [
            MemberStars(members[index], ranking.predicted_stars[film.id][index], film.id in histories[index].stars)
            for index in visible_indices
        ]
        member_reasons = [(members[index], ranking.explanations[index].get(film.id, [])) for index in visible_indices]
        reasons = _select_reasons(member_reasons, citation_counts)
        citation_counts.update(group_reason.reason.film.id for group_reason in reasons)
        picks.append(Pick(film, ranking.watchlist_counts[film.id], member_stars, reasons))
    return Shortlist(picks, ranking.notice, ranking.mood, ranking.has_more)


def _select_reasons(
    member_reasons: Sequence[tuple[User, list[Reason]]], citation_counts: Counter[int]
) -> list[GroupReason]:
    """Prefer a cited film that is closely linked, that several members share, and that earlier picks do not cite.

    `citation_counts` is by cited film id. A second reason needs another member, and another link that is no actor.
    """
    citations = defaultdict[int, list[tuple[User, Reason]]](list)
    for member, reasons in member_reasons:
        for reason in reasons:
            citations[reason.film.id].append((member, reason))
    group_reasons = [GroupReason([member for member, _ in pairs], pairs[0][1]) for pairs in citations.values()]

    def compute_priority(candidate: GroupReason) -> tuple[bool, int]:
        film, _, link = candidate.reason
        return not link.is_weak, LINK_STRENGTHS[link.kind] + len(candidate.members) - citation_counts[film.id]

    if not group_reasons:
        return []
    first, *others = sorted(group_reasons, key=compute_priority, reverse=True)
    for candidate in others:
        link = candidate.reason.link
        is_informative = not link.is_weak and link.kind != "actor" and link != first.reason.link
        if is_informative and set(candidate.members) - set(first.members):
            return [first, candidate]
    return [first]
