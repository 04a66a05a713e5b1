"""The hosts that posters may come from, and the URLs to request from them."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Q

from recsite.accounts.site_options import get_site_options

URL_SCHEME = "https"
# Wikimedia refuses a thumbnail of any width but its standard ones.
SERVED_THUMBNAIL_WIDTHS = (120, 250, 330, 500, 960)
THUMBNAIL_PATTERN = re.compile(
    r"(?P<prefix>.+/thumb/.+/(?:[a-z]+-|page\d+-)*)(?P<width>[0-9]{1,5})(?P<suffix>px-[^/]+)"
)


def get_allowed_hosts() -> set[str]:
    """Return `RECSITE_POSTER_HOSTS`, and Wikimedia's image hosts if the operator has enabled posters."""
    wikimedia_hosts = settings.WIKIMEDIA_IMAGE_HOSTS if get_site_options().are_posters_enabled else []
    return {*settings.POSTER_HOSTS, *wikimedia_hosts}


def get_host(url: str) -> str:
    """Return the host with any port and credentials, which must match too. Empty if `url` is not a valid https URL."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return parts.netloc if parts.scheme == URL_SCHEME else ""


def build_host_filter(field_name: str, hosts: Collection[str]) -> Q:
    """Match the rows whose URL in `field_name` is on one of `hosts`. Without hosts, match none."""
    conditions = [Q((f"{field_name}__startswith", f"{URL_SCHEME}://{host}/")) for host in hosts]
    return Q(*conditions, _connector=Q.OR) if conditions else Q(pk__in=[])


def use_served_width(url: str) -> str:
    """Round a Wikimedia thumbnail's width down to a served one: a larger one may exceed the original's."""
    if get_host(url) not in settings.WIKIMEDIA_IMAGE_HOSTS or not (match := THUMBNAIL_PATTERN.fullmatch(url)):
        return url
    smaller_widths = [width for width in SERVED_THUMBNAIL_WIDTHS if width <= int(match["width"])]
    return f"{match['prefix']}{max(smaller_widths, default=SERVED_THUMBNAIL_WIDTHS[0])}{match['suffix']}"
