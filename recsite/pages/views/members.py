"""The pages of named members. A visitor gets a 404 for each, so that no address confirms a username."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from recsite.accounts.auth import MemberRequest
from recsite.accounts.models import User
from recsite.browse.access import get_visible_film_or_404
from recsite.browse.pagination import Page
from recsite.diary.rows import build_shared_row, group_rows_by_month
from recsite.lists.queries import get_shared_lists
from recsite.pages.members import profile
from recsite.pages.members.directory import MAX_NAME_QUERY_LENGTH, get_named_member_or_404, list_named_members
from recsite.pages.members.display import build_favorite_cards, build_rating_groups
from recsite.pages.members.film_ratings import find_named_ratings
from recsite.pages.rows import ROW_LENGTH, FilmRow, attach_cards
from recsite.ratings.queries import History, get_history

RECENT_ENTRY_COUNT, OVERVIEW_LIST_COUNT = 8, 4


@require_safe
@login_required
def list_members(request: MemberRequest) -> HttpResponse:
    page, name_query = Page.from_request(request), request.GET.get("q", "").replace("\0", "").strip()
    summaries = list_named_members(get_history(request.user), name_query[: MAX_NAME_QUERY_LENGTH + 1], page.rows)
    context = {"summaries": page.trim_rows(summaries), "page": page, "name_query": name_query}
    return render(request, "pages/members.html", context)


@require_safe
def show_member(request: HttpRequest, username: str) -> HttpResponse:
    return _render_member_page(request, get_named_member_or_404(request.user, username))


@require_safe
@login_required
def show_own_page(request: MemberRequest) -> HttpResponse:
    """For a member who is not named, a preview of what that level would show."""
    return redirect(request.user) if request.user.is_named else _render_member_page(request, request.user)


@require_safe
def list_favorites(request: HttpRequest, username: str) -> HttpResponse:
    member, page = get_named_member_or_404(request.user, username), Page.from_request(request)
    history, stars_by_film = get_history(request.user), profile.get_favorite_stars(member)
    if unseen_only := bool(request.GET.get("unseen")):
        stars_by_film = profile.exclude_seen_films(stars_by_film, history)
    favorites = page.trim_rows(profile.load_rated_films(stars_by_film, page.rows))
    context = {
        "member": member,
        "tab": "unseen" if unseen_only else "favorites",
        "cards": build_favorite_cards(member.username, favorites, history),
        "page": page,
    }
    return render(request, "pages/member_favorites.html", context)


@require_safe
def list_diary(request: HttpRequest, username: str) -> HttpResponse:
    member, page = get_named_member_or_404(request.user, username), Page.from_request(request)
    entries = page.trim_rows(profile.list_shared_entries(member, page.rows))
    context = {"member": member, "tab": "diary", "months": group_rows_by_month(map(build_shared_row, entries))}
    return render(request, "pages/member_diary.html", context | {"page": page})


@require_safe
def list_shared_lists(request: HttpRequest, username: str) -> HttpResponse:
    member, page = get_named_member_or_404(request.user, username), Page.from_request(request)
    lists = page.trim_rows(list(get_shared_lists(member)[page.rows]))
    return render(request, "pages/member_lists.html", {"member": member, "tab": "lists", "lists": lists, "page": page})


@require_safe
@login_required
def list_film_ratings(request: MemberRequest, film_id: int) -> HttpResponse:
    film, page = get_visible_film_or_404(request, film_id), Page.from_request(request)
    ratings = find_named_ratings(request.user.pk, film.id)
    groups = build_rating_groups(film, ratings, page.trim_rows(ratings[page.rows]))
    return render(request, "pages/film_ratings.html", {"film": film, "groups": groups, "page": page})


def _render_member_page(request: HttpRequest, member: User) -> HttpResponse:
    history = get_history(request.user)
    entries = profile.list_shared_entries(member, slice(RECENT_ENTRY_COUNT + 1))
    lists = list(get_shared_lists(member)[: OVERVIEW_LIST_COUNT + 1])
    rows, favorites = _build_favorite_rows(member, history)
    context = {
        "member": member,
        "tab": "overview",
        "comparison": profile.compare_with_viewer(member, history),
        "rows": attach_cards(rows, build_favorite_cards(member.username, favorites, history)),
        "months": group_rows_by_month(map(build_shared_row, entries[:RECENT_ENTRY_COUNT])),
        "has_more_entries": len(entries) > RECENT_ENTRY_COUNT,
        "lists": lists[:OVERVIEW_LIST_COUNT],
        "has_more_lists": len(lists) > OVERVIEW_LIST_COUNT,
    }
    return render(request, "pages/member.html", context)


def _build_favorite_rows(member: User, history: History) -> tuple[list[FilmRow], list[profile.RatedFilm]]:
    """Return the non-empty rows, and their films in order. No film is in both."""
    stars_by_film = profile.get_favorite_stars(member)
    top = profile.load_rated_films(stars_by_film, slice(ROW_LENGTH))
    remaining = dict(list(stars_by_film.items())[ROW_LENGTH:])
    unseen = profile.load_rated_films(profile.exclude_seen_films(remaining, history), slice(ROW_LENGTH))
    url = f"{member.get_absolute_url()}favourites/" if member.is_named else ""
    rows = [
        FilmRow("Favourites", url, [film for film, _ in top]),
        FilmRow("More that you have not seen", f"{url}?unseen=on", [film for film, _ in unseen]),
    ]
    return [row for row in rows if row.films], top + unseen
