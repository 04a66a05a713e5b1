import os
from contextlib import closing
from unittest import mock
from urllib.parse import urlsplit

import pytest
from django.conf import settings as django_settings
from django.db import connection

from recsite.core.progress_bars import open_progress_bars
from recsite.engines.registry import ENGINES
from tests.support.fake_engines import FAKE_ENGINES
from tests.support.site_process import SiteProcess


@pytest.fixture
def fake_engines(db):
    with mock.patch.dict(ENGINES, FAKE_ENGINES, clear=True):
        yield


@pytest.fixture
def progress():
    with open_progress_bars() as progress:
        yield progress


@pytest.fixture
def queue(settings, transactional_db):
    """Jobs wait for a worker, as they do outside tests."""
    settings.RUN_JOBS_AFTER_REQUESTS = False


def open_site_on_test_database(data_directory, settings_module="tests.support.fake_settings", **environment):
    """Return a context manager of a `SiteProcess` that shares the tests' migrated database and their secret key."""
    (data_directory / "secret_key").write_text(django_settings.SECRET_KEY)
    database_name, database_url = connection.settings_dict["NAME"], ""
    if connection.vendor == "sqlite":
        (data_directory / "recsite.sqlite3").symlink_to(database_name)
    else:
        database_url = urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=database_name).geturl()
    return closing(
        SiteProcess(data_directory, DATABASE_URL=database_url, DJANGO_SETTINGS_MODULE=settings_module, **environment)
    )


@pytest.fixture
def site_process(transactional_db, fake_engines, data_dir):
    """Runs commands in subprocesses, on this test's database and data directory, with the fake engines."""
    with open_site_on_test_database(data_dir) as site_process:
        yield site_process


@pytest.fixture
def new_site(tmp_path):
    """A site on SQLite whose data directory does not exist yet."""
    with closing(SiteProcess(tmp_path / "new")) as site_process:
        yield site_process
