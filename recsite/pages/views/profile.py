"""A member's own ratings, flagged films and rating statistics."""

from datetime import datetime

from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.timezone import get_current_timezone
from django.views.decorators.http import require_safe

from recsite.accounts.auth import MemberRequest
from recsite.browse.cards import build_cards
from recsite.browse.pagination import Page
from recsite.catalog.models import Title
from recsite.catalog.queries import get_film_summaries
from recsite.catalog.titles import make_title_key
from recsite.pages.statistics import compute_statistics
from recsite.ratings.models import FilmFlag, Rating
from recsite.ratings.queries import History, get_history

NEWEST_FIRST = F("timestamp").desc(nulls_last=True)
# (label, ordering) by the value of the `sort` parameter.
RATING_SORT_ORDERS = {
    "recent": ("Recently rated", NEWEST_FIRST),
    "highest": ("Highest first", F("half_stars").desc()),
    "lowest": ("Lowest first", F("half_stars").asc()),
    "title": ("Title", Lower("film__title").asc()),
    "year": ("Newest films", F("film__year").desc(nulls_last=True)),
}
# (heading, hint for an empty list) by `FilmFlag.Kind`.
FLAG_PAGE_TEXTS = {
    "watchlist": ("Your watchlist", "Press Watchlist under any film to keep it here for later."),
    "liked": ("Your likes", "Press Like under a film that you love, with or without stars."),
    "seen": ("Seen films", "Log a film, or press Seen under one that you know but would rather not rate."),
    "hidden": ("Hidden films", "Press Hide under a film, and it is never recommended to you."),
}


@require_safe
@login_required
def list_ratings(request: MemberRequest) -> HttpResponse:
    page, history = Page.from_request(request), get_history(request.user)
    title_query, sort = request.GET.get("q", "").replace("\0", "").strip(), request.GET.get("sort") or "recent"
    if sort not in RATING_SORT_ORDERS:
        raise BadRequest(f"Ratings can be sorted by: {', '.join(RATING_SORT_ORDERS)}.")
    ratings = Rating.objects.filter(rater__member=request.user).order_by(RATING_SORT_ORDERS[sort][1], "-id")
    if title_query:
        ratings = ratings.filter(
            Exists(Title.objects.filter(film=OuterRef("film"), key__contains=make_title_key(title_query)))
        )
    timestamps = dict(page.trim_rows(list(ratings.values_list("film_id", "timestamp")[page.start : page.stop])))
    dates = {
        film_id: _format_rating_date(timestamp) for film_id, timestamp in timestamps.items() if timestamp is not None
    }
    films = get_film_summaries(list(timestamps), request.user.pk, include_withdrawn=True)
    context = {
        "cards": build_cards(films, history, notes=dates),
        "page": page,
        "rating_count": len(history.stars),
        "title_query": title_query,
        "sort": sort,
        "sorts": [(name, label) for name, (label, _) in RATING_SORT_ORDERS.items()],
    }
    return render(request, "pages/profile_ratings.html", context)


@require_safe
@login_required
def list_flagged_films(request: MemberRequest, kind: str) -> HttpResponse:
    page = Page.from_request(request)
    history = get_history(request.user)
    flags = request.user.film_flags.filter(kind=kind).order_by(NEWEST_FIRST, "-id")
    if kind == FilmFlag.Kind.SEEN:
        film_ids = page.trim_rows(_sort_seen_film_ids(flags, history)[page.start : page.stop])
    else:
        film_ids = page.trim_rows(list(flags.values_list("film_id", flat=True)[page.start : page.stop]))
    heading, hint = FLAG_PAGE_TEXTS[kind]
    cards = build_cards(get_film_summaries(film_ids, request.user.pk, include_withdrawn=True), history)
    context = {"cards": cards, "page": page, "kind": kind, "heading": heading, "hint": hint}
    return render(request, "pages/profile_flagged_films.html", context)


@require_safe
@login_required
def show_statistics(request: MemberRequest) -> HttpResponse:
    return render(request, "pages/profile_statistics.html", {"statistics": compute_statistics(request.user)})


def _sort_seen_film_ids(seen_flags: QuerySet[FilmFlag], history: History) -> list[int]:
    """Return the films that are flagged as seen or are in the diary, by their latest flag or viewing, newest first."""
    timestamps = {film_id: timestamp or 0 for film_id, timestamp in seen_flags.values_list("film_id", "timestamp")}
    viewings = history.viewings
    for film_id, timestamp in zip(viewings.film_ids.tolist(), viewings.timestamps.tolist(), strict=True):
        timestamps[film_id] = max(timestamp, timestamps.get(film_id, 0))
    return sorted(timestamps, key=lambda film_id: -timestamps[film_id])


def _format_rating_date(timestamp: int) -> str:
    day = datetime.fromtimestamp(timestamp, get_current_timezone())
    return f"{day.day} {day:%b %Y}"
