"""A member's attendance and ballots, as a file of their export."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Q

from recsite.accounts.models import User
from recsite.catalog.titles import format_title
from recsite.member_data.registry import ExportTable
from recsite.nights.models import Attendance, Ballot, Night

COLUMNS = [
    "club",
    "night",
    "starts_at",
    "planned_by_you",
    "attendance",
    "approved",
    "vetoed",
    "screened",
    "screened_on",
]


def build_nights_table(member: User) -> ExportTable:
    """One row for each night that `member` planned or is listed at."""
    attendances = Attendance.objects.filter(membership__member=member)
    replies = dict(attendances.values_list("night", "reply"))
    ballots = Ballot.objects.filter(attendance__in=attendances).order_by("approvals__position")
    approved = _join_titles(ballots.values_list("attendance__night", "approvals__film__title", "approvals__film__year"))
    vetoed = _join_titles(ballots.values_list("attendance__night", "veto__film__title", "veto__film__year"))
    nights = Night.objects.filter(Q(pk__in=attendances.values("night")) | Q(creator__member=member))
    rows: list[Sequence[object]] = [
        (
            str(night.club),
            str(night),
            night.starts_at and night.to_local_time(night.starts_at).isoformat(),
            "true" if night.creator and night.creator.member_id == member.pk else "",
            "coming" if night.pk in replies and not night.is_screened else replies.get(night.pk),
            approved.get(night.pk),
            vetoed.get(night.pk),
            night.film and str(night.film),
            night.screened_on,
        )
        for night in nights.select_related("club", "creator", "film").order_by("id")
    ]
    return [COLUMNS, *rows]


def _join_titles(rows: Iterable[tuple[int, str | None, int | None]]) -> dict[int, str]:
    """Map each night id of the (night id, title, year) `rows` to its distinct films."""
    titles = defaultdict[int, list[str]](list)
    for night_id, title, year in dict.fromkeys(rows):
        if title:
            titles[night_id].append(format_title(title, year))
    return {night_id: "; ".join(names) for night_id, names in titles.items()}
