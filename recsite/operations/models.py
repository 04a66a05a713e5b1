from recsite.jobs.models import Run


class Status(Run):
    """A proxy that gives the status page, which includes the run log, its admin URL and its permissions."""

    class Meta:
        proxy = True
        verbose_name = "run"
        verbose_name_plural = "status"
        default_permissions = ["view", "change"]
