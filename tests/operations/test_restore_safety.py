"""A restore never runs concurrently with the site, and never discards data that it has not backed up."""

import zipfile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from recsite.catalog.models import Film
from recsite.jobs.models import Heartbeat
from recsite.operations import site_lock
from recsite.operations.backup import automatic
from tests.support.factories import make_film
from tests.support.site_process import wait_for_exit, wait_until


@pytest.fixture
def backup_path(site_process, tmp_path):
    """A backup that has one film, of a site that now has two."""
    make_film("Heat")
    call_command("backup", tmp_path / "site.zip")
    make_film("Jaws")
    return tmp_path / "site.zip"


def get_titles():
    return sorted(Film.objects.values_list("title", flat=True))


@pytest.mark.slow
def test_a_restore_is_refused_until_every_server_and_worker_has_ended(site_process, backup_path):
    server = site_process.start_server("serve")
    with pytest.raises(CommandError, match="is running on this site"):
        call_command("restore", backup_path, "--overwrite")

    worker = site_process.spawn_command("worker")
    wait_until(Heartbeat.objects.exists)
    server.kill()
    wait_for_exit(server)
    with pytest.raises(CommandError, match="is running on this site"):
        call_command("restore", backup_path, "--overwrite")
    assert get_titles() == ["Heat", "Jaws"]

    worker.kill()
    wait_for_exit(worker)
    call_command("restore", backup_path, "--overwrite")
    assert get_titles() == ["Heat"]


@pytest.mark.slow
def test_a_restore_is_refused_while_start_runs(site_process, backup_path):
    site_process.start_server("start")
    with pytest.raises(CommandError, match="is running on this site"):
        call_command("restore", backup_path, "--overwrite")


@pytest.mark.parametrize("command", ["start", "serve", "worker"])
def test_the_site_does_not_start_during_a_restore(site_process, command):
    arguments = [] if command == "worker" else ["--bind", f"127.0.0.1:{site_process.port}"]
    with site_lock.acquire_exclusive_lock():
        result = site_process.run_command(command, *arguments)
    assert result.returncode == 1
    assert "A restore is in progress" in result.stderr


@pytest.mark.slow
def test_the_replaced_data_can_be_restored(site_process, backup_path):
    output = site_process.check_output("restore", backup_path, "--overwrite")
    [replaced_path] = automatic.list_backups("before-restore")
    assert str(replaced_path) in output
    assert get_titles() == ["Heat"]
    call_command("restore", replaced_path, "--overwrite")
    assert get_titles() == ["Heat", "Jaws"]


def test_a_damaged_archive_rotates_no_backup(backup_path, tmp_path):
    with zipfile.ZipFile(backup_path) as source, zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in source.namelist():
            damaged.writestr(name, b"" if name == "tables/catalog_film.jsonl" else source.read(name))
    with pytest.raises(CommandError, match="damaged"):
        call_command("restore", tmp_path / "damaged.zip", "--overwrite")
    assert automatic.list_backups("before-restore") == []


def test_data_that_cannot_be_backed_up_is_not_replaced(backup_path):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("catalog", "9999_newer")
    try:
        with pytest.raises(CommandError, match=r"cannot be backed up.*newer version"):
            call_command("restore", backup_path, "--overwrite")
    finally:
        recorder.record_unapplied("catalog", "9999_newer")
    assert get_titles() == ["Heat", "Jaws"]
