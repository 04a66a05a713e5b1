"""Authentication: personal API tokens, the first-admin link and member lookup."""

import hashlib
import secrets
from collections.abc import Callable

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError
from django.http import HttpRequest, HttpResponseBase
from django.utils.crypto import constant_time_compare, salted_hmac

from recsite.accounts.models import FirstAdminClaim, User

MAX_TOKENS = 20
# Session key of the digest prefixes of the tokens that were issued in that session.
ISSUED_SESSION_KEY = "issued_tokens"
DIGEST_PREFIX_LENGTH = 12

type Handler = Callable[[HttpRequest], HttpResponseBase]


class MemberRequest(HttpRequest):
    """A request that has passed `login_required`, or carries a valid token."""

    user: User


def issue_token(member: User, name: str, secret: str | None = None) -> str:
    """Store the hash of a token, made from `secret` or at random, and return the token."""
    token = _format_token(secret or secrets.token_urlsafe(32))
    member.tokens.get_or_create(digest=hash_token(token), defaults={"name": name})
    return token


def issue_token_for_submission(request: MemberRequest, name: str) -> str:
    """Return the token for this submission of the form. A reload or a double click gets the same one.

    A browser shows only the last response, and only a hash is stored, so the token is derived from the submission.
    Django masks the CSRF token anew for each rendering of a form, which makes it an idempotency key.
    """
    submission = [request.session.session_key, request.POST.get("csrfmiddlewaretoken"), name]
    secret = salted_hmac("API token", repr(submission), algorithm="sha256").hexdigest()
    digest = hash_token(_format_token(secret))
    issued_prefixes = request.session.get(ISSUED_SESSION_KEY, [])
    stored_digests = set(request.user.tokens.values_list("digest", flat=True))
    if digest in stored_digests:
        return _format_token(secret)
    if digest[:DIGEST_PREFIX_LENGTH] in issued_prefixes:
        raise ValidationError("The token that this form made is revoked. Submit it again to make a new one.")
    if len(stored_digests) >= MAX_TOKENS:
        raise ValidationError(f"You can have {MAX_TOKENS} tokens. Revoke one first.")
    request.session[ISSUED_SESSION_KEY] = [*issued_prefixes, digest[:DIGEST_PREFIX_LENGTH]]
    return issue_token(request.user, name, secret)


def get_token_owner(token: str) -> User | None:
    return User.objects.filter(tokens__digest=hash_token(token), is_active=True).first()


def get_bearer_token(request: HttpRequest) -> str | None:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return str(token) if scheme.lower() == "bearer" else None


def _format_token(secret: str) -> str:
    return f"recsite_{secret}"


def hash_token(token: str) -> str:
    # A token is 256 unpredictable bits, so a fast hash is enough.
    return hashlib.sha256(token.encode()).hexdigest()


def get_first_admin_path() -> str | None:
    return None if FirstAdminClaim.objects.exists() else _derive_first_admin_path()


def is_first_admin_path(path: str) -> bool:
    """Return whether `path` is the first-admin link, even if it has been claimed."""
    return constant_time_compare(path, _derive_first_admin_path())


def _derive_first_admin_path() -> str:
    return f"/accounts/first-admin/{salted_hmac('first admin', '', algorithm='sha256').hexdigest()[:32]}/"


def get_member_by_username(username: str) -> User:
    """Resolve a command's `--member` option, or raise `CommandError`."""
    if username.isprintable() and (member := User.objects.filter(username=username).first()):
        return member
    raise CommandError(f"There is no member named {username}.")
