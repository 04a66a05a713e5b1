"""Middleware for proxy headers, cache control, API errors, access control and request limits, in running order."""

import json
from http import HTTPStatus
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ImproperlyConfigured, MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse

from recsite.accounts import limits
from recsite.accounts.auth import Handler, get_bearer_token, get_token_owner

# The paths that a visitor may request on a private site.
PUBLIC_PATH_PREFIXES = (
    "/accounts/login/",
    "/accounts/signup/",
    "/accounts/reset/",
    "/accounts/first-admin/",
    "/admin/login/",
    "/clubs/join/",
)

type Networks = list[IPv4Network | IPv6Network]


def apply_forwarded_headers(get_response: Handler) -> Handler:
    """Take the client's IP address and the URL scheme from the `X-Forwarded-*` headers of a trusted proxy."""
    try:
        proxies = [ip_network(proxy, strict=False) for proxy in settings.TRUSTED_PROXIES]
    except ValueError as error:
        raise ImproperlyConfigured(f"RECSITE_TRUSTED_PROXIES must list addresses or networks: {error}.") from None
    # The server has no TLS support, so an https SITE_URL implies a TLS-terminating proxy.
    public_scheme = "https" if settings.SITE_URL.startswith("https:") else "http"
    if not proxies and public_scheme == "http":
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        meta, scheme = request.META, public_scheme
        if _is_in_networks(meta.get("REMOTE_ADDR", ""), proxies):
            client_ip = _get_client_ip(meta.get("HTTP_X_FORWARDED_FOR", ""), proxies)
            meta["REMOTE_ADDR"] = client_ip or meta["REMOTE_ADDR"]
            if meta.get("HTTP_X_FORWARDED_PROTO") in ("http", "https"):
                scheme = meta["HTTP_X_FORWARDED_PROTO"]
        meta["wsgi.url_scheme"] = scheme
        return get_response(request)

    return middleware


def prevent_caching(get_response: Handler) -> Handler:
    """Set a default `Cache-Control`. This runs after WhiteNoise, so static files keep their own policy.

    `no-cache` is not enough: browsers ignore it on Back, and would show a page from before a rating or a sign-in.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def convert_api_errors(get_response: Handler) -> Handler:
    """Replace with JSON the HTML errors that Django and django-ninja return before any endpoint runs, such as 404."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if (
            response.status_code >= HTTPStatus.BAD_REQUEST
            and request.path_info.startswith(limits.API_PATH_PREFIX)
            and isinstance(response, HttpResponse)
            and response["Content-Type"].startswith("text/html")
        ):
            response.content = json.dumps({"detail": response.reason_phrase})
            response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        return response

    return middleware


def enforce_access(get_response: Handler) -> Handler:
    """Authenticate API requests by bearer token, and require authentication on a private site."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_api_request = request.path_info.startswith(limits.API_PATH_PREFIX)
        if is_api_request and (token := get_bearer_token(request)) is not None:
            if (owner := get_token_owner(token)) is None:
                return _build_unauthorized_response("This token is unknown or revoked.")
            request.user = owner
        if settings.ACCESS == "private" and not (
            request.user.is_authenticated or request.path_info.startswith(PUBLIC_PATH_PREFIXES)
        ):
            if is_api_request:
                return _build_unauthorized_response("This site is private: sign in, or send a token.")
            return redirect_to_login(request.get_full_path())
        return get_response(request)

    return middleware


def enforce_limits(get_response: Handler) -> Handler:
    """Apply the body size and rate limits. This must run before anything reads the request body."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        content_length = request.META.get("CONTENT_LENGTH") or ""
        if content_length.isdecimal() and float(content_length) > (max_bytes := limits.get_max_body_bytes(request)):
            reason = f"The request is larger than the limit of {max_bytes // limits.MIB} MiB."
            return limits.build_error_response(request, 413, "400.html", reason)
        limit = limits.get_rate_limit(request) if settings.RATE_LIMITS else None
        if limit and (retry_after_seconds := limits.count_request(request, limit)):
            return limits.build_rate_limit_response(request, retry_after_seconds)
        return get_response(request)

    return middleware


def _build_unauthorized_response(reason: str) -> JsonResponse:
    return JsonResponse({"detail": reason}, status=401, headers={"WWW-Authenticate": "Bearer"})


def _get_client_ip(forwarded_for: str, proxies: Networks) -> str | None:
    """Return the last hop outside `proxies`, if it is a valid IP address. The client can forge the earlier hops."""
    hops = [hop.strip() for hop in forwarded_for.split(",")]
    client = next((hop for hop in reversed(hops) if not _is_in_networks(hop, proxies)), hops[0])
    return client if _is_in_networks(client, [ip_network("0.0.0.0/0"), ip_network("::/0")]) else None


def _is_in_networks(address: str, networks: Networks) -> bool:
    try:
        return any(ip_address(address) in network for network in networks)
    except ValueError:
        return False
