"""The job queue: one `Job` row for each call, until the call has finished.

A row names its function by its key in `JOB_FUNCTION_PATHS`, which stays the same when the function moves.
"""

from django.db import transaction
from django.utils.module_loading import import_string

from recsite.jobs.models import Job
from recsite.jobs.registry import JOB_FUNCTION_PATHS

RECOMPUTE_JOB = "recompute"


def enqueue_job(name: str, *arguments: int | str) -> None:
    """Queue the job `name` as part of the current transaction, unless a job with equal `arguments` is waiting."""
    with transaction.atomic():
        # Locking the waiting duplicate keeps it from starting before it can see what this transaction wrote.
        if not Job.objects.select_for_update().filter(name=name, arguments=arguments, running=False).first():
            Job.objects.create(name=name, arguments=arguments)


def enqueue_recompute(if_changed: bool = True) -> None:
    enqueue_job(RECOMPUTE_JOB, if_changed)


def call_job_function(job: Job) -> None:
    import_string(JOB_FUNCTION_PATHS[job.name])(*job.arguments)
