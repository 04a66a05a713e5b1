"""The catalog page, and the actions of a film card: rating, undo and flags."""

import re
import time
from datetime import date
from functools import lru_cache

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from recsite.accounts.auth import MemberRequest
from recsite.browse.actions import film_action, is_htmx_request
from recsite.browse.cards import build_cards, serialize_rating
from recsite.browse.fact_controls import build_fact_controls
from recsite.browse.pagination import Page
from recsite.catalog.cells import MAX_NAME_LENGTH
from recsite.catalog.filter_conflicts import describe_filter_conflict
from recsite.catalog.filters import FilmFilter
from recsite.catalog.genres import GENRES
from recsite.catalog.people import find_people
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.catalog.sorting import SORT_ORDERS, parse_sort, sort_films
from recsite.ratings.models import FilmFlag
from recsite.ratings.queries import get_history, get_rating
from recsite.ratings.services import (
    SCALE_MESSAGE,
    TimestampedRating,
    add_flag,
    add_flags,
    enter_rating,
    remove_flags,
    save_rating,
    to_half_stars,
)

# An identical rating is a repeated submit if it arrives this soon after the stored one.
REPEAT_WINDOW_SECONDS = 30
FLAG_LABELS = {
    "watchlist": "your watchlist",
    "seen": "your seen films",
    "hidden": "your hidden films",
    "liked": "your likes",
}


@require_safe
def list_films(request: HttpRequest) -> HttpResponse:
    film_filter, sort, page = FilmFilter.parse(request.GET), parse_sort(request.GET), Page.from_request(request)
    queryset = sort_films(film_filter.get_listed_films(), sort)
    film_ids = page.trim_rows(list(queryset.values_list("id", flat=True)[page.start : page.stop]))
    context = {
        "cards": build_cards(get_film_summaries(film_ids), get_history(request.user)),
        "page": page,
        "heading": film_filter.heading,
        "film_filter": film_filter,
        "filter_conflict": describe_filter_conflict(film_filter),
        "filter_form": _render_filter_form(film_filter, sort, date.today().year),
    }
    return render(request, "browse/films.html", context)


@require_safe
def list_people(request: HttpRequest, role: str) -> HttpResponse:
    query, page = request.GET.get("q", "").replace("\0", "").strip()[:MAX_NAME_LENGTH], Page.from_request(request)
    people = page.trim_rows(find_people(role, query, slice(page.start, page.stop)))
    return render(request, "browse/people.html", {"role": role, "query": query, "people": people, "page": page})


# The select elements take as long to render as the cards, and depend only on these arguments.
@lru_cache(maxsize=256)
def _render_filter_form(film_filter: FilmFilter, sort: str, current_year: int) -> str:
    context = {
        "filter_values": film_filter.values,
        **build_fact_controls(film_filter, other_controls=("genre", "decade")),
        "sort": sort,
        "genres": GENRES,
        "decades": [str(decade) for decade in range(current_year // 10 * 10, 1899, -10)],
        "sorts": [
            (name, order.label)
            for name, order in SORT_ORDERS.items()
            if name != "series" or "series" in film_filter.values
        ],
    }
    return render_to_string("browse/filter_form.html", context)


@film_action
def update_rating(request: MemberRequest, film: FilmSummary) -> str | None:
    """Set or remove a rating. A repeated submit writes nothing, and Undo still restores the state before the first."""
    stars = None if "remove" in request.POST else _parse_stars(request.POST.get("stars", ""))
    previous = get_rating(request.user, film.id)
    removed_flags: dict[int, int | None] = {}
    if stars == (previous.stars if previous else None):
        # The browser discards the first response if it is still pending, so the form names the rating it displayed.
        if "displayed" not in request.POST or (previous and not _is_recent(previous)):
            return None
        previous = _parse_rating(request.POST["displayed"])
        if stars == (previous.stars if previous else None):
            return None
        if stars and "displayed_watchlist" in request.POST:
            removed_flags = {film.id: int(time.time())}
    elif stars is None:
        save_rating(request.user, film.id, None)
    else:
        removed_flags = enter_rating(request.user, film.id, TimestampedRating(stars, int(time.time())))
    context = {
        "film": film,
        "stars": f"{stars or 0:g}",
        "previous": serialize_rating(*previous) if previous else "",
        "left_watchlist": bool(removed_flags),
        "watchlist_timestamp": str(removed_flags.get(film.id) or ""),
        "is_htmx_request": is_htmx_request(request),
    }
    return render_to_string("browse/rating_notice.html", context)


@film_action
def undo_rating(request: MemberRequest, film: FilmSummary) -> str:
    """Restore the rating that `update_rating` replaced and the watchlist flag that it removed, with their times."""
    previous, flag_time = (
        _parse_rating(request.POST.get("previous", "")),
        _parse_timestamp(request.GET.get("watchlist", "")),
    )
    save_rating(request.user, film.id, previous)
    if "watchlist" in request.GET:
        add_flags(request.user, FilmFlag.Kind.WATCHLIST, {film.id: flag_time})
    return "Undone."


@film_action
def update_flag(request: MemberRequest, film: FilmSummary) -> str:
    if (kind := request.POST.get("add", "")) in FilmFlag.Kind.values:
        add_flag(request.user, kind, film.id)
        notice = "Added {} to {}."
    elif (kind := request.POST.get("remove", "")) in FilmFlag.Kind.values:
        remove_flags(request.user, kind, [film.id])
        is_still_seen = kind == FilmFlag.Kind.SEEN and get_history(request.user, film_id=film.id).seen
        notice = "{} is in your diary, so it counts as seen." if is_still_seen else "Removed {} from {}."
    else:
        raise BadRequest(f"Name a list to add to or remove from: {', '.join(FilmFlag.Kind.values)}.")
    return format_html(notice, film.title, FLAG_LABELS[kind])


def _is_recent(rating: TimestampedRating) -> bool:
    return rating.timestamp is not None and abs(time.time() - rating.timestamp) < REPEAT_WINDOW_SECONDS


def _parse_rating(text: str) -> TimestampedRating | None:
    """The inverse of `serialize_rating`. An empty `text` means unrated."""
    stars, _, timestamp = text.partition("@")
    unix_time = _parse_timestamp(timestamp)
    return TimestampedRating(_parse_stars(stars), unix_time) if stars else None


def _parse_timestamp(text: str) -> int | None:
    if text and not re.fullmatch("-?[0-9]{1,10}", text):
        raise BadRequest("The date is not a Unix time.")
    return int(text) if text else None


def _parse_stars(text: str) -> float:
    try:
        return to_half_stars(float(text)) / 2
    except ValueError:
        raise BadRequest(SCALE_MESSAGE) from None
