"""Account settings, API tokens, password changes, account deletion and sign-up."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login, logout
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.csrf import csrf_failure
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from recsite.accounts import invitations
from recsite.accounts.auth import MemberRequest, get_first_admin_path, is_first_admin_path, issue_token_for_submission
from recsite.accounts.forms import (
    LAST_ADMIN_ERROR,
    DeletionForm,
    PreferencesForm,
    ResetRequestForm,
    SignUpForm,
    TokenForm,
)
from recsite.accounts.models import FirstAdminClaim, User

AUTHENTICATION_BACKEND = "recsite.accounts.sessions.Backend"
INVITATION_REQUIRED_ERROR = (
    "Joining this site needs an invitation that is still open. Ask whoever runs the site for a link."
)
RESUBMISSION_WINDOW = timedelta(minutes=1)
# The redirect target without a `next` parameter, by the URL name of each form that signs a member in.
DEFAULT_NEXT_URLS = {"signup": "/welcome/", "first-admin": "/setup/", "login": "/"}


@login_required
def edit_account(request: MemberRequest) -> HttpResponse:
    form = PreferencesForm(_get_post_data(request), instance=request.user)
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@never_cache
@login_required
def manage_tokens(request: MemberRequest) -> HttpResponse:
    form, issued_token = TokenForm(_get_post_data(request)), None
    if form.is_valid():
        try:
            form, issued_token = TokenForm(), issue_token_for_submission(request, form.cleaned_data["name"])
        except ValidationError as error:
            form.add_error(None, error)
    context = {"form": form, "issued_token": issued_token, "tokens": request.user.tokens.all()}
    return render(request, "accounts/tokens.html", context)


@require_POST
@login_required
def revoke_token(request: MemberRequest, token_id: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=token_id).delete()
    messages.success(request, "The token is revoked.")
    return redirect("tokens")


@login_required
def delete_account(request: MemberRequest) -> HttpResponse:
    form = DeletionForm(request.user, _get_post_data(request))
    if form.is_valid():
        with transaction.atomic():
            if request.user.is_last_admin():
                form.add_error(None, LAST_ADMIN_ERROR)
            else:
                request.user.delete()
                logout(request)
                messages.success(request, "Your account and all its data are deleted.")
                return redirect("/")
    return render(request, "accounts/delete.html", {"form": form})


class PasswordChangeView(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "accounts/password_change.html"
    extra_context = {"heading": "Change your password", "action": "Change it"}
    success_url = "/accounts/"
    success_message = "Your password is changed. Your other devices are signed out, and your API tokens are revoked."


class PasswordResetView(auth_views.PasswordResetView):
    template_name = "accounts/form.html"
    extra_context = {"heading": "Reset your password", "action": "Send me a link"}
    form_class = ResetRequestForm

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.MAIL_IS_CONFIGURED:
            return render(request, "accounts/reset_by_admin.html")
        return super().dispatch(request, *args, **kwargs)


class PasswordResetConfirmView(SuccessMessageMixin, auth_views.PasswordResetConfirmView):
    template_name = "accounts/reset_confirm.html"
    extra_context = {"heading": "Choose a new password", "action": "Set it"}
    success_url = settings.LOGIN_URL
    success_message = "Your password is set, and your API tokens are revoked. Sign in with the new password."


def _get_post_data(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def sign_up(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and not _is_signed_in_as_submitted(request):
        return redirect("/")
    code = _get_invitation_code(request)

    def require_invitation() -> None:
        if not invitations.can_sign_up(code):
            raise PermissionDenied(INVITATION_REQUIRED_ERROR)

    def consume_invitation(member: User) -> None:
        if not invitations.consume_invitation(code):
            raise PermissionDenied(INVITATION_REQUIRED_ERROR)

    return _handle_signup(request, "Sign up", require_invitation, consume_invitation)


def _get_invitation_code(request: HttpRequest) -> str:
    """A club's code is in the query string of `next`, which survives the links between signing in and signing up."""
    next_query = dict(parse_qsl(request.GET.get("next", "").partition("?")[2]))
    return (request.GET.get("invitation") or next_query.get("invitation", "")).replace("\0", "")


def create_first_admin(request: HttpRequest, code: str) -> HttpResponse:
    if not is_first_admin_path(request.path):
        raise Http404

    def require_unclaimed_link() -> None:
        if get_first_admin_path() is None:
            raise Http404

    def promote_to_admin(member: User) -> None:
        if not FirstAdminClaim.record_claim():
            raise Http404
        member.is_staff = member.is_superuser = True

    return _handle_signup(request, "Create the first admin", require_unclaimed_link, promote_to_admin)


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in rotates the CSRF cookie, so a second click after the first response sends an outdated token."""
    if _get_url_name(request) in DEFAULT_NEXT_URLS and _is_signed_in_as_submitted(request):
        return _redirect_to_next(request)
    return csrf_failure(request, reason)


@sensitive_post_parameters()
def _handle_signup(
    request: HttpRequest, heading: str, require_access: Callable[[], None], before_save: Callable[[User], None]
) -> HttpResponse:
    """Display and process the sign-up form. Either callback can deny it with `PermissionDenied` or `Http404`."""
    if _is_signed_in_as_submitted(request):
        return _redirect_to_next(request)
    form = SignUpForm(_get_post_data(request))
    # A concurrent duplicate can commit at any point, so it is looked for after a failure, not before the attempt.
    try:
        require_access()
        member = _create_member(form, before_save) or _authenticate_resubmission(request)
    except PermissionDenied, Http404:
        if not (member := _authenticate_resubmission(request)):
            raise
    if member is None:
        return render(request, "accounts/signup.html", {"form": form, "heading": heading})
    login(request, member, AUTHENTICATION_BACKEND)
    return _redirect_to_next(request)


def _create_member(form: SignUpForm, before_save: Callable[[User], None]) -> User | None:
    """`before_save` runs in the saving transaction, so concurrent sign-ups cannot exceed an invitation's uses."""
    if not form.is_valid():
        return None
    member: User = form.save(commit=False)
    try:
        with transaction.atomic():
            before_save(member)
            member.save()
    except IntegrityError:  # the username was taken while the password was being hashed
        form.add_error("username", "A user with that username already exists.")
        return None
    return member


def _authenticate_resubmission(request: HttpRequest) -> User | None:
    """Return the member with the submitted name and password, if they joined within `RESUBMISSION_WINDOW`.

    The password goes through `authenticate`, so a wrong one counts towards the sign-in lockout, which applies here too.
    """
    username = _get_submitted_username(request)
    if not User.objects.filter(username=username, date_joined__gt=timezone.now() - RESUBMISSION_WINDOW).exists():
        return None
    return authenticate(request, username=username, password=request.POST.get("password1", ""))


def _is_signed_in_as_submitted(request: HttpRequest) -> bool:
    return request.user.is_authenticated and request.user.get_username() == _get_submitted_username(request)


def _get_submitted_username(request: HttpRequest) -> str:
    """Return the POSTed `username` as the form normalizes it, or "" if it is missing or invalid."""
    try:
        return str(SignUpForm.base_fields["username"].clean(request.POST.get("username")))
    except ValidationError:
        return ""


def _get_url_name(request: HttpRequest) -> str:
    return (request.resolver_match and request.resolver_match.url_name) or ""


def _redirect_to_next(request: HttpRequest) -> HttpResponse:
    next_url = request.GET.get("next", "")
    is_local = next_url.startswith("/") and url_has_allowed_host_and_scheme(next_url, None)
    return redirect(next_url if is_local else DEFAULT_NEXT_URLS[_get_url_name(request)])
