from datetime import timedelta

from django.utils import timezone

from recsite.accounts.auth import issue_token
from recsite.nights import screenings, services, votes
from recsite.nights.models import Night
from recsite.nights.queries import load_night_details
from tests.support.factories import make_signed_in_client

STARTS_AT = "2040-07-06T20:00"
SCREENED_ON = timezone.localdate() - timedelta(days=2)


def get_membership(club, member):
    return club.memberships.get(member=member)


def get_member_ids(club):
    return list(club.memberships.order_by("id").values_list("member", flat=True))


def plan_night(club, creator, film_ids, **fields):
    defaults = {"attendee_ids": get_member_ids(club), "starts_at": timezone.now() + timedelta(7), "time_zone": "UTC"}
    return services.create_night(get_membership(club, creator), services.NightPlan(film_ids, **defaults | fields))[0]


def cast_ballot(night, member, approved_ids, vetoed_id=None):
    votes.cast_ballot(night, get_membership(night.club, member), approved_ids, vetoed_id)


def expire_vote(night):
    """Close the vote as the clock does: without storing its totals."""
    Night.objects.filter(pk=night.pk).update(closes_at=timezone.now() - timedelta(minutes=1))


def make_screening(club, creator, film_id, screened_on=SCREENED_ON):
    screening = screenings.Screening(film_id, screened_on, get_member_ids(club))
    return screenings.create_screening(get_membership(club, creator), screening)[0]


def get_details(night, viewer_id=0):
    return load_night_details([Night.objects.get(pk=night.pk)], viewer_id)[0]


def get_totals(night):
    return {row.film.id: (row.approval_count, row.veto_count) for row in get_details(night).candidates}


def build_plan_form(club, film_ids, **fields):
    return {"films": film_ids, "attendees": get_member_ids(club), "starts_at": STARTS_AT, "time_zone": "UTC"} | fields


def make_api_client(member):
    return make_signed_in_client(member, headers={"Authorization": f"Bearer {issue_token(member, 'script')}"})
