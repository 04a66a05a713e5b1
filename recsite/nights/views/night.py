"""A night's page, its vote and its calendar file."""

from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from recsite.accounts.auth import MemberRequest
from recsite.clubs.models import Membership
from recsite.nights import votes
from recsite.nights.access import can_manage_night
from recsite.nights.calendars import build_calendar_file
from recsite.nights.forms import parse_ids
from recsite.nights.models import Night
from recsite.nights.queries import load_night_details
from recsite.nights.screenings import can_record_screening
from recsite.nights.views.common import build_club_context, night_view


@require_safe
@night_view
def show_night(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    [details] = load_night_details([night], request.user.pk)
    context = {
        **build_club_context(membership),
        "night": night,
        "details": details,
        "ballot": votes.get_ballot_choices(night, membership),
        "can_manage": can_manage_night(night, membership),
        "can_record": can_record_screening(night, membership),
        "attendee_query": urlencode([("attendees", attendee.member.pk) for attendee in details.attendees]),
    }
    return render(request, "nights/night.html", context)


@require_POST
@night_view
def cast_ballot(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    if len(vetoed_ids := parse_ids(request.POST, "veto")) > 1:
        raise BadRequest("You have one veto.")
    try:
        votes.cast_ballot(night, membership, parse_ids(request.POST, "approved"), next(iter(vetoed_ids), None))
        messages.success(request, "Your ballot is saved. You can change it until the vote closes.")
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(night)


@require_POST
@night_view
def close_vote(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    votes.close_vote(night, membership)
    return redirect(night)


@require_safe
@night_view
def download_calendar(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    if night.starts_at is None:
        raise Http404("This screening has no starting time.")
    path = night.get_absolute_url()
    url = request.build_absolute_uri(settings.SITE_URL + path)
    [details] = load_night_details([night], request.user.pk)
    headers = {"Content-Disposition": f'attachment; filename="film-night-{night.pk}.ics"'}
    return HttpResponse(build_calendar_file(details, url), "text/calendar; charset=utf-8", headers=headers)
