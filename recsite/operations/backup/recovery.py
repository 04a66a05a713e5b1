"""Detect a site that has lost its database but still has backups."""

import shlex
from pathlib import Path

from django.core.management.base import CommandError
from django.db import connection

from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.operations import schema
from recsite.operations.backup import automatic
from recsite.operations.backup.archive import Archive
from recsite.operations.backup.restore import database_has_data


def check_database_not_lost() -> None:
    """Raise `CommandError` if the database is missing or was emptied: a new site's backups would replace the old."""
    backup_paths = automatic.list_backups("*")
    if backup_paths and (_is_database_missing() or (not database_has_data() and _backup_has_data(backup_paths[-1]))):
        raise CommandError(
            f"The database is missing or empty, but this site has backups. The newest is {backup_paths[-1]}.\n"
            f"To restore it, run: recsite restore {shlex.quote(str(backup_paths[-1]))}\n"
            f"To create a new site, move {automatic.get_backup_directory()} elsewhere. "
            "If the data is in another database, correct DATABASE_URL."
        )


def _is_database_missing() -> bool:
    # Connecting would create the SQLite file.
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return True
    return not schema.get_applied_migrations()


def _backup_has_data(backup_path: Path) -> bool:
    """Distinguish an emptied database from one that has never had data, as after `start --empty`."""
    with backup_path.open("rb") as file:
        tables = Archive(file, backup_path).tables
    return any(table.row_count for table in tables if table.name in (User._meta.db_table, Film._meta.db_table))
