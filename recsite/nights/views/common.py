"""What the pages of a night share."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest, DisallowedRedirect, ValidationError
from django.forms import Form
from django.http import HttpResponse, HttpResponseRedirect, QueryDict
from django.views.decorators.http import require_http_methods

from recsite.accounts.auth import MemberRequest
from recsite.catalog.queries import FilmSummary
from recsite.clubs.models import Membership
from recsite.clubs.queries import get_club_title
from recsite.nights.access import get_night_or_404
from recsite.nights.models import Night

allow_form = require_http_methods(["GET", "HEAD", "POST"])


def night_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass the night and the caller's membership in place of `night_id`. A service's `ValidationError` answers 400."""

    @login_required
    @wraps(view)
    def wrapper(request: MemberRequest, night_id: int) -> HttpResponse:
        try:
            return view(request, *get_night_or_404(request.user.pk, night_id))
        except ValidationError as error:
            raise BadRequest(error.messages[0]) from None

    return wrapper


def redirect_search(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Answer a form's Find button with a redirect that has the form's values, so that Back and reload work."""

    @wraps(view)
    def wrapper(request: MemberRequest, *arguments: Any, **keywords: Any) -> HttpResponse:
        if "find" not in request.POST:
            return view(request, *arguments, **keywords)
        values = request.POST.copy()
        values.pop("csrfmiddlewaretoken", None)
        try:
            return HttpResponseRedirect(f"{request.path}?{values.urlencode()}")
        except DisallowedRedirect:
            raise BadRequest("The form’s text is too long.") from None

    return wrapper


def get_form_data(request: MemberRequest) -> QueryDict | None:
    return request.POST or (request.GET if "find" in request.GET else None)


def save_form(form: Form, save_night: Callable[[], Night]) -> Night | None:
    """Return None if `form` is invalid, or if `save_night` raises a `ValidationError`, which `form` then shows."""
    if form.is_valid():
        try:
            return save_night()
        except ValidationError as error:
            form.add_error(None, error)
    return None


def build_club_context(membership: Membership) -> dict[str, Any]:
    return {"club": membership.club, "club_title": get_club_title(membership.club, membership.member_id)}


def exclude_films(films: Iterable[FilmSummary], excluded: Iterable[FilmSummary]) -> list[FilmSummary]:
    excluded_ids = {film.id for film in excluded}
    return [film for film in films if film.id not in excluded_ids]
