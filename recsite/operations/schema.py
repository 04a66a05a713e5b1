"""The migrations applied to a database, and the historical models that they define."""

from collections.abc import Iterable

from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

type MigrationKey = tuple[str, str]


def get_applied_migrations() -> list[MigrationKey]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def has_pending_migrations() -> bool:
    """Raise `CommandError` if the database has a migration that this version lacks."""
    applied_migrations = get_applied_migrations()
    return bool(_load_migrations(applied_migrations, "The database").disk_migrations.keys() - set(applied_migrations))


def require_current_schema() -> None:
    if has_pending_migrations():
        raise CommandError("The database is older than this version of recsite. Run `recsite migrate`.")


def get_historical_models(migrations: list[MigrationKey], source_name: str) -> dict[str, type[Model]]:
    """Return the models as of `migrations`, by table name. `source_name` is the subject of the error message."""
    state = _load_migrations(migrations, source_name).project_state(migrations)
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def _load_migrations(migrations: Iterable[MigrationKey], source_name: str) -> MigrationLoader:
    loader = MigrationLoader(None)
    if unknown_migrations := sorted(set(migrations) - loader.disk_migrations.keys()):
        raise CommandError(
            f"{source_name} comes from a newer version of recsite: it has migration {'.'.join(unknown_migrations[0])}."
        )
    return loader
