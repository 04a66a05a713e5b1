import shutil
from pathlib import Path

from django.conf import settings
from django.db import models

SAMPLE_UPDATE_JOB = "update_sample"
SAMPLE_UPDATE_RUN_NAME = "update the sample"


class DataImport(models.Model):
    """An upload or download in the admin, or a command run that wrote to the database."""

    class State(models.TextChoices):
        PREVIEWING = "previewing", "Being read"
        READY = "ready", "Awaiting confirmation"
        QUEUED = "queued", "Starting"
        WRITING = "writing", "Importing"
        DONE = "done"
        FAILED = "failed"

    name = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State)
    created_at = models.DateTimeField("started", auto_now_add=True)

    # The input: either the uploaded files' original names, or a key of `DOWNLOADS`.
    upload_names = models.JSONField(default=list)
    download_name = models.CharField(max_length=40, blank=True)
    replaces_demo = models.BooleanField(default=False)

    # The fields of `ImportOptions` that staff can set.
    dataset = models.CharField(max_length=200, blank=True)
    scale = models.PositiveSmallIntegerField(null=True, blank=True)
    dates = models.CharField(max_length=11, blank=True)

    progress_label = models.CharField(max_length=200, blank=True)
    progress_percent = models.PositiveSmallIntegerField(default=0)
    began_writing = models.BooleanField(default=False)

    error = models.TextField(blank=True)
    report_lines = models.JSONField(default=list)
    rejected_count = models.PositiveBigIntegerField("refused", default=0)
    rejected_rows = models.JSONField(default=list)

    class Meta:
        verbose_name = "import"

    def __str__(self) -> str:
        return self.name

    @property
    def is_running(self) -> bool:
        return self.state in (self.State.PREVIEWING, self.State.QUEUED, self.State.WRITING)

    @property
    def lock_name(self) -> str:
        """The lock that the importing process holds for as long as `state` is WRITING."""
        return f"import-{self.pk}"

    @property
    def upload_directory(self) -> Path:
        """Each upload is stored here under its index in `upload_names`, never under a client-supplied name."""
        return Path(settings.DATA_DIR, "incoming", str(self.pk))

    def delete_uploads(self) -> None:
        shutil.rmtree(self.upload_directory, ignore_errors=True)

    def update_fields(self, **fields: object) -> None:
        """Set and save only `fields`, because a request and the worker may update this row concurrently."""
        vars(self).update(fields)
        DataImport.objects.filter(pk=self.pk).update(**fields)
