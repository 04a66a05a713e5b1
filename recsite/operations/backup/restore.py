"""Replace a site's data with a backup's, in one transaction."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError
from django.core.management.color import no_style
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import IntegerField, Model

from recsite.accounts.models import User
from recsite.accounts.site_options import publish_site_name
from recsite.catalog.models import Film
from recsite.config import ASSIGNMENT_PATTERN, ENV_FILE_NAME
from recsite.core import bulk, locks, sql
from recsite.core.errors import format_error
from recsite.core.files import open_atomic_writer
from recsite.core.progress import Progress
from recsite.engines import recompute
from recsite.engines.registry import ENGINES
from recsite.operations import schema, site_lock
from recsite.operations.backup import automatic
from recsite.operations.backup.archive import Archive, TableInfo

FOREIGN_KEYS_SQL = """
    SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])
"""


def restore_backup(path: Path, progress: Progress, overwrite: bool = False) -> str:
    """Recreate the tables at the backup's migration state, load their rows, and migrate them. Return a summary."""
    with path.open("rb") as file, site_lock.acquire_exclusive_lock():
        archive = Archive(file, path)
        models = schema.get_historical_models(archive.migrations, str(path))
        summary_lines = []
        if database_has_data():
            if not overwrite:
                raise CommandError("This site already has members or films. To replace them, add --overwrite.")
            # Otherwise each attempt with a damaged archive would rotate out an earlier backup.
            archive.verify_tables(progress)
            summary_lines.append(_back_up_current_data(progress))
        # SQLite can alter tables inside a transaction only if foreign keys were turned off before it began.
        with (
            locks.acquire_lock(recompute.RECOMPUTE_LOCK),
            connection.constraint_checks_disabled(),
            transaction.atomic(),
        ):
            _recreate_tables(archive.migrations)
            _load_tables(archive, models, progress)
            progress.start_step("Migrating")
            call_command("migrate", verbosity=0, skip_checks=True)
            _delete_model_versions()
        _restore_site_files(archive.site_files)
        publish_site_name()
    summary_lines.append(
        f"Restored {archive.row_count:,} rows. Run `recsite start`, or `recsite recompute`, to rebuild the models."
    )
    return "\n".join(summary_lines)


def database_has_data() -> bool:
    """Return whether there is a member or a film. Their tables need not exist."""
    tables = {User._meta.db_table, Film._meta.db_table} & set(connection.introspection.table_names())
    return any(sql.fetch_rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)


def _back_up_current_data(progress: Progress) -> str:
    try:
        return automatic.make_automatic_backup("before-restore", progress)
    except (CommandError, DatabaseError) as error:
        raise CommandError(
            f"Nothing was restored, because the current data cannot be backed up. {format_error(error)} "
            "Restore into an empty database instead: move recsite.sqlite3* away, or set DATABASE_URL to a new one."
        ) from error


def _recreate_tables(migrations: list[schema.MigrationKey]) -> None:
    # By prefix, to drop a newer version's tables too, but none that belong to another program.
    table_prefixes = ("django_", *(f"{app_label}_" for app_label, _ in schema.get_applied_migrations()))
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            if table.startswith(table_prefixes):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    executor = MigrationExecutor(connection)
    plan = [(migration, backwards) for migration, backwards in executor.migration_plan(migrations) if not backwards]
    executor.migrate(migrations, plan=plan)


def _load_tables(archive: Archive, models: dict[str, type[Model]], progress: Progress) -> None:
    advance = progress.start_step("Restoring", archive.row_count)
    with _defer_foreign_key_checks(list(models)):
        for table in archive.tables:
            _load_table(archive, table, models[table.name], advance)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _load_table(archive: Archive, table: TableInfo, model: type[Model], advance: Callable[[int], None]) -> None:
    fields_by_column = {field.attname: field for field in model._meta.concrete_fields}
    fields = [fields_by_column[column] for column in table.columns]
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {connection.ops.quote_name(table.name)}")  # a migration may have added rows
    for batch in archive.read_batches(table):
        values = list(chain.from_iterable(batch))
        for index, field in enumerate(fields):
            # Ratings, nearly all of a large site's rows, are integers and need no conversion.
            if not isinstance(getattr(field, "target_field", field), IntegerField):
                column_slice = slice(index, None, len(fields))
                values[column_slice] = [
                    field.get_db_prep_save(field.to_python(cell), connection) for cell in values[column_slice]
                ]
        bulk.insert_rows(model, [str(field.column) for field in fields], values)
        advance(len(batch))


@contextmanager
def _defer_foreign_key_checks(tables: list[str]) -> Iterator[None]:
    """Check foreign keys after the block, with one join each. PostgreSQL would queue a check in memory for each row."""
    if connection.vendor == "sqlite":
        yield
        connection.check_constraints()
        return
    foreign_keys = sql.fetch_rows(FOREIGN_KEYS_SQL, [tables])
    with connection.cursor() as cursor:
        for table, name, _ in foreign_keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        for table, name, definition in foreign_keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _delete_model_versions() -> None:
    """A model trained on the replaced data would assign its scores to whichever films now have those ids."""
    for engine in ENGINES.values():
        if engine.model_store.directory.exists():
            shutil.rmtree(engine.model_store.directory)


def _restore_site_files(contents_by_name: dict[str, bytes]) -> None:
    for name, content in contents_by_name.items():
        path = Path(settings.DATA_DIR, name)
        with open_atomic_writer(path, mode=0o600) as file:
            file.write(_merge_env_file(path, content) if name == ENV_FILE_NAME else content)


def _merge_env_file(path: Path, saved_content: bytes) -> bytes:
    """Append the saved variables that `path` lacks, except `DATABASE_URL`: a copy would use the original's database."""
    existing_lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
    excluded_names = {"DATABASE_URL", *map(_parse_variable_name, existing_lines)}
    added_lines = [
        line
        for line in saved_content.decode("utf-8-sig").splitlines()
        if _parse_variable_name(line) not in excluded_names
    ]
    return "".join(f"{line}\n" for line in existing_lines + added_lines).encode()


def _parse_variable_name(line: str) -> str:
    """Return the variable that `line` assigns, or `line` itself if it is a comment or blank."""
    assignment = ASSIGNMENT_PATTERN.fullmatch(line)
    return assignment["name"].upper() if assignment else line
