"""The shortlist page. Its URL holds all of its state."""

from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from recommender.query import RecommendationQuery, parse_recommendation_query
from recommender.query_controls import build_form_context, build_mood_chips, build_option_chips
from recsite.accounts.auth import MemberRequest
from recsite.accounts.models import User
from recsite.browse.cards import Card, add_synopsis, build_cards
from recsite.browse.pagination import PAGE_SIZE, Page
from recsite.browse.templatetags.filter_chips import FilterChip
from recsite.catalog.filter_conflicts import describe_filter_conflict
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import Membership
from recsite.lists.models import FilmList
from recsite.nights.access import get_active_memberships
from recsite.nights.explanations import explain_picks
from recsite.nights.forms import parse_ids
from recsite.nights.shortlists import Pick, Shortlist, get_shortlist
from recsite.nights.views.common import build_club_context
from recsite.ratings.queries import get_history


class ShortlistOptions(NamedTuple):
    attendee_ids: list[int]
    query: RecommendationQuery
    allow_rewatches: bool

    def build_url(self, mood: str) -> str:
        pairs = [("attendees", pk) for pk in self.attendee_ids] + [("rewatches", "on")] * self.allow_rewatches
        return f"?{urlencode([*pairs, *replace(self.query, mood=mood).get_query_pairs()])}"


@require_safe
@login_required
def show_shortlist(request: MemberRequest, club_id: int) -> HttpResponse:
    viewer, page = get_membership_or_404(request.user.pk, club_id), Page.from_request(request)
    members = [membership.member for membership in get_active_memberships(viewer.club)]
    options = attendee_ids, query, allow_rewatches = _parse_options(request, members)
    try:
        rows = slice(page.start, page.start + PAGE_SIZE)
        shortlist, error_message = get_shortlist(viewer, attendee_ids, query, rows, allow_rewatches=allow_rewatches), ""
    except ValidationError as error:
        shortlist, error_message = Shortlist([], "", None, False), error.messages[0]
    page.has_next = shortlist.has_more
    cards = _build_pick_cards(shortlist.picks, request.user)
    featured_cards = list(map(add_synopsis, cards[:1])) if page.number == 1 else []
    rewatch_chips = [FilterChip("rewatches allowed", "rewatches")] if allow_rewatches else []
    context = {
        **build_club_context(viewer),
        **build_form_context(query),
        "members": members,
        "attendee_ids": attendee_ids,
        "attendee_error": error_message,
        "allow_rewatches": allow_rewatches,
        "film_lists": _get_selectable_lists(viewer, query),
        "option_chips": build_option_chips(query, "on a watchlist") + rewatch_chips,
        "mood": shortlist.mood,
        "mood_chips": build_mood_chips(shortlist.mood, options.build_url),
        "unfiltered_url": ShortlistOptions(attendee_ids, RecommendationQuery(), False).build_url(""),
        "filter_conflict": describe_filter_conflict(query.film_filter),
        "notice": shortlist.notice,
        "featured_cards": featured_cards,
        "cards": cards[len(featured_cards) :],
        "page": page,
    }
    return render(request, "nights/shortlist.html", context)


def _parse_options(request: MemberRequest, members: list[User]) -> ShortlistOptions:
    """Everybody attends by default. An id of a non-member is dropped, so that a link outlives somebody's leaving."""
    attendee_ids = [member.pk for member in members]
    if "attendees" in request.GET:
        attendee_ids = sorted(set(attendee_ids).intersection(parse_ids(request.GET, "attendees")))
    query = replace(parse_recommendation_query(request.GET, request.user.pk), method="best")
    return ShortlistOptions(attendee_ids, query, request.GET.get("rewatches") in ("on", "true"))


def _get_selectable_lists(viewer: Membership, query: RecommendationQuery) -> QuerySet[FilmList]:
    """Return the club's lists, then the viewer's. The URL may also name any other list that the viewer can read."""
    selected_id = query.film_list.id if query.film_list else 0
    lists = FilmList.objects.filter(Q(club=viewer.club) | Q(member=viewer.member_id) | Q(pk=selected_id))
    return lists.order_by(F("club").asc(nulls_last=True), Lower("name"))


def _build_pick_cards(picks: list[Pick], viewer: User) -> list[Card]:
    explanations = explain_picks(picks, viewer.pk)
    notes = {
        pick.film.id: render_to_string(
            "nights/pick_note.html", {"pick": pick, "explanation": explanations[pick.film.id], "viewer": viewer}
        )
        for pick in picks
    }
    return build_cards([pick.film for pick in picks], get_history(viewer), predicted={}, notes=notes)
