"""The pages of custom lists: a member's own, a club's, and those that another member shares."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from recsite.accounts.auth import MemberRequest
from recsite.browse.access import MAX_FILM_ID, get_visible_film_or_404
from recsite.browse.cards import Card, build_cards
from recsite.browse.pagination import PAGE_SIZE, Page
from recsite.catalog.models import get_film_url
from recsite.catalog.titles import MAX_TITLE_LENGTH
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.queries import format_club_title, get_club_title, get_own_memberships
from recsite.diary.text import render_review
from recsite.lists import queries, services
from recsite.lists.forms import ClubListForm, ItemForm, ListForm
from recsite.lists.models import FilmList, ListItem
from recsite.ratings.queries import get_history

allow_form = require_http_methods(["GET", "HEAD", "POST"])


def list_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass an editable list to `view` in place of `list_id`. A service's `ValidationError` answers 400."""

    @login_required
    @wraps(view)
    def wrapper(request: MemberRequest, list_id: int, **arguments: Any) -> HttpResponse:
        try:
            return view(request, queries.get_editable_list_or_404(request.user.pk, list_id), **arguments)
        except ValidationError as error:
            raise BadRequest(error.messages[0]) from None

    return wrapper


@require_safe
@login_required
def list_lists(request: MemberRequest) -> HttpResponse:
    page = Page.from_request(request)
    lists = page.trim_rows(list(queries.get_counted_lists(request.user.pk)[page.start : page.stop]))
    return render(request, "lists/index.html", {"lists": lists, "page": page, "kind": "lists"})


