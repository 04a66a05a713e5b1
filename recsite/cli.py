"""The `recsite` command, which `manage.py` also runs."""

import gc
import io
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from recsite.config import SiteConfig, read_config
from recsite.core.errors import exit_on_error

COMMANDS_CREATING_SITE = {"start", "migrate", "restore"}
COMMANDS_WITHOUT_DATABASE = {"help", "version", "--version", "check", "diffsettings"}
# At Python's default threshold, the garbage collector keeps traversing modules and rows that are all still in use.
GC_THRESHOLD = 20_000


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # An export must not depend on the locale that cron or ssh gives.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")
    with exit_on_error():
        config = read_config()
        _export_env_file(config)
        _require_site(config, sys.argv[1:] or ["help"])
        execute_from_command_line()


def _export_env_file(config: SiteConfig) -> None:
    """Libraries read variables such as HF_TOKEN, HTTPS_PROXY and PGPASSWORD only from the environment.

    Child processes inherit them too, so a value that is edited in the file does not change before a restart.
    """
    for name, value in config.env_file_variables.items():
        os.environ.setdefault(name, value)


def _require_site(config: SiteConfig, arguments: list[str]) -> None:
    """Create the data directory if the command may; otherwise raise if the command needs a site and there is none."""
    command = arguments[0]
    if command in COMMANDS_WITHOUT_DATABASE or {"-h", "--help"} & set(arguments):
        return
    if command != "restore" and (config.data_directory / "backups").is_dir():
        django.setup()
        from recsite.operations.backup.recovery import check_database_not_lost  # imports models

        check_database_not_lost()
    if command in COMMANDS_CREATING_SITE:
        config.create_data_directory()
    elif not config.is_initialized():
        raise ImproperlyConfigured(
            f"There is no site in {config.data_directory}. Run `recsite start` to create one, or set RECSITE_DATA_DIR."
        )
