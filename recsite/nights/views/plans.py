"""Planning a night, and changing the plan."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recsite.accounts.auth import MemberRequest
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import Membership
from recsite.nights import services
from recsite.nights.access import get_active_memberships, get_night_or_404, require_manager
from recsite.nights.forms import NightForm, parse_ids
from recsite.nights.models import Night
from recsite.nights.views.common import (
    allow_form,
    build_club_context,
    exclude_films,
    get_form_data,
    night_view,
    redirect_search,
    save_form,
)


@allow_form
@login_required
@redirect_search
def create_night(request: MemberRequest, club_id: int) -> HttpResponse:
    membership = get_membership_or_404(request.user.pk, club_id)
    memberships, time_zone = get_active_memberships(membership.club), services.get_latest_time_zone(membership.club)
    initial = {
        "films": parse_ids(request.GET, "films"),
        "attendees": parse_ids(request.GET, "attendees") or [row.member_id for row in memberships],
        "time_zone": time_zone or settings.TIME_ZONE,
    }
    form = NightForm(get_form_data(request), memberships, initial)
    # For a club's first night, nights.js selects the browser's zone.
    form.fields["time_zone"].widget.attrs["data-browser-zone"] = not (time_zone or get_form_data(request))
    return _process_form(request, membership, form, lambda plan: services.create_night(membership, plan)[0])


@allow_form
@night_view
@redirect_search
def edit_night(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    require_manager(night, membership)
    if night.is_screened:
        return redirect("record-screening", night.pk)
    form = NightForm(get_form_data(request), get_active_memberships(night.club), _get_stored_values(night))
    if night.is_vote_closed:
        form.fields["closes_at"].label = "Reopen the vote until"
        form.fields["closes_at"].help_text = "Leave it empty to keep the result. Other films need a reopened vote."

    def save_plan(plan: services.NightPlan) -> Night:
        services.update_night(night, membership, plan)
        return night

    return _process_form(request, membership, form, save_plan, night)


def _get_stored_values(night: Night) -> dict[str, Any]:
    def to_wall_time(moment: datetime | None) -> datetime | None:
        return moment and night.to_local_time(moment).replace(tzinfo=None)

    has_own_deadline = not night.is_vote_closed and night.closes_at != night.starts_at
    return vars(night) | {
        "films": list(night.candidates.order_by("position").values_list("film", flat=True)),
        "attendees": list(night.attendances.values_list("membership__member", flat=True)),
        "starts_at": to_wall_time(night.starts_at),
        "closes_at": to_wall_time(night.closes_at) if has_own_deadline else None,
    }


def _process_form(
    request: MemberRequest,
    membership: Membership,
    form: NightForm,
    save_plan: Callable[[services.NightPlan], Night],
    night: Night | None = None,
) -> HttpResponse:
    if saved_night := save_form(form, lambda: save_plan(form.build_plan())):
        return redirect(saved_night)
    chosen_films, found_films = form.get_chosen_films(), form.find_films()
    context = {
        **build_club_context(membership),
        "form": form,
        "night": night,
        "films": chosen_films + exclude_films(found_films, chosen_films),
        "checked_ids": [film.id for film in chosen_films],
        "found_films": found_films,
    }
    return render(request, "nights/plan_form.html", context)


@require_POST
@night_view
def cancel_night(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    services.set_canceled(night, membership, "restore" not in request.POST)
    return redirect(night)


@allow_form
@login_required
def delete_night(request: MemberRequest, night_id: int) -> HttpResponse:
    if request.method != "POST":
        night, membership = get_night_or_404(request.user.pk, night_id)
        require_manager(night, membership)
        return render(request, "nights/delete.html", {"night": night, "heading": "Delete this night?"})
    try:
        night, membership = get_night_or_404(request.user.pk, night_id)
        services.delete_night(night, membership)
    except Http404:
        return redirect("clubs")  # a repeated submit
    messages.success(request, "The night is deleted.")
    return redirect(night.club)


@require_POST
@night_view
def set_attendance(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    services.set_attending(night, membership, "withdraw" not in request.POST)
    return redirect(night)