@allow_form
@login_required
def create_list(request: MemberRequest, club_id: int | None = None) -> HttpResponse:
    club = None if club_id is None else get_membership_or_404(request.user.pk, club_id).club
    form = (ClubListForm if club else ListForm)(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            film_list, _ = services.create_list(club or request.user, **form.cleaned_data)
            return _redirect_to_list(film_list)
        except ValidationError as error:
            form.add_error(None, error)
    heading = "New shared list" if club else "New list"
    return render(request, "accounts/form.html", {"form": form, "heading": heading, "action": "Create"})


@require_safe
@login_required
def show_list(request: MemberRequest, list_id: int) -> HttpResponse:
    member_id = request.user.pk
    film_list = queries.get_readable_list_or_404(member_id, list_id)
    is_editable = film_list.member_id in (member_id, None)
    page, is_by_taste = Page.from_request(request), request.GET.get("sort") == "taste"
    rows = slice(page.start, page.stop)
    # Only this order shows predictions, because they need the member's whole history.
    if is_by_taste:
        history = get_history(request.user)
        entries = page.trim_rows(queries.get_entries_by_taste(film_list, member_id, history, rows))
    else:
        entries = page.trim_rows(queries.get_entries(film_list, member_id, rows))
        history = queries.get_ratings_of_entries(member_id, entries)
    films = [entry.film for entry in entries if entry.film]
    cards = {card.id: card for card in build_cards(films, history, predicted=None if is_by_taste else {})}
    title = request.GET.get("q", "").replace("\0", "").strip()[:MAX_TITLE_LENGTH] if is_editable else ""
    notes = queries.get_club_notes(film_list, [entry.item for entry in entries])
    context = {
        "list": film_list,
        "is_editable": is_editable,
        "club_title": film_list.club and get_club_title(film_list.club, member_id),
        "description": render_review(film_list.description) if film_list.description else "",
        "film_count": queries.get_visible_items(film_list, member_id).count(),
        "rows": [
            _build_row(entry, cards.get(entry.item.film_id or 0), notes.get(entry.item.pk, [])) for entry in entries
        ],
        "page": page,
        "is_by_taste": is_by_taste,
        "title": title,
        "suggestions": queries.suggest_films(film_list.member_id, title) if title else [],
        "focus": request.GET.get("focus", "").partition("-"),
        "url": reverse("list", args=[film_list.pk]),
    }
    return render(request, "lists/list.html", context)


@allow_form
@list_view
def edit_list(request: MemberRequest, film_list: FilmList) -> HttpResponse:
    form_class = ClubListForm if film_list.club_id else ListForm
    form = form_class(request.POST if request.method == "POST" else None, initial=vars(film_list))
    if form.is_valid():
        try:
            services.update_list(film_list, **form.cleaned_data)
            return _redirect_to_list(film_list)
        except ValidationError as error:
            form.add_error(None, error)
    context = {"form": form, "list": film_list, "can_delete": services.can_delete_list(film_list, request.user)}
    return render(request, "lists/edit.html", context | {"heading": "Edit the list", "action": "Save"})


@allow_form
@login_required
def delete_list(request: MemberRequest, list_id: int) -> HttpResponse:
    if request.method != "POST":
        film_list = queries.get_editable_list_or_404(request.user.pk, list_id)
        return render(request, "lists/delete.html", {"list": film_list, "heading": "Delete this list?"})
    next_url = reverse("your-lists")
    if existing := FilmList.objects.editable_by(request.user.pk).filter(pk=list_id).first():
        services.delete_list(existing, request.user)
        messages.success(request, "The list is deleted.")
        next_url = existing.club.get_absolute_url() if existing.club else next_url
    return HttpResponseRedirect(next_url, status=303)


@require_POST
@list_view
def add_item(request: MemberRequest, film_list: FilmList, film_id: int) -> HttpResponse:
    film = get_visible_film_or_404(request, film_id)
    services.add_film(film_list, film.id)
    messages.success(request, f"Added {film.title} to the list.")
    return _redirect_to_list(film_list, query={"focus": "add"})


@allow_form
@list_view
def edit_item(request: MemberRequest, film_list: FilmList, item_id: int) -> HttpResponse:
    """Move, annotate or remove an item, then return to the list with the focus where it was."""
    if item_id > MAX_FILM_ID or not (item := film_list.items.select_related("film").filter(pk=item_id).first()):
        return _redirect_to_list(film_list)
    if request.method != "POST":
        context = {"list": film_list, "item": item, "rank": queries.get_rank(item), "heading": str(item)}
        return render(request, "lists/item.html", context | {"note": queries.get_own_note(item, request.user.pk)})
    if "remove" in request.POST:
        rank, focus = max(queries.get_rank(item) - 1, 1), ""
        messages.success(request, f"Removed {item} from the list.")
        item.delete()
    elif (form := ItemForm(request.POST)).is_valid():
        services.update_item(item, request.user, **form.cleaned_data)
        rank, focus = queries.get_rank(item), f"{request.GET.get('button', 'edit')}-{item_id}"
    else:
        raise BadRequest(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return _redirect_to_list(film_list, query={"page": (rank - 1) // PAGE_SIZE + 1, "focus": focus})


@allow_form
@login_required
def choose_lists(request: MemberRequest, film_id: int) -> HttpResponse:
    """Add a film to any list of the member or of their clubs, or to a new one."""
    film, error = get_visible_film_or_404(request, film_id), ""
    if request.method == "POST":
        # Only a box that the member changed acts, so that a stale page removes nothing.
        checked_ids, displayed_ids = (_parse_ids(request.POST.getlist(name)) for name in ("list", "displayed"))
        try:
            if name := request.POST.get("name", "").strip():
                checked_ids.add(services.create_list(request.user, name)[0].pk)
            services.set_film_lists(request.user, film.id, checked_ids - displayed_ids, displayed_ids - checked_ids)
            messages.success(request, "Your lists are saved.")
            return HttpResponseRedirect(get_film_url(film.id), status=303)
        except ValidationError as invalid:
            error = invalid.messages[0]
    lists = FilmList.objects.editable_by(request.user.pk)
    items = ListItem.objects.filter(film_list__in=lists, film=film.id)
    context = {
        "film": film,
        "heading": f"Lists with {film.title}",
        "groups": _group_lists_by_owner(lists, request.user.pk),
        "current_ids": set(items.values_list("film_list", flat=True)),
        "error": error,
    }
    return render(request, "lists/choose.html", context)


def _group_lists_by_owner(lists: QuerySet[FilmList], member_id: int) -> list[tuple[str, list[tuple[int, str]]]]:
    """Return each owner's heading with the ids and names of its lists, the member's own first."""
    headings = {None: "Your lists"} | {
        row.club_id: format_club_title(row.club, row.partner_name) for row in get_own_memberships(member_id)
    }
    lists_by_club = defaultdict[int | None, list[tuple[int, str]]](list)
    for club_id, list_id, name in lists.order_by(*queries.LIST_ORDER).values_list("club", "id", "name"):
        lists_by_club[club_id].append((list_id, name))
    return [(heading, lists_by_club[club_id]) for club_id, heading in headings.items() if club_id in lists_by_club]


def _build_row(entry: queries.ListEntry, card: Card | None, club_notes: list[tuple[str, str]]) -> dict[str, Any]:
    """Numbers are strings, because a template localizes each number that it prints, which is slow."""
    rank, item, film = entry
    stars = card and (
        f"{card.controls.stars:g} from you"
        if card.controls.stars
        else card.predicted_stars and f"{card.predicted_stars} for you"
    )
    return {
        "id": str(item.pk),
        "rank": str(rank),
        "previous_rank": str(max(rank - 1, 1)),
        "next_rank": str(rank + 1),
        "title": film.title if film else item.title,
        "url": get_film_url(film.id) if film else "",
        "facts": " · ".join(
            filter(
                None,
                [card.year, card.directors, card.runtime]
                if card
                else [str(item.year or ""), "Not in the catalogue yet"],
            )
        ),
        "stars": stars,
        "note": render_review(item.note) if item.note else "",
        "club_notes": [(username, render_review(text)) for username, text in club_notes],
    }


def _parse_ids(texts: Iterable[str]) -> set[int]:
    return {int(text) for text in texts if re.fullmatch("[0-9]{1,9}", text)}


def _redirect_to_list(film_list: FilmList, query: dict[str, Any] | None = None) -> HttpResponse:
    return HttpResponseRedirect(reverse("list", args=[film_list.pk], query=query), status=303)
