"""Onboarding: a grid of films to rate. A film that is rated or skipped is replaced by the next candidate."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import trigger_client_event

from recommender.services import select_onboarding_films
from recsite.accounts.auth import MemberRequest
from recsite.browse.cards import build_cards
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.ratings.queries import History, get_history

TARGET_RATING_COUNT = 10
SLOT_COUNT = 12
MAX_SKIPPED_FILMS = 500
# The slots are in a cookie because saving the session would make a GET wait for the database's write lock.
SLOTS_COOKIE = "onboarding_slots"
MAX_SLOT_LENGTH = 10

# The ids of the films that one position of the grid has displayed, oldest first.
type Slot = list[int]


@require_safe
@login_required
def show_onboarding(request: MemberRequest) -> HttpResponse:
    history = get_history(request.user)
    films, slots = _fill_slots(_load_slots(request), history, request.session.get("skipped", []))
    skip_buttons = {film.id: render_to_string("pages/onboarding_skip_button.html", {"film": film}) for film in films}
    # Predicted stars would bias the ratings.
    slot_cards = [[card] for card in build_cards(films, history, predicted={}, notes=skip_buttons)]
    context = {"slot_cards": slot_cards, "rating_count": len(history.stars), "target_count": TARGET_RATING_COUNT}
    response = render(request, "pages/onboarding.html", context)
    _save_slots(request, response, slots)
    return response


@require_POST
@login_required
def skip_films(request: MemberRequest) -> HttpResponse:
    """Skip the film whose id is `film`, or with `film=all`, every film on display.

    The query parameter `displayed` limits `all` to the ids that it lists, so that a repeated submit skips no others.
    """
    slots, skipped = _load_slots(request), request.session.get("skipped", [])
    requested = request.POST.get("film", "")
    if requested == "all":
        requested = request.GET.get("displayed") or ",".join(str(slot[-1]) for slot in slots)
    requested_ids = set(requested.split(","))
    newly_skipped = [film_id for slot in slots for film_id in slot if str(film_id) in requested_ids]
    request.session["skipped"] = list(dict.fromkeys([*skipped, *newly_skipped]))[-MAX_SKIPPED_FILMS:]
    if "HX-Request" in request.headers:
        return trigger_client_event(HttpResponse(status=204), "film-changed")
    if newly_skipped:
        list(messages.get_messages(request))  # drops the notice of a repeated submit
        messages.success(request, "Skipped.")
    return redirect("welcome")


def _fill_slots(slots: list[Slot], history: History, skipped: list[int]) -> tuple[list[FilmSummary], list[Slot]]:
    """Return the films to display, and the updated `slots`.

    A slot displays its oldest unanswered film. So unanswered films never move, and Undo returns a film to its slot.
    """
    answered = history.excluded_film_ids.union(skipped)
    unanswered_ids = [film_id for slot in slots for film_id in slot if film_id not in answered]
    unanswered = {film.id: film for film in get_film_summaries(unanswered_ids)}
    slots = [*slots, *([] for _ in range(SLOT_COUNT - len(slots)))]
    retained = [next((unanswered[film_id] for film_id in slot if film_id in unanswered), None) for slot in slots]
    candidates = [] if all(retained) else select_onboarding_films(history, skipped, 2 * SLOT_COUNT)
    replacements = (film for film in candidates if film not in retained)
    films = []
    for index, slot in enumerate(slots):
        if film := retained[index] or next(replacements, None):
            films.append(film)
            answered_ids = [film_id for film_id in slot if film_id in answered]
            slots[index] = [*answered_ids, film.id][-MAX_SLOT_LENGTH:]
    return films, [slot for slot in slots if slot]


def _load_slots(request: MemberRequest) -> list[Slot]:
    try:
        slots: list[Slot] = _get_signer(request).unsign_object(request.COOKIES.get(SLOTS_COOKIE, ""))
    except signing.BadSignature:
        return []
    return slots


def _save_slots(request: MemberRequest, response: HttpResponse, slots: list[Slot]) -> None:
    response.set_cookie(
        SLOTS_COOKIE,
        _get_signer(request).sign_object(slots),
        path="/welcome/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _get_signer(request: MemberRequest) -> signing.Signer:
    """Bind the cookie to the session, so that the next member to use the browser starts with empty slots."""
    return signing.Signer(salt=f"{SLOTS_COOKIE}:{request.session.session_key}")
