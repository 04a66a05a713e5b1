import io

from django.core.management import call_command

from recsite.catalog.models import Film
from recsite.jobs.models import Job
from recsite.jobs.queue import call_job_function
from tests.sync.stand_in import get_request_kind


def run_command(*arguments):
    output = io.StringIO()
    call_command("sync_catalog", *arguments, stdout=output)
    return output.getvalue()


def get_titles():
    """In the order of their creation."""
    return list(Film.objects.order_by("id").values_list("title", flat=True))


def get_film(wiki_film):
    return Film.objects.get(wikidata_id=f"Q{wiki_film.id}")


def script_replies(wiki, kind, replies):
    """Answer the next requests of `kind` with `replies`."""
    remaining = iter(replies)
    wiki.intercept = lambda request: next(remaining, None) if get_request_kind(request) == kind else None


def get_start_times(wiki, kind):
    pairs = zip(wiki.requests, wiki.start_times, strict=True)
    return [start_time for request, start_time in pairs if get_request_kind(request) == kind]


def run_sync_jobs(max_count=None):
    """Run the queued jobs other than recomputes, as the worker would. Return how many ran."""
    job_count = 0
    while job_count != max_count and (job := Job.objects.exclude(name="recompute").order_by("pk").first()):
        Job.objects.filter(pk=job.pk).update(running=True)
        call_job_function(job)
        job.delete()
        job_count += 1
    return job_count
