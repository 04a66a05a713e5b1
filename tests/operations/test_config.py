import os

import pytest
from django.core.exceptions import ImproperlyConfigured

from recsite.config import SETTING_NAMES, read_config
from tests.support.site_process import PROJECT_ROOT


@pytest.fixture
def environment(data_dir):
    return {"RECSITE_DATA_DIR": str(data_dir)}


def test_the_environment_overrides_the_env_file(environment, data_dir):
    (data_dir / "recsite.env").write_text("\ufeffRECSITE_ACCESS=private\r\nRECSITE_SCHEDULE=0 * * * *\r\n")
    environment["RECSITE_ACCESS"] = "invite"
    config = read_config(environment)
    assert (config.access, config.schedule) == ("invite", "0 * * * *")


@pytest.mark.parametrize(
    "line", ["RECSITE_ACCESS = private", "  RECSITE_ACCESS=private # for now", "RECSITE_ACCESS='private'"]
)
def test_the_env_file_allows_whitespace_comments_and_quotes(environment, data_dir, line):
    (data_dir / "recsite.env").write_text(f"# Ours\n\n{line}\n")
    assert read_config(environment).access == "private"


@pytest.mark.parametrize("line", ["RECSITE_ACCESS: private", "RECSITE_ACESS=private"])
def test_an_invalid_line_of_the_env_file_is_rejected(environment, data_dir, line):
    (data_dir / "recsite.env").write_text(line)
    with pytest.raises(ImproperlyConfigured, match="Line 1 of"):
        read_config(environment)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RECSITE_ACCESS", "closed"),
        ("RECSITE_URL", "films.example.org"),
        ("RECSITE_URL", "https://[films"),
        ("RECSITE_TIME_ZONE", "Lisbon"),
        ("RECSITE_TIME_ZONE", "Europe"),
        ("RECSITE_WEB_WORKERS", "0"),
        ("DATABASE_URL", "mysql://films"),
    ],
)
def test_an_invalid_value_raises_an_error_that_names_the_setting(environment, name, value):
    environment[name] = value
    with pytest.raises(ImproperlyConfigured, match=name):
        read_config(environment)


def test_a_misspelled_name_in_the_env_file_gets_a_hint(environment, data_dir):
    (data_dir / "recsite.env").write_text("RECSITE_TIMEZONE=UTC")
    with pytest.raises(ImproperlyConfigured, match="Did you mean RECSITE_TIME_ZONE"):
        read_config(environment)


def test_the_secret_key_is_generated_once(environment):
    config = read_config(environment)
    config.create_data_directory()
    key = config.read_secret_key()
    config.create_data_directory()
    assert config.read_secret_key() == key


def test_a_shared_directory_is_rejected_as_the_data_directory(environment, data_dir):
    data_dir.chmod(0o1777)
    with pytest.raises(ImproperlyConfigured, match="is shared"):
        read_config(environment).create_data_directory()


def test_the_documentation_lists_every_setting():
    documentation = (PROJECT_ROOT / "docs" / "operating.md").read_text()
    assert [name for name in SETTING_NAMES if f"| `{name}` |" not in documentation] == []


def test_reading_the_env_file_does_not_modify_the_environment(environment, data_dir):
    (data_dir / "recsite.env").write_text("RECSITE_ACCESS=private")
    assert read_config(environment).access == "private"
    assert "RECSITE_ACCESS" not in {**environment, **os.environ}


@pytest.mark.parametrize(("access", "expected"), [("invite", "all"), ("private", "staff")])
def test_the_access_mode_determines_whose_club_links_admit(environment, access, expected):
    assert read_config(environment | {"RECSITE_ACCESS": access}).club_signups == expected


def test_the_site_url_determines_the_default_access_and_sender(environment):
    config = read_config(environment)
    assert (config.access, config.email_from) == ("open", "recsite@localhost")
    config = read_config(environment | {"RECSITE_URL": "https://Films.example.org/"})
    assert (config.access, config.email_from) == ("invite", "recsite@films.example.org")
