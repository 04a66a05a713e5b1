"""Nights as one member may see them. Pages and the API read only these values, so the privacy rules are all here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from recsite.accounts.models import User
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.clubs.models import Club
from recsite.core import sql
from recsite.nights.models import Attendance, Ballot, Candidate, Night
from recsite.nights.votes import Tally, count_votes, select_winner
from recsite.ratings.models import Rating

# Raw SQL, because it runs on every home page and usually finds nothing.
AWAITING_NIGHTS_QUERY = f"""
    SELECT night.id FROM clubs_membership membership
    JOIN nights_attendance attendance ON attendance.membership_id = membership.id
    JOIN nights_night night ON night.id = attendance.night_id
    WHERE membership.member_id = %s AND attendance.reply = '{Attendance.Reply.PENDING}' AND (
        night.film_id IS NOT NULL OR (night.closes_at > %s AND NOT night.is_canceled
            AND NOT EXISTS (SELECT 1 FROM nights_ballot WHERE attendance_id = attendance.id))
    ) AND night.club_id = coalesce(%s, night.club_id) ORDER BY night.id DESC LIMIT %s
"""


class CandidateDetails(NamedTuple):
    """The counts are None until the vote has closed."""

    film: FilmSummary
    approval_count: int | None
    veto_count: int | None


class AttendeeDetails(NamedTuple):
    member: User
    has_voted: bool
    reply: str
    stars: float | None  # the current rating of the screened film: only the viewer's or a named member's


@dataclass(frozen=True)
class NightDetails:
    night: Night
    candidates: list[CandidateDetails]  # in the ballot's order, or best first once the vote has closed
    attendees: list[AttendeeDetails]
    own_attendance: AttendeeDetails | None
    chosen_film: FilmSummary | None  # the vote's winner, or the only candidate
    screened_film: FilmSummary | None
    is_tie: bool

    @property
    def film(self) -> FilmSummary | None:
        return self.screened_film if self.night.is_screened else self.chosen_film

    @property
    def ballot_count(self) -> int:
        return sum(attendee.has_voted for attendee in self.attendees)

    @property
    def present_attendees(self) -> list[AttendeeDetails]:
        return [attendee for attendee in self.attendees if attendee.reply != Attendance.Reply.DECLINED]

    @property
    def is_all_vetoed(self) -> bool:
        return bool(self.candidates) and all(candidate.veto_count for candidate in self.candidates)

    @property
    def awaits_reply(self) -> bool:
        own = self.own_attendance
        return bool(self.screened_film and own and own.reply == Attendance.Reply.PENDING)


def get_planned_nights(club: Club) -> QuerySet[Night]:
    """Soonest first, and the canceled ones last."""
    return club.nights.filter(film=None).order_by("is_canceled", "starts_at", "id")


def get_screenings(club: Club) -> QuerySet[Night]:
    return club.nights.exclude(film=None).order_by("-screened_on", "-id")


def get_awaiting_nights(member_id: int, limit: int, club_id: int | None = None) -> list[Night]:
    """Return the newest nights that await the member's ballot or reply, in one club or in all."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    night_ids = [night_id for (night_id,) in sql.fetch_rows(AWAITING_NIGHTS_QUERY, [member_id, now, club_id, limit])]
    return list(Night.objects.filter(pk__in=night_ids).select_related("club").order_by("-id")) if night_ids else []


def load_night_details(nights: Sequence[Night], viewer_id: int) -> list[NightDetails]:
    """Runs at most four queries. Withdrawn films are included, as on a member's own lists."""
    if not nights:
        return []
    tallies_by_night = defaultdict[int, list[Tally]](list)
    tallies = count_votes(Candidate.objects.filter(night__in=nights))
    film_ids = {tally.film_id for tally in tallies} | {night.film_id for night in nights if night.film_id}
    films = {film.id: film for film in get_film_summaries(list(film_ids), include_withdrawn=True)}
    for tally in tallies:
        if tally.film_id in films:
            tallies_by_night[tally.night_id].append(tally)
    attendees_by_night = _load_attendees(nights, viewer_id)
    return [
        _build_details(night, tallies_by_night[night.pk], attendees_by_night[night.pk], films, viewer_id)
        for night in nights
    ]


def _build_details(
    night: Night, tallies: list[Tally], attendees: list[AttendeeDetails], films: dict[int, FilmSummary], viewer_id: int
) -> NightDetails:
    if night.is_vote_closed:
        tallies = sorted(tallies, key=lambda tally: tally.sort_key)
        chosen = select_winner(tallies)
        candidates = [CandidateDetails(films[row.film_id], row.approval_count, row.veto_count) for row in tallies]
        is_tie = bool(chosen and len(tallies) > 1 and tallies[1].sort_key[:2] == chosen.sort_key[:2])
    else:
        chosen, is_tie = tallies[0] if tallies and night.closes_at is None else None, False
        candidates = [CandidateDetails(films[tally.film_id], None, None) for tally in tallies]
    return NightDetails(
        night,
        candidates,
        attendees,
        own_attendance=next((attendee for attendee in attendees if attendee.member.pk == viewer_id), None),
        chosen_film=films[chosen.film_id] if chosen else None,
        screened_film=films.get(night.film_id or 0),
        is_tie=is_tie,
    )


def _load_attendees(nights: Sequence[Night], viewer_id: int) -> defaultdict[int, list[AttendeeDetails]]:
    attendances = list(
        Attendance.objects.filter(night__in=nights)
        .select_related("membership__member")
        .annotate(has_voted=Exists(Ballot.objects.filter(attendance=OuterRef("pk"))))
        .order_by(Lower("membership__member__username"))
    )
    film_ids = {night.pk: night.film_id for night in nights if night.film_id}
    members = (attendance.membership.member for attendance in attendances)
    stars = _load_visible_stars(members, set(film_ids.values()), viewer_id)
    attendees_by_night = defaultdict[int, list[AttendeeDetails]](list)
    for attendance in attendances:
        member, is_confirmed = attendance.membership.member, attendance.reply == Attendance.Reply.CONFIRMED
        member_stars = stars.get((member.pk, film_ids[attendance.night_id])) if is_confirmed else None
        attendee = AttendeeDetails(member, attendance.has_voted, attendance.reply, member_stars)
        attendees_by_night[attendance.night_id].append(attendee)
    return attendees_by_night


def can_view_stars(member: User, viewer_id: int) -> bool:
    return member.is_named or member.pk == viewer_id


def _load_visible_stars(
    members: Iterable[User], film_ids: Collection[int], viewer_id: int
) -> dict[tuple[int | None, int], float]:
    """Return stars by member id and film id."""
    member_ids = {member.pk for member in members if can_view_stars(member, viewer_id)}
    ratings = Rating.objects.filter(rater__member__in=member_ids, film__in=film_ids)
    rows = ratings.values_list("rater__member", "film", "half_stars")
    return {(member_id, film_id): half_stars / 2 for member_id, film_id, half_stars in rows}
