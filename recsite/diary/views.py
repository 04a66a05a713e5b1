"""The diary, and the form that logs or edits a viewing: a page, or a dialog when htmx requests it."""

import calendar
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import reswap, retarget, trigger_client_event

from recsite.accounts.auth import MemberRequest
from recsite.accounts.models import User
from recsite.browse.access import get_visible_film_or_404
from recsite.browse.actions import (
    film_action,
    get_next_url,
    get_referer,
    get_return_url,
    is_htmx_request,
    redirect_to_sign_in,
    respond_to_action,
)
from recsite.browse.pagination import Page
from recsite.catalog.models import get_film_url
from recsite.catalog.queries import FilmSummary
from recsite.diary import queries, services
from recsite.diary.forms import STAR_CHOICES, ViewingForm, parse_diary_filter
from recsite.diary.models import Viewing
from recsite.diary.queries import DiaryEntry, DiaryFilter
from recsite.diary.rows import build_row, group_rows_by_month
from recsite.ratings.queries import get_rating

MAX_FILM_PAGE_VIEWINGS = 10
CHANGE_EVENT = "diary-changed"
UNDO_SALT = "diary undo"

require_safe_or_post = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
@login_required
def list_diary(request: MemberRequest) -> HttpResponse:
    member, diary_filter, page = request.user, parse_diary_filter(request.GET), Page.from_request(request)
    viewings = page.trim_rows(list(queries.find_viewings(member, diary_filter)[page.start : page.stop]))
    first_year, last_year = queries.find_first_year(member), queries.find_last_year(member)
    years = range(last_year, first_year - 1, -1) if first_year and last_year else []
    context = {
        "months": group_rows_by_month(map(build_row, queries.build_entries(member, viewings))),
        "page": page,
        "filter": diary_filter,
        "year_options": [(str(year), year == diary_filter.year) for year in years],
        "month_options": [
            (str(month), calendar.month_name[month], month == diary_filter.month) for month in range(1, 13)
        ],
    }
    return render(request, "diary/diary.html", context)


@require_safe
@login_required
def list_film_viewings(request: MemberRequest, film_id: int) -> HttpResponse:
    """The fragment with which the film page refreshes its viewings."""
    film = get_visible_film_or_404(request, film_id)
    context = {"film": film, **build_film_viewings_context(request.user, film)}
    return render(request, "diary/film_viewings.html", context)


def build_film_viewings_context(member: User, film: FilmSummary) -> dict[str, Any]:
    """Return the context of `diary/film_viewings.html`."""
    viewings = queries.find_viewings(member, DiaryFilter(film=film.id))[: MAX_FILM_PAGE_VIEWINGS + 1]
    rows = [build_row(DiaryEntry(viewing, film)) for viewing in viewings]
    return {"viewing_rows": rows[:MAX_FILM_PAGE_VIEWINGS], "has_more_viewings": len(rows) > MAX_FILM_PAGE_VIEWINGS}


@require_safe_or_post
def log_film(request: MemberRequest, film_id: int) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect_to_sign_in(request, reverse("log", args=[film_id]))
    film = get_visible_film_or_404(request, film_id)
    entry = DiaryEntry(Viewing(film_id=film.id), film)
    if request.method != "POST":
        last_viewing = queries.find_viewings(request.user, DiaryFilter(film=film.id)).first()
        form = ViewingForm.from_viewing(services.prefill_viewing(request.user, film.id, last_viewing))
        return _render_form(request, form, entry, get_return_url(request, film.id), last_viewing)
    form, next_url = ViewingForm(request.POST), get_next_url(request, get_film_url(film.id))
    if not form.is_valid():
        return _render_form(request, form, entry, next_url)
    result = services.log_viewing(request.user, form.apply_to(entry.viewing))
    rating = get_rating(request.user, film.id)
    context = {
        "row": build_row(entry),
        "result": result,
        "rating_stars": f"{rating.stars:g}" if rating else "",
        "undo_token": signing.dumps(result, salt=UNDO_SALT),
        "is_htmx_request": is_htmx_request(request),
    }
    response = respond_to_action(request, film, render_to_string("diary/log_notice.html", context), next_url)
    return trigger_client_event(response, CHANGE_EVENT)


def undo_log(request: MemberRequest, film_id: int) -> HttpResponse:
    return trigger_client_event(_undo_log(request, film_id), CHANGE_EVENT)


@film_action
def _undo_log(request: MemberRequest, film: FilmSummary) -> str:
    try:
        result = services.LogResult(*signing.loads(request.POST.get("undo", ""), salt=UNDO_SALT))
    except signing.BadSignature:
        raise BadRequest("This change can no longer be undone. Delete the entry from your diary instead.") from None
    services.undo_logging(request.user, film.id, result)
    return "Undone."


@require_safe_or_post
@login_required
def edit_entry(request: MemberRequest, viewing_id: int) -> HttpResponse:
    entry, diary_url = queries.get_own_entry_or_404(request.user, viewing_id), reverse("your-diary")
    if request.method != "POST":
        next_url = f"{get_referer(request) or diary_url}#viewing-{viewing_id}"
        return _render_form(request, ViewingForm.from_viewing(entry.viewing), entry, next_url)
    form, next_url = ViewingForm(request.POST), get_next_url(request, diary_url)
    if not form.is_valid():
        return _render_form(request, form, entry, next_url)
    rating = services.edit_viewing(request.user, form.apply_to(entry.viewing))
    messages.success(request, f"Saved. Your rating is now {rating.stars:g}." if rating else "Saved.")
    return HttpResponseRedirect(next_url, status=303)


@require_POST
@login_required
def delete_entry(request: MemberRequest, viewing_id: int) -> HttpResponse:
    """Answers a repeated submit as it did the first, so an unknown id is not an error."""
    services.delete_viewings(request.user, [viewing_id])
    messages.success(request, "The entry is deleted. Your rating is unchanged.")
    return HttpResponseRedirect(get_next_url(request, reverse("your-diary")), status=303)


@require_safe_or_post
@login_required
def edit_diary_privacy(request: MemberRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "diary/privacy.html", {"counts": queries.count_entries(request.user)})
    if (visibility := request.POST.get("entries")) not in ("private", "shareable"):
        raise BadRequest("entries: must be private or shareable.")
    services.set_diary_privacy(request.user, is_private=visibility == "private")
    messages.success(request, "Every entry is now private." if visibility == "private" else "No entry is private now.")
    return HttpResponseRedirect(reverse("diary-privacy"), status=303)


def _render_form(
    request: MemberRequest, form: ViewingForm, entry: DiaryEntry, next_url: str, last_viewing: Viewing | None = None
) -> HttpResponse:
    context = {
        "form": form,
        "entry": entry,
        "last_viewing": last_viewing,
        "next_url": next_url,
        "star_choices": STAR_CHOICES,
    }
    if not is_htmx_request(request):
        return render(request, "diary/form_page.html", context, status=400 if form.errors else 200)
    if not form.is_bound:
        return render(request, "diary/dialog.html", context | {"is_dialog": True})
    response = render(request, "diary/form.html", context | {"is_dialog": True})
    return reswap(retarget(response, "#viewing-form"), "outerHTML")
