import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone


class Run(models.Model):
    """An entry of the run log: one build, import or backup, and its outcome."""

    class Outcome(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        SKIPPED = "skipped"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    MAX_TASK_LENGTH = 200

    task = models.CharField(max_length=MAX_TASK_LENGTH)
    outcome = models.CharField(max_length=11, choices=Outcome, default=Outcome.RUNNING)
    message = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    started_at = models.DateTimeField("started", default=timezone.now)
    finished_at = models.DateTimeField("finished", null=True, blank=True)
    lock_uuid = models.UUIDField(default=uuid.uuid4, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.task

    @property
    def lock_name(self) -> str:
        """The lock that the run's process holds until the run ends or the process dies."""
        return f"run-{self.lock_uuid}"


class Job(models.Model):
    """A call that the worker has yet to finish. The row is deleted only then, so it survives a kill."""

    name = models.CharField(max_length=200)
    arguments = models.JSONField(default=list)
    running = models.BooleanField(default=False)
    interruption_count = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.arguments))})"


class Heartbeat(models.Model):
    """A single row: the time at which the worker last checked its schedules."""

    INTERVAL = timedelta(seconds=20)

    recorded_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Heartbeat at {self.recorded_at}"

    @property
    def is_recent(self) -> bool:
        return timezone.now() - self.recorded_at < 4 * self.INTERVAL
