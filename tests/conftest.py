"""The test users: `client` is a visitor; `member`, `other` and `staff` each have a signed-in client too."""

import gc
import os

import pytest
from hypothesis import settings as hypothesis_settings

from recsite.cli import GC_THRESHOLD
from tests.support.factories import PASSWORD, make_signed_in_client

pytest_plugins = ["tests.support.process_fixtures", "tests.support.synthetic_site"]

hypothesis_settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
hypothesis_settings.load_profile("quick")
gc.set_threshold(GC_THRESHOLD)


def pytest_collection_finish():
    """Every module and test item lives until the end, so the garbage collector need not traverse them again."""
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One xdist worker runs each module, so that its module-scoped fixtures are built once."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))
        if item.get_closest_marker("slow") and not os.environ.get("SLOW_TESTS"):
            item.add_marker(pytest.mark.skip(reason="slow; set SLOW_TESTS=1"))


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR


@pytest.fixture
def member(django_user_model):
    return django_user_model.objects.create_user("member", password=PASSWORD)


@pytest.fixture
def other(django_user_model):
    return django_user_model.objects.create_user("other", password=PASSWORD)


@pytest.fixture
def staff(django_user_model):
    return django_user_model.objects.create_superuser("staff", password=PASSWORD)


@pytest.fixture
def member_client(member):
    return make_signed_in_client(member)


@pytest.fixture
def other_client(other):
    return make_signed_in_client(other)


@pytest.fixture
def staff_client(staff):
    return make_signed_in_client(staff)
