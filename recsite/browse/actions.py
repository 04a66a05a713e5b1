"""The request handling that every action on a film shares: sign-in, the notice, and the htmx swap or redirect."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from recsite.accounts.auth import MemberRequest
from recsite.browse.access import get_visible_film_or_404
from recsite.browse.cards import build_cards
from recsite.catalog.models import get_film_url
from recsite.catalog.queries import FilmSummary
from recsite.ratings.queries import get_history


def film_action(action: Callable[[MemberRequest, FilmSummary], str | None]) -> Callable[..., HttpResponse]:
    """Decorate `action`, which writes the member's data for a film and returns a notice's HTML, as a POST view."""

    @require_POST
    @wraps(action)
    def view(request: MemberRequest, film_id: int) -> HttpResponse:
        if not request.user.is_authenticated:
            return redirect_to_sign_in(request, get_film_url(film_id))
        film = get_visible_film_or_404(request, film_id)
        return respond_to_action(request, film, action(request, film), get_return_url(request, film.id))

    return view


def respond_to_action(request: HttpRequest, film: FilmSummary, notice: str | None, next_url: str) -> HttpResponse:
    """An empty `notice` clears the current one. None keeps it, along with its Undo button."""
    if is_htmx_request(request):
        [card] = build_cards([film], get_history(request.user, film_id=film.id), predicted={})
        response = render(request, "browse/action_response.html", {"card": card, "notice": notice})
        return trigger_client_event(response, "film-changed")
    if notice is not None:
        list(messages.get_messages(request))  # drops older notices: only the last change can be undone
        messages.success(request, notice)
    return HttpResponseRedirect(next_url, status=303)


def is_htmx_request(request: HttpRequest) -> bool:
    return "HTTP_HX_REQUEST" in request.META


def redirect_to_sign_in(request: HttpRequest, next_url: str) -> HttpResponse:
    response = redirect_to_login(next_url)
    return HttpResponseClientRedirect(response.url) if is_htmx_request(request) else response


def get_return_url(request: HttpRequest, film_id: int) -> str:
    if referer := get_referer(request):
        # The action may remove the film from the list, so the anchor is the card's position where there is one.
        position = request.GET.get("card", "")
        return f"{referer}#card-{position}" if position.isdecimal() else f"{referer}#controls-{film_id}"
    return get_film_url(film_id)


def get_referer(request: HttpRequest) -> str:
    """Return the referring URL if it is on this site, and otherwise an empty string."""
    return _filter_local_url(request, request.META.get("HTTP_REFERER", ""))


def get_next_url(request: HttpRequest, default_url: str) -> str:
    """Return the form's `next` field if it is a URL on this site."""
    return _filter_local_url(request, request.POST.get("next", "")) or default_url


def _filter_local_url(request: HttpRequest, url: str) -> str:
    return url if url_has_allowed_host_and_scheme(url, {request.get_host()}) else ""
