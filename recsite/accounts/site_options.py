"""The site's options: those of the set-up page, under the operator's settings."""

from pathlib import Path

from django.conf import settings

from recsite.accounts.models import SiteOptions
from recsite.core import locks
from recsite.core.files import open_atomic_writer


def get_site_options() -> SiteOptions:
    """`RECSITE_SYNC_CONTACT` overrides the saved contact, and enables the sync. Do not save the result."""
    options = SiteOptions.objects.filter(pk=1).first() or SiteOptions(pk=1)
    if settings.SYNC_CONTACT:
        options.contact, options.is_sync_enabled = settings.SYNC_CONTACT, True
    return options


def get_site_name() -> str:
    """Read the copy that `publish_site_name` keeps. Every page shows the name, even when the database is down."""
    try:
        return _get_name_path().read_bytes().decode(errors="replace")
    except OSError:
        return SiteOptions.DEFAULT_NAME


def publish_site_name() -> None:
    """Copy the saved name to the data directory, where all processes see it at once."""
    with locks.acquire_lock("site-name"):
        if (name := get_site_options().name) != get_site_name():
            with open_atomic_writer(_get_name_path()) as file:
                file.write(name.encode())


def _get_name_path() -> Path:
    return Path(settings.DATA_DIR, "site_name")
