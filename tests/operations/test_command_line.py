import subprocess
import sys

import pytest
from django.db import OperationalError, connection

from recsite.ratings.services import rate_film
from tests.support.factories import make_film
from tests.support.site_process import PROJECT_ROOT


def test_a_command_that_finds_no_site_names_the_directory_and_creates_nothing(new_site):
    result = new_site.run_command("recompute")
    assert result.returncode == 1
    assert result.stderr.startswith(f"There is no site in {new_site.data_directory}.")
    assert not new_site.data_directory.exists()


@pytest.mark.parametrize(
    ("content", "expected_message"), [("", "Run `recsite migrate`."), ("no database" * 99, "not a database")]
)
def test_an_unusable_database_prints_a_one_line_error(new_site, content, expected_message):
    new_site.data_directory.mkdir()
    (new_site.data_directory / "secret_key").write_text("key")
    (new_site.data_directory / "recsite.sqlite3").write_text(content)
    result = new_site.run_command("recompute")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert expected_message in result.stderr


def test_a_missing_file_prints_a_one_line_error(new_site, tmp_path):
    result = new_site.run_command("restore", tmp_path / "absent.zip")
    assert (result.returncode, result.stderr) == (1, f"No such file or directory: {tmp_path / 'absent.zip'}\n")


def test_starting_django_imports_no_numpy(new_site):
    code = "import sys, django; django.setup(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], env=new_site.environment, cwd=PROJECT_ROOT).returncode == 0


@pytest.mark.parametrize(
    ("name", "expected_hint"),
    [
        ("RECSITE_ACESS", "Did you mean RECSITE_ACCESS?"),
        ("recsite_access", "Did you mean RECSITE_ACCESS?"),
        ("RECSITE_DATADIR", "Did you mean RECSITE_DATA_DIR?"),
        ("RECSITE_DATABASE_URL", "Did you mean DATABASE_URL?"),
        ("RECSITE_COLOUR", "The settings are: DATABASE_URL, RECSITE_ACCESS,"),
    ],
)
def test_an_unknown_environment_variable_stops_the_command_with_a_hint(new_site, name, expected_hint):
    result = new_site.run_command("migrate", **{name: "private"})
    assert result.returncode == 1
    assert result.stderr.startswith(f"The environment sets {name}, which is not a setting. {expected_hint}")
    assert not new_site.data_directory.exists()


def test_the_health_check_fails_while_the_database_does(client, db):
    def raise_operational_error(*_):
        raise OperationalError

    with connection.execute_wrapper(raise_operational_error):
        assert client.get("/healthz").status_code == 503
    assert client.get("/healthz").status_code == 200


def test_an_export_is_utf_8_whatever_the_locale(site_process, member):
    rate_film(member, make_film("Amélie", 2001).pk, 4)
    assert "Amélie" in site_process.check_output("export_ratings", "--member", "member", PYTHONIOENCODING="ascii")


def evaluate_in_shell(site, expression, **environment):
    (site.data_directory / "secret_key").write_text("key")
    (site.data_directory / "recsite.sqlite3").touch()
    code = f"import os; from django.conf import settings; print({expression})"
    return site.check_output("shell", "--no-imports", "--command", code, **environment).strip()


def test_a_command_exports_the_env_file_to_libraries_unless_the_environment_overrides_it(new_site):
    new_site.data_directory.mkdir()
    (new_site.data_directory / "recsite.env").write_text("LIBRARY_A=file\nLIBRARY_B=file\n")
    expression = "os.environ['LIBRARY_A'], os.environ['LIBRARY_B']"
    assert evaluate_in_shell(new_site, expression, LIBRARY_B="environment") == "file environment"


def test_large_uploads_are_buffered_in_the_data_directory(new_site):
    new_site.data_directory.mkdir()
    assert evaluate_in_shell(new_site, "settings.FILE_UPLOAD_TEMP_DIR") == str(new_site.data_directory)
