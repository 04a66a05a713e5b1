"""A data directory that has backups, but whose database is missing or empty."""

import shlex

import pytest
from django.core.management import call_command
from django.db import connection

from recsite.catalog.models import Film
from recsite.operations.backup import automatic
from recsite.operations.tasks import make_nightly_backup
from tests.support.factories import make_film


def assert_refused(result, backup_path):
    assert result.returncode == 1
    assert f"The newest is {backup_path}." in result.stderr
    assert f"To create a new site, move {backup_path.parent} elsewhere." in result.stderr


@pytest.fixture
def backup_path(transactional_db, new_site):
    """The newest of three backups in `new_site`, which has a key and no database."""
    directory = new_site.data_directory / "backups"
    directory.mkdir(parents=True)
    (new_site.data_directory / "secret_key").write_text("key")
    (directory / "nightly-20200101-030000.zip").touch()
    (directory / "nightly-29990101-030000.zip").touch()
    make_film("Heat")
    call_command("backup", newest_path := directory / "before-migration-20200102-120000.zip")
    return newest_path


@pytest.mark.parametrize("command", ["start", "migrate", "worker"])
def test_a_missing_database_stops_the_command_and_is_not_created(new_site, backup_path, command):
    assert_refused(new_site.run_command(command), backup_path)
    assert not (new_site.data_directory / "recsite.sqlite3").exists()


@pytest.mark.slow
def test_a_zero_byte_database_is_restored_by_the_suggested_command(new_site, backup_path, tmp_path):
    (new_site.data_directory / "recsite.sqlite3").touch()
    assert_refused(new_site.run_command("backup", tmp_path / "empty.zip"), backup_path)
    assert_refused(result := new_site.run_command("migrate"), backup_path)
    new_site.check_output(*shlex.split(result.stderr.splitlines()[1].partition("run: recsite ")[2]))
    new_site.check_output("migrate")


@pytest.mark.slow
def test_moving_the_backups_away_allows_a_new_site(new_site, backup_path, tmp_path):
    backup_path.parent.rename(tmp_path / "old-backups")
    new_site.check_output("migrate")


def drop_tables():
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


@pytest.mark.parametrize("empty_database", [drop_tables, lambda: call_command("flush", interactive=False)])
@pytest.mark.slow
def test_an_emptied_database_stops_the_command_until_it_is_restored(site_process, empty_database):
    make_film("Heat")
    make_nightly_backup()
    [backup_path] = automatic.list_backups("nightly")
    empty_database()
    result = site_process.run_command("migrate")
    site_process.check_output("restore", backup_path)
    assert_refused(result, backup_path)
    site_process.check_output("migrate")
    assert Film.objects.get().title == "Heat"


@pytest.mark.slow
def test_a_site_that_has_never_had_data_is_not_stopped_by_its_backups(site_process):
    make_nightly_backup()
    assert site_process.run_command("migrate").returncode == 0
