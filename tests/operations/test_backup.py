import json
import stat
import threading
import zipfile

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection

from recsite.catalog.models import Film
from recsite.operations.backup import automatic
from recsite.operations.backup.writer import write_backup
from recsite.operations.tasks import make_nightly_backup
from recsite.ratings.models import Rating
from recsite.ratings.services import TimestampedRating, add_flag, rate_film, save_rating
from tests.support.factories import make_dataset, make_film
from tests.support.fake_models import first_store

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("fake_engines")]


@pytest.fixture
def film(member):
    film = make_film("Amélie 🎬", genres=["Comedy"], description='Tabs\t, "quotes", \\N and\nlines\u2028.')
    make_dataset([{film: stars} for stars in (1, 2, 3, 4, 5)])
    save_rating(member, film.pk, TimestampedRating(4.5, None))
    add_flag(member, "watchlist", film.pk)
    return film


@pytest.fixture
def backup_path(film, tmp_path):
    call_command("backup", tmp_path / "site.zip")
    return tmp_path / "site.zip"


def dump_all_rows():
    models = apps.get_models(include_auto_created=True)
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


def rewrite_entry(backup_path, entry_name, transform):
    with zipfile.ZipFile(backup_path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries[entry_name] = transform(entries[entry_name])
    with zipfile.ZipFile(backup_path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def test_a_restore_reproduces_exactly_the_saved_rows(backup_path, member):
    expected_rows = dump_all_rows()
    member.delete()
    make_film("Jaws")
    call_command("restore", backup_path, "--overwrite")
    assert dump_all_rows() == expected_rows
    assert make_film("Heat").pk > expected_rows[Film][0]["id"]


def test_a_restore_over_existing_data_requires_the_overwrite_flag(backup_path):
    with pytest.raises(CommandError, match="--overwrite"):
        call_command("restore", backup_path)


@pytest.mark.slow
def test_a_restore_drops_the_models_of_the_data_that_it_replaces(backup_path):
    call_command("recompute")
    call_command("restore", backup_path, "--overwrite")
    assert first_store.get_model() is None


@pytest.mark.parametrize(
    ("corrupt_archive", "expected_error", "expected_message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), CommandError, "truncated"),
        (
            lambda path: rewrite_entry(path, "tables/ratings_rating.jsonl", lambda rows: b""),
            CommandError,
            "ratings_rating",
        ),
        (
            lambda path: rewrite_entry(
                path, "manifest.json", lambda text: text.replace(b"0001_initial", b"0999_later")
            ),
            CommandError,
            "newer version",
        ),
        (
            lambda path: rewrite_entry(path, "tables/catalog_film.jsonl", lambda rows: rows.replace(b"[[", b"[[9", 1)),
            IntegrityError,
            "foreign key",
        ),
    ],
)
@pytest.mark.slow
def test_restoring_an_invalid_backup_changes_nothing(backup_path, corrupt_archive, expected_error, expected_message):
    make_film("Jaws")
    expected_rows = dump_all_rows()
    corrupt_archive(backup_path)
    with pytest.raises(expected_error, match=expected_message):
        call_command("restore", backup_path, "--overwrite")
    assert dump_all_rows() == expected_rows


def test_a_backup_is_a_snapshot_that_does_not_block_writes(film, other, tmp_path):
    def save_concurrent_rating():
        rate_film(other, film.pk, 3)
        connection.close()

    class ConcurrentlyRatingProgress:
        def start_step(self, label, total):
            thread = threading.Thread(target=save_concurrent_rating)
            thread.start()
            thread.join()
            return lambda amount: None

    write_backup(tmp_path / "site.zip", ConcurrentlyRatingProgress())
    with zipfile.ZipFile(tmp_path / "site.zip") as archive:
        assert len(json.loads(archive.read("tables/ratings_rating.jsonl"))) == 6
    assert Rating.objects.count() == 7


def test_a_backup_replaces_an_earlier_backup_but_no_other_file(backup_path, tmp_path):
    call_command("backup", backup_path)
    (tmp_path / "notes.txt").write_text("keep me")
    with pytest.raises(CommandError, match="is not a backup"):
        call_command("backup", tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "keep me"


def test_seven_nightly_backups_are_kept_with_mode_0600():
    automatic.get_backup_directory().mkdir()
    for day in range(1, 9):
        (automatic.get_backup_directory() / f"nightly-2020010{day}-030000.zip").touch()
    (automatic.get_backup_directory() / "nightly-20200109-030000.zip.partial").touch()
    make_nightly_backup()
    remaining_paths = sorted(automatic.get_backup_directory().iterdir())
    assert (len(remaining_paths), remaining_paths[0].name) == (7, "nightly-20200103-030000.zip")
    assert stat.S_IMODE(remaining_paths[-1].stat().st_mode) == 0o600


@pytest.mark.slow
def test_a_restored_site_gets_its_key_and_settings_but_not_the_old_database_url(data_dir, tmp_path):
    (data_dir / "secret_key").write_text("old key")
    (data_dir / "recsite.env").write_text(
        "RECSITE_ACCESS=private\nDATABASE_URL=postgres:///old\nRECSITE_SCHEDULE=off\n"
    )
    call_command("backup", tmp_path / "site.zip")
    (data_dir / "secret_key").write_text("new key")
    (data_dir / "recsite.env").write_text("RECSITE_SCHEDULE=0 * * * *")
    call_command("restore", tmp_path / "site.zip")
    assert (data_dir / "secret_key").read_text() == "old key"
    assert (data_dir / "recsite.env").read_text() == "RECSITE_SCHEDULE=0 * * * *\nRECSITE_ACCESS=private\n"


@pytest.mark.slow
def test_a_site_moves_to_sqlite_and_back_unchanged(backup_path, new_site, tmp_path):
    """With TEST_DATABASE_URL set, this is the move between PostgreSQL and SQLite, in both directions."""
    expected_rows = dump_all_rows()
    new_site.check_output("restore", backup_path)
    new_site.check_output("backup", tmp_path / "moved.zip")
    call_command("restore", tmp_path / "moved.zip", "--overwrite")
    assert dump_all_rows() == expected_rows


@pytest.mark.slow
def test_a_backup_from_before_some_migrations_is_migrated(new_site, tmp_path):
    new_site.check_output("migrate", "catalog")
    new_site.check_output("backup", tmp_path / "old.zip")
    call_command("restore", tmp_path / "old.zip")
    call_command("migrate", "--check")
    assert make_film(genres=["Crime"]).genres.count() == 1
