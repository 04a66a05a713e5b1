"""Parse `RECSITE_EMAIL_URL` into Django's `MAILERS` setting."""

from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

TIMEOUT_SECONDS = 15
SMTP_OPTIONS_BY_SCHEME = {
    "smtp+tls": {"port": 587, "use_tls": True},
    "smtps": {"port": 587, "use_tls": True},
    "smtp+ssl": {"port": 465, "use_ssl": True},
    "smtp": {"port": 587},
}
# The message omits the URL, which may contain a password.
INVALID_URL_ERROR = (
    "RECSITE_EMAIL_URL must look like smtp+tls://user:password@host:587, or be unset. The scheme is smtp+tls "
    "(STARTTLS), smtp+ssl (implicit TLS) or smtp (unencrypted). Percent-encode any / ? # [ ] in the user or password."
)


def build_mailers(email_url: str) -> dict[str, dict[str, Any]]:
    if not email_url:
        return {}
    try:
        return {"default": _parse_email_url(email_url)}
    except ValueError:
        raise ImproperlyConfigured(INVALID_URL_ERROR) from None


def _parse_email_url(email_url: str) -> dict[str, Any]:
    url = urlsplit(email_url)
    if url.scheme == "consolemail":
        return {"BACKEND": "django.core.mail.backends.console.EmailBackend"}
    if url.scheme == "filemail" and (directory := unquote(url.path[1:])):
        return {"BACKEND": "django.core.mail.backends.filebased.EmailBackend", "OPTIONS": {"file_path": directory}}
    if url.scheme not in SMTP_OPTIONS_BY_SCHEME or not url.hostname or url.port == 0:
        raise ValueError("unknown scheme, missing host or invalid port")
    if url.path.strip("/") or url.query or url.fragment:
        raise ValueError("a path, query or fragment would be ignored")
    defaults = SMTP_OPTIONS_BY_SCHEME[url.scheme]
    options = {
        **defaults,
        "host": url.hostname,
        "port": url.port or defaults["port"],
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "timeout": TIMEOUT_SECONDS,
    }
    return {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}
