"""Rotation of automatic backups after the system clock has been wrong."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from recsite.operations.backup import automatic
from recsite.operations.status import build_status_report
from recsite.operations.tasks import make_nightly_backup

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("fake_engines")]
TODAY = datetime(2020, 6, 15, 3, tzinfo=UTC)


def get_backup_path(day):
    return automatic.get_backup_directory() / f"nightly-{TODAY + timedelta(day):%Y%m%d-%H%M%S}.zip"


def set_modification_day(path, day):
    os.utime(path, ((TODAY + timedelta(day)).timestamp(),) * 2)


def create_backups(days, modification_day=None):
    automatic.get_backup_directory().mkdir(exist_ok=True)
    for day in days:
        get_backup_path(day).touch()
        set_modification_day(get_backup_path(day), day if modification_day is None else modification_day)


@pytest.fixture
def run_nightly_backup(monkeypatch):
    def run_backup(day):
        monkeypatch.setattr(timezone, "now", lambda: TODAY + timedelta(day))
        make_nightly_backup()
        set_modification_day(get_backup_path(day), day)

    return run_backup


@pytest.mark.parametrize("modification_day", [None, -1])
@pytest.mark.parametrize("first_future_day", [2.5, 1000])
@pytest.mark.slow
def test_future_dated_backups_never_displace_later_ones(run_nightly_backup, first_future_day, modification_day):
    create_backups([first_future_day + index / 100 for index in range(7)], modification_day)
    for day in range(8):
        run_nightly_backup(day)
        expected = [get_backup_path(earlier_day) for earlier_day in range(day + 1)][-7:]
        assert len(automatic.list_backups("nightly")) == 7
        assert automatic.list_backups("nightly")[-len(expected) :] == expected
        assert build_status_report().last_backup_at == TODAY + timedelta(day)


def test_future_dated_backups_are_deleted_before_correctly_dated_ones(run_nightly_backup):
    create_backups([*range(-6, 0), *range(1000, 1007)])
    run_nightly_backup(0)
    assert automatic.list_backups("nightly") == [get_backup_path(day) for day in range(-6, 1)]


def test_copied_backups_keep_the_order_of_their_names(run_nightly_backup):
    for day in range(-7, 0):
        create_backups([day], modification_day=-1 - day / 100)
    run_nightly_backup(0)
    assert automatic.list_backups("nightly") == [get_backup_path(day) for day in range(-6, 1)]
