"""Request body size limits and rate limits. `middleware.enforce_limits` applies them."""

import math
from typing import NamedTuple

from axes.handlers.database import AxesDatabaseHandler
from django.conf import settings
from django.db.models import Max
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from recsite.accounts.counters import increment_counter

API_PATH_PREFIX = "/api/"
MIB = 2**20
MAX_MEMBER_UPLOAD_BYTES, MAX_STAFF_UPLOAD_BYTES = 64 * MIB, 4096 * MIB


class RateLimit(NamedTuple):
    name: str
    max_requests: int
    window_seconds: int


# Counted per member, or else per IP address, and sized for 30 people behind one address, retries included.
# django-axes applies a much lower limit to failed sign-ins for one username.
SIGN_IN_LIMIT = RateLimit("sign-in", 200, 600)
PASSWORD_CHECK_LIMIT = RateLimit("password", 10, 600)
POST_LIMITS_BY_PATH = {
    "/accounts/login/": SIGN_IN_LIMIT,
    "/admin/login/": SIGN_IN_LIMIT,
    "/accounts/signup/": RateLimit("sign-up", 120, 3600),
    "/accounts/reset/": RateLimit("reset", 30, 3600),
    "/accounts/password/": PASSWORD_CHECK_LIMIT,
    "/admin/password_change/": PASSWORD_CHECK_LIMIT,
    "/accounts/delete/": PASSWORD_CHECK_LIMIT,
}
UPLOAD_LIMIT = RateLimit("upload", 30, 3600)
API_LIMIT = RateLimit("api", 600, 60)


def get_max_body_bytes(request: HttpRequest) -> int:
    if _is_upload(request) and request.user.is_authenticated:
        return MAX_STAFF_UPLOAD_BYTES if request.user.is_staff else MAX_MEMBER_UPLOAD_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def get_rate_limit(request: HttpRequest) -> RateLimit | None:
    if request.path_info.startswith(API_PATH_PREFIX):
        return API_LIMIT
    if request.method not in ("POST", "PUT"):  # Django's form views accept both
        return None
    return POST_LIMITS_BY_PATH.get(request.path_info) or (UPLOAD_LIMIT if _is_upload(request) else None)


def count_request(request: HttpRequest, limit: RateLimit) -> int:
    """Increment the client's counter. Return the window's remaining seconds if `limit` is exceeded, otherwise 0."""
    client = request.user.pk or request.META.get("REMOTE_ADDR", "")
    request_count, remaining_seconds = increment_counter(limit.name, client, limit.window_seconds)
    return remaining_seconds if request_count > limit.max_requests else 0


def build_rate_limit_response(request: HttpRequest, retry_after_seconds: int) -> HttpResponse:
    minutes = math.ceil(retry_after_seconds / 60)
    duration = "a minute" if minutes == 1 else f"{minutes} minutes"
    reason = f"There have been too many tries. Please try again in {duration}."
    response = build_error_response(request, 429, "429.html", reason)
    response["Retry-After"] = retry_after_seconds
    return response


def respond_to_lockout(
    request: HttpRequest, response: HttpResponse | None, credentials: dict[str, str] | None
) -> HttpResponse:
    """The `AXES_LOCKOUT_CALLABLE`: a 429 response whose `Retry-After` is the remaining time of the lockout."""
    now = timezone.now()
    [attempts] = AxesDatabaseHandler().get_user_attempts(request, credentials)
    locked_at = attempts.aggregate(latest=Max("attempt_time"))["latest"] or now
    # django-axes keeps a row per user agent and expires each separately, which would end the lockout early.
    attempts.filter(attempt_time__lt=locked_at).update(attempt_time=locked_at)
    remaining_seconds = math.ceil((locked_at + settings.AXES_COOLOFF_TIME - now).total_seconds())
    return build_rate_limit_response(request, max(1, remaining_seconds))


def build_error_response(request: HttpRequest, status: int, template_name: str, reason: str) -> HttpResponse:
    """Return `reason` as JSON for an API request, and otherwise as an error page."""
    if request.path_info.startswith(API_PATH_PREFIX):
        return JsonResponse({"detail": reason}, status=status)
    return render(request, template_name, {"reason": reason}, status=status)


def _is_upload(request: HttpRequest) -> bool:
    return request.content_type == "multipart/form-data"
