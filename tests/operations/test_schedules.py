from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from hypothesis import given
from hypothesis import strategies as st

from recsite.operations.schedules import Schedule, read_schedules


def parse_utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("expression", "after", "expected"),
    [
        ("30 3 * * *", "2027-01-01 03:29", "2027-01-01 03:30"),
        ("30 3 * * *", "2027-01-01 03:30", "2027-01-02 03:30"),
        ("*/15 9-17 * * 1-5", "2027-01-01 17:50", "2027-01-04 09:00"),
        ("0 0 29 2 *", "2027-01-01 00:00", "2028-02-29 00:00"),
        ("0 0 13 * 0", "2027-01-01 00:00", "2027-01-03 00:00"),
        ("0 0 13 * 0", "2027-01-11 00:00", "2027-01-13 00:00"),
        ("0 3 * * */2", "2027-01-03 03:00", "2027-01-05 03:00"),
        ("0 3 * * 5-7", "2027-01-02 03:00", "2027-01-03 03:00"),
        ("0 1-9/4 * * *", "2027-01-01 01:00", "2027-01-01 05:00"),
        ("0 3 * feb sun", "2027-01-01 00:00", "2027-02-07 03:00"),
    ],
)
def test_the_next_due_time_follows_cron_semantics(expression, after, expected):
    assert Schedule(expression).get_next_due_time(parse_utc(after)) == parse_utc(expected)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2027-03-27 12:00", "2027-03-28 01:30"),
        ("2027-03-28 01:10", "2027-03-28 01:30"),
        ("2027-10-31 01:10", "2027-11-01 01:30"),
        ("2027-10-30 12:00", "2027-10-31 00:30"),
        ("2027-10-31 00:30", "2027-11-01 01:30"),
    ],
)
def test_a_daily_schedule_is_due_once_at_a_dst_transition(settings, after, expected):
    settings.TIME_ZONE = "Europe/Berlin"
    assert Schedule("30 2 * * *").get_next_due_time(parse_utc(after)) == parse_utc(expected)


@given(st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)), st.integers(0, 59), st.integers(0, 23))
def test_a_daily_schedule_is_due_within_a_day(after, minute, hour):
    after = after.replace(tzinfo=UTC)
    due_time = Schedule(f"{minute} {hour} * * *").get_next_due_time(after)
    assert (due_time.hour, due_time.minute) == (hour, minute)
    assert after < due_time <= after + timedelta(days=1)


def test_a_schedule_that_is_off_is_never_due():
    assert not Schedule("off").is_due_between(parse_utc("2020-01-01"), parse_utc("2030-01-01"))


@pytest.mark.parametrize(
    "expression",
    [
        "nightly",
        "* * * *",
        "61 * * * *",
        "0 0 30 2 *",
        "*/0 * * * *",
        "0 3 * * someday",
        "0 0 3 * * *",
        "0 0 */31 2 1#5",
    ],
)
def test_an_invalid_schedule_raises_an_error_that_names_the_setting(settings, expression):
    settings.SCHEDULE = expression
    with pytest.raises(ImproperlyConfigured, match="RECSITE_SCHEDULE is"):
        read_schedules()
