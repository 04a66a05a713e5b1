"""Approval voting with one veto for each attendee.

A vote closes by the clock, without a job. Its totals are counted from the ballots until something could change those,
such as a member leaving: `freeze_totals` stores them first, so a result never changes and never shows who left it.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, QuerySet
from django.db.models.functions import Coalesce
from django.http import Http404
from django.utils import timezone

from recsite.clubs.models import Membership
from recsite.nights.access import NOT_FOUND_MESSAGE, require_manager
from recsite.nights.models import Ballot, Candidate, Night


class Tally(NamedTuple):
    candidate_id: int
    night_id: int
    film_id: int
    position: int
    approval_count: int
    veto_count: int

    @property
    def sort_key(self) -> tuple[bool, int, int]:
        """Best first: not vetoed, then by approvals, and in a tie by position on the ballot."""
        return self.veto_count > 0, -self.approval_count, self.position


class BallotChoices(NamedTuple):
    approved_film_ids: frozenset[int]
    vetoed_film_id: int | None


def count_votes(candidates: QuerySet[Candidate]) -> list[Tally]:
    """Return a tally for each of `candidates`, by position. Only those of a closed vote may be shown."""
    counted = candidates.annotate(
        approval_count=Coalesce("final_approval_count", Count("approving_ballots", distinct=True)),
        veto_count=Coalesce("final_veto_count", Count("vetoing_ballots", distinct=True)),
    )
    rows = counted.order_by("position").values_list("id", "night", "film", "position", "approval_count", "veto_count")
    return list(map(Tally._make, rows))


def select_winner(tallies: Iterable[Tally]) -> Tally | None:
    """Return None if every film is vetoed or has no approval."""
    eligible = (tally for tally in tallies if tally.approval_count and not tally.veto_count)
    return min(eligible, key=lambda tally: tally.sort_key, default=None)


def freeze_totals(nights: QuerySet[Night]) -> None:
    """Store the totals of those `nights` whose vote has closed, unless they are stored already."""
    closed_nights = nights.filter(closes_at__lte=timezone.now())
    candidates = [
        Candidate(pk=tally.candidate_id, final_approval_count=tally.approval_count, final_veto_count=tally.veto_count)
        for tally in count_votes(Candidate.objects.filter(night__in=closed_nights, final_approval_count=None))
    ]
    Candidate.objects.bulk_update(candidates, ["final_approval_count", "final_veto_count"])


def lock_night(night: Night) -> None:
    """Lock and reload `night` for the rest of the transaction. Every change to a night starts with this."""
    try:
        night.refresh_from_db(from_queryset=Night.objects.select_for_update())
    except Night.DoesNotExist:
        raise Http404(NOT_FOUND_MESSAGE) from None
    if night.is_vote_closed:
        freeze_totals(Night.objects.filter(pk=night.pk))


def get_ballot_choices(night: Night, membership: Membership) -> BallotChoices | None:
    ballots = Ballot.objects.filter(attendance__night=night, attendance__membership=membership)
    rows = list(ballots.values_list("approvals__film", "veto__film"))
    return BallotChoices(frozenset(film_id for film_id, _ in rows if film_id), rows[0][1]) if rows else None


@transaction.atomic
def cast_ballot(
    night: Night, membership: Membership, approved_film_ids: Collection[int], vetoed_film_id: int | None
) -> None:
    """Replace the attendee's ballot. A veto overrides their approval of the same film."""
    lock_night(night)
    if not (attendance := night.attendances.filter(membership=membership).first()):
        raise PermissionDenied("Only the people who are coming can vote.")
    if not night.is_vote_open:
        raise ValidationError("This night has no open vote, so your ballot was not counted.")
    candidate_ids = dict(night.candidates.values_list("film", "id"))
    if not candidate_ids.keys() >= set(approved_film_ids):
        raise ValidationError({"approved": "One of these films is not in the vote."})
    if vetoed_film_id is not None and vetoed_film_id not in candidate_ids:
        raise ValidationError({"veto": "The vetoed film is not in the vote."})
    veto_id = None if vetoed_film_id is None else candidate_ids[vetoed_film_id]
    ballot, _ = Ballot.objects.update_or_create(attendance=attendance, defaults={"veto_id": veto_id})
    ballot.approvals.set({candidate_ids[film_id] for film_id in approved_film_ids if film_id != vetoed_film_id})


@transaction.atomic
def close_vote(night: Night, membership: Membership) -> None:
    require_manager(night, membership)
    lock_night(night)
    end_voting(night)


def end_voting(night: Night) -> None:
    """Close the vote of a locked `night`, if it has one that is still running."""
    if night.closes_at and not night.is_vote_closed:
        # JSON has milliseconds, and a client may send the value back unchanged.
        night.closes_at = timezone.now().replace(microsecond=0)
        night.save(update_fields=["closes_at"])
        freeze_totals(Night.objects.filter(pk=night.pk))
