"""Recording a screening, replying to it, and the club's history."""

from collections.abc import Callable, Sequence

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from recsite.accounts.auth import MemberRequest
from recsite.browse.pagination import Page
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import Membership
from recsite.nights import screenings
from recsite.nights.access import get_active_memberships
from recsite.nights.forms import ReplyForm, ScreeningForm
from recsite.nights.models import Attendance, Night
from recsite.nights.queries import get_screenings, load_night_details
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
def create_screening(request: MemberRequest, club_id: int) -> HttpResponse:
    membership = get_membership_or_404(request.user.pk, club_id)
    memberships = get_active_memberships(membership.club)
    initial = {"attendees": [row.member_id for row in memberships], "screened_on": timezone.localdate()}
    form = ScreeningForm(get_form_data(request), memberships, initial)
    form.fields["screened_on"].widget.attrs["data-today"] = not get_form_data(request)

    def save_screening(screening: screenings.Screening) -> Night:
        night, is_created = screenings.create_screening(membership, screening)
        if not is_created:
            messages.info(request, "This screening is already recorded.")
        return night

    return _process_form(request, membership, form, save_screening)


@allow_form
@night_view
@redirect_search
def record_screening(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    if not request.POST and not screenings.can_record_screening(night, membership):
        if night.is_screened:
            return redirect(night)  # Back, after an attendee has recorded it
        raise PermissionDenied("Only somebody who was there, or an organiser, can record this screening.")
    [details] = load_night_details([night], request.user.pk)
    initial = {
        "film": details.film and details.film.id,
        "attendees": [attendee.member.pk for attendee in details.attendees],
        "screened_on": night.screened_on
        or night.to_local_time(min(night.starts_at or timezone.now(), timezone.now())).date(),
    }
    form = ScreeningForm(get_form_data(request), get_active_memberships(night.club), initial)

    def save_screening(screening: screenings.Screening) -> Night:
        screenings.record_screening(night, membership, screening)
        return night

    return _process_form(request, membership, form, save_screening, night, [row.film for row in details.candidates])


def _process_form(
    request: MemberRequest,
    membership: Membership,
    form: ScreeningForm,
    save_screening: Callable[[screenings.Screening], Night],
    night: Night | None = None,
    candidates: Sequence[FilmSummary] = (),
) -> HttpResponse:
    if saved_night := save_form(form, lambda: save_screening(form.build_screening())):
        return redirect(saved_night)
    checked_ids, found_films = list(filter(None, [form.get_selected_film_id()])), form.find_films()
    films = [*exclude_films(get_film_summaries(checked_ids, include_withdrawn=True), candidates), *candidates]
    context = {
        **build_club_context(membership),
        "form": form,
        "night": night,
        "films": films + exclude_films(found_films, films),
        "checked_ids": checked_ids,
        "found_films": found_films,
    }
    return render(request, "nights/screening_form.html", context)


@require_POST
@night_view
def reply_to_screening(request: MemberRequest, night: Night, membership: Membership) -> HttpResponse:
    form = ReplyForm(request.POST)
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise BadRequest(f"{name}: {errors[0]}")
    if form.cleaned_data["reply"] == Attendance.Reply.CONFIRMED:
        screenings.confirm_screening(night, membership, float(form.cleaned_data["stars"] or 0) or None)
        messages.success(request, "The film is in your diary.")
    else:
        screenings.decline_screening(night, membership)
        messages.success(request, "You are no longer listed at this screening.")
    origin_urls = {"home": "/", "club": night.club.get_absolute_url()}
    return redirect(origin_urls.get(request.POST.get("origin", ""), night.get_absolute_url()))


@require_safe
@login_required
def list_screenings(request: MemberRequest, club_id: int) -> HttpResponse:
    membership, page = get_membership_or_404(request.user.pk, club_id), Page.from_request(request)
    nights = page.trim_rows(list(get_screenings(membership.club)[page.start : page.stop]))
    context = {
        **build_club_context(membership),
        "screenings": load_night_details(nights, request.user.pk),
        "page": page,
    }
    return render(request, "nights/history.html", context)
