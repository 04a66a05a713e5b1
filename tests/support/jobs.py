"""An in-process stand-in for the worker. Like it, it reads each job back from the database."""

from django.conf import settings

from recsite.jobs.models import Job
from recsite.jobs.queue import call_job_function


def run_queued_jobs():
    """Run jobs until none is left. Unlike the worker, this lets a job's exception fail the test."""
    while job := Job.objects.filter(running=False).order_by("pk").first():
        Job.objects.filter(pk=job.pk).update(running=True)
        call_job_function(job)
        job.delete()


def run_jobs_after_requests(get_response):
    """The outermost middleware, so that the view's transactions have ended. Tests can turn it off by the setting."""

    def middleware(request):
        response = get_response(request)
        if settings.RUN_JOBS_AFTER_REQUESTS and request.method not in ("GET", "HEAD"):
            run_queued_jobs()
        return response

    return middleware
