from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from recsite.accounts.auth import MemberRequest
from recsite.accounts.models import User
from recsite.browse.pagination import PAGE_SIZE, Page
from recsite.catalog.titles import parse_title
from recsite.core.errors import InputError
from recsite.member_data import services
from recsite.member_data.feeds import services as feeds
from recsite.member_data.forms import FilmForm, UploadForm
from recsite.member_data.models import WAITING_OUTCOMES, FeedSubscription, HistoryImport, Outcome
from recsite.member_data.parser import read_upload
from recsite.member_data.pending_films import find_added_film, find_similar_films
from recsite.member_data.reports import APPROXIMATE_GROUP, HistoryReport, build_report_items, get_group_rows
from recsite.member_data.sheets.forms import OUT_OF_TEN_BUTTON, build_sheet_forms, has_sheet_fields
from recsite.member_data.sheets.storage import load_summaries
from recsite.tabular.values import clean_text


@login_required
def list_or_create_imports(request: MemberRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            upload = read_upload(file.read(), file.name, form.options, can_ask=True)
            url = services.create_preview(request.user, upload).get_absolute_url()
        except InputError as error:
            form.add_input_error(error)
        else:
            return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    page = Page.from_request(request)
    imports = (
        request.user.history_imports.exclude(state=HistoryImport.State.DELETED)
        .annotate(waiting_row_count=Count("rows", filter=Q(rows__outcome__in=WAITING_OUTCOMES)))
        .order_by("-id")
    )
    context = {"form": form, "page": page, "history_imports": page.trim_rows(list(imports[page.start : page.stop]))}
    context |= {
        "has_feeds": settings.LETTERBOXD_FEEDS,
        "subscription": FeedSubscription.objects.filter(member=request.user).first(),
    }
    return render(request, "member_data/import_list.html", context)


@login_required
@require_POST
def update_feed(request: MemberRequest) -> HttpResponse:
    try:
        if "stop" in request.POST:
            feeds.unsubscribe(request.user)
            messages.success(request, "The feed is no longer followed. What it brought stays.")
        elif settings.LETTERBOXD_FEEDS:
            feeds.subscribe(request.user, request.POST.get("account", ""))
    except InputError as error:
        messages.error(request, str(error))
    return HttpResponseRedirect(f"{reverse('import')}#feed", status=303)


@login_required
def show_import(request: MemberRequest, import_id: int) -> HttpResponse:
    history_import, page = _get_import_or_404(request, import_id), Page.from_request(request)
    if history_import.state == HistoryImport.State.DELETED:
        return render(request, "member_data/import_deleted.html", {"history_import": history_import})
    report = HistoryReport.from_import(history_import)
    group_names = [group.name for group in report.groups]
    active_group = next((name for name in (request.GET.get("show"), *group_names) if name in group_names), "")
    rows = page.trim_rows(list(get_group_rows(history_import, active_group)[page.start : page.stop]))
    summaries = load_summaries(history_import) if history_import.state == HistoryImport.State.PREVIEW else []
    # Import submits one form, which must carry both the selections and any change to a sheet's mapping.
    form_id = "selection-form" if active_group == Outcome.AMBIGUOUS else "preview-form"
    context = {
        "history_import": history_import,
        "form_id": form_id,
        "sheet_forms": build_sheet_forms(summaries, form_id=form_id),
        "has_questions": any(mapping.questions for _, mapping in summaries),
        "unsure_sheet_names": [
            mapping.name for options, mapping in summaries if mapping.may_be_out_of_ten and not options.is_skipped
        ],
        "report": report,
        "active_group": active_group,
        "page": page,
        "report_items": build_report_items(rows, request.user.pk),
    }
    return render(request, "member_data/import_detail.html", context)


def import_action(action: Callable[[MemberRequest, HistoryImport], str | None]) -> Callable[..., HttpResponse]:
    """Wrap `action` in a POST view that checks ownership, and redirects to the returned URL or else to the import."""

    @login_required
    @require_POST
    @wraps(action)
    def view(request: MemberRequest, import_id: int) -> HttpResponse:
        history_import = _get_import_or_404(request, import_id)
        return HttpResponseRedirect(action(request, history_import) or history_import.get_absolute_url(), status=303)

    return view


@import_action
def confirm_import(request: MemberRequest, history_import: HistoryImport) -> None:
    services.resolve_ambiguous_rows(history_import, _parse_selections(request))
    try:
        if _apply_sheet_changes(request, history_import):
            messages.info(request, "You changed how the sheet is read, so check this new preview before importing.")
            return
        services.confirm_import(history_import)
    except InputError as error:
        messages.error(request, str(error))


@import_action
def remap_preview(request: MemberRequest, history_import: HistoryImport) -> None:
    services.resolve_ambiguous_rows(history_import, _parse_selections(request))
    try:
        _apply_sheet_changes(request, history_import)
    except InputError as error:
        messages.error(request, str(error))


@import_action
def undo_import(request: MemberRequest, history_import: HistoryImport) -> None:
    services.undo_import(history_import)


@import_action
def delete_import(request: MemberRequest, history_import: HistoryImport) -> str | None:
    if "discard" not in request.POST:
        services.delete_import(history_import)
    elif not services.discard_preview(history_import):
        messages.error(request, "This file had been imported already, so it was not discarded.")
        return None
    return reverse("import")


@import_action
def save_selections(request: MemberRequest, history_import: HistoryImport) -> str:
    """Redirect to the group in `show`, the page in `page`, or the page that follows the row id in `after`."""
    services.resolve_ambiguous_rows(history_import, _parse_selections(request))
    query = {name: value for name in ("show", "page") if (value := request.POST.get(name))}
    if last_row_id := _parse_id(request.POST.get("after", "")):
        # The resolved rows are no longer in the group, so the next rows may now be on an earlier page.
        preceding_count = get_group_rows(history_import, Outcome.AMBIGUOUS).filter(pk__lte=last_row_id).count()
        query["page"] = str(preceding_count // PAGE_SIZE + 1)
    return f"{history_import.get_absolute_url()}?{urlencode(query)}".removesuffix("?")


@import_action
def reject_match(request: MemberRequest, history_import: HistoryImport) -> str:
    services.reject_match(history_import, _parse_id(request.POST.get("row", "")) or 0)
    return f"{history_import.get_absolute_url()}?show={APPROXIMATE_GROUP}"


@import_action
def add_unmatched_films(request: MemberRequest, history_import: HistoryImport) -> str:
    row_ids = [row_id for value in request.POST.getlist("row") if (row_id := _parse_id(value))]
    try:
        row_count = services.create_unmatched_films(history_import, None if "all" in request.POST else row_ids)
        messages.success(request, f"Rows imported with a film of your own: {row_count:,}.")
    except InputError as error:
        messages.error(request, str(error))
    return f"{history_import.get_absolute_url()}?show={Outcome.UNMATCHED}"


@login_required
def add_film(request: MemberRequest) -> HttpResponse:
    initial_title = parse_title(clean_text(request.GET.get("title", "")[:200]))
    form = FilmForm(request.POST or None, initial={"title": initial_title.name, "year": initial_title.year})
    similar_films = []
    if form.is_valid():
        similar_films = list(find_similar_films(request.user, **form.cleaned_data))
        # A repeated submit finds the film that the first one added.
        film = find_added_film(request.user, **form.cleaned_data)
        try:
            if film or not similar_films or "anyway" in request.POST:
                film = film or services.create_pending_film(request.user, **form.cleaned_data)
                messages.success(request, "Added. You can rate it now; others will see it once staff approve it.")
                return redirect(film)
        except InputError as error:
            form.add_error(None, str(error))
    context = {"form": form, "similar_films": similar_films, "heading": "Add a film"}
    return render(request, "member_data/add_film.html", context)


@login_required
@never_cache
def download_archive(request: MemberRequest, file_prefix: str, build_archive: Callable[[User], bytes]) -> HttpResponse:
    disposition = content_disposition_header(True, f"{file_prefix}-{timezone.localdate()}.zip")
    return HttpResponse(build_archive(request.user), "application/zip", headers={"Content-Disposition": disposition})


def _apply_sheet_changes(request: MemberRequest, history_import: HistoryImport) -> bool:
    """Remap the preview if the POST data changes the mapping of a sheet. Return whether it does."""
    forms = build_sheet_forms(load_summaries(history_import), request.POST) if has_sheet_fields(request.POST) else []
    if not all(form.is_valid() for form in forms):
        raise InputError("One of those choices is not on offer. Choose again.")
    if has_changed := any(form.has_changed() or OUT_OF_TEN_BUTTON in request.POST for form in forms):
        services.remap_preview(history_import, [form.options for form in forms])
    return has_changed


def _parse_selections(request: MemberRequest) -> dict[int, int | None]:
    """Map row ids to selected film ids. Each POST field is named by a row id, and holds a film id or `none`."""
    fields = ((_parse_id(name), request.POST.get(name, "")) for name in request.POST)
    return {row_id: _parse_id(value) for row_id, value in fields if row_id and (value == "none" or _parse_id(value))}


def _get_import_or_404(request: MemberRequest, import_id: int) -> HistoryImport:
    return get_object_or_404(request.user.history_imports, pk=import_id)


def _parse_id(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 18 else None
