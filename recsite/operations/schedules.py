"""Cron expressions, in the site's time zone."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

FIELD_COUNT = 5
MAX_DST_SHIFT = timedelta(hours=2)


class Schedule:
    """Five fields (minute, hour, day, month, weekday), or `off`. Raises ValueError for anything else."""

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self.is_off = expression.lower() == "off"
        if self.is_off:
            return
        # cronsim would read the first of six fields as seconds.
        if len(expression.split()) != FIELD_COUNT:
            raise ValueError(f"expected {FIELD_COUNT} fields")
        try:
            if self.get_next_due_time(timezone.now()) is None:
                raise ValueError("no date matches")
        except CronSimError as error:
            raise ValueError(str(error).lower()) from error

    def get_next_due_time(self, after: datetime) -> datetime | None:
        """Return the first due time after `after`, in UTC, or None if there is none.

        At a DST transition, a skipped local time is due late, and a repeated one only at its first occurrence.
        """
        if self.is_off:
            return None
        # A skipped time can still be due after the wall clock has passed it, so the search starts before `after`.
        start = timezone.localtime(after.astimezone(UTC) - MAX_DST_SHIFT)
        local_times = CronSim(self.expression, start.replace(tzinfo=None))
        due_times = (local_time.replace(tzinfo=start.tzinfo).astimezone(UTC) for local_time in local_times)
        return next((due_time for due_time in due_times if due_time > after), None)

    def is_due_between(self, start: datetime, end: datetime) -> bool:
        due_time = self.get_next_due_time(start)
        return due_time is not None and due_time <= end


class Schedules(NamedTuple):
    recompute: Schedule
    backup: Schedule
    sync: Schedule


def read_schedules() -> Schedules:
    return Schedules(
        _parse_schedule("RECSITE_SCHEDULE", settings.SCHEDULE),
        _parse_schedule("RECSITE_BACKUP_SCHEDULE", settings.BACKUP_SCHEDULE),
        _parse_schedule("RECSITE_SYNC_SCHEDULE", settings.SYNC_SCHEDULE),
    )


def _parse_schedule(setting_name: str, expression: str) -> Schedule:
    try:
        return Schedule(expression)
    except ValueError as error:
        raise ImproperlyConfigured(
            f"{setting_name} is {expression!r}, but must be `off` or a cron expression such as `30 3 * * *`: {error}."
        ) from None
