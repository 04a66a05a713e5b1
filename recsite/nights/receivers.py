from recsite.clubs.models import Membership
from recsite.nights.models import Candidate, Night
from recsite.nights.votes import count_votes, freeze_totals


def freeze_club_totals(instance: Membership, **_: object) -> None:
    """A `pre_delete` receiver, because the membership's ballots are deleted with it."""
    freeze_totals(Night.objects.filter(attendances__membership=instance))


def merge_night_films(kept: int, merged: int, **_: object) -> None:
    nights = Night.objects.filter(candidates__film=kept).filter(candidates__film=merged)
    freeze_totals(nights)
    for night in nights:
        _merge_candidates(night, [kept, merged])
    Candidate.objects.filter(film=merged).update(film=kept)
    Night.objects.filter(film=merged).update(film=kept)


def _merge_candidates(night: Night, film_ids: list[int]) -> None:
    """Move the votes to the earlier candidate, or in a closed vote to the better placed, which keeps the result."""
    tallies = count_votes(night.candidates.filter(film__in=film_ids))
    if night.is_vote_closed:
        tallies.sort(key=lambda tally: tally.sort_key)
    kept, duplicate = (night.candidates.get(pk=tally.candidate_id) for tally in tallies)
    duplicate.vetoing_ballots.update(veto=kept)
    kept.approving_ballots.add(*duplicate.approving_ballots.all())
    kept.approving_ballots.remove(*kept.vetoing_ballots.all())
    duplicate.delete()
