import threading

import pytest
from django.db import transaction

from recsite.jobs.models import Job, Run
from recsite.jobs.queue import enqueue_job
from recsite.jobs.run_log import get_recent_failures
from recsite.jobs.runner import JobRunner
from tests.support.fake_engines import FAKE_JOB, Behavior, get_call_pids, set_behavior
from tests.support.site_process import wait_until

pytestmark = pytest.mark.usefixtures("queue")


def get_run_outcomes():
    return list(Run.objects.order_by("pk").values_list("outcome", flat=True))


def test_a_job_that_is_already_waiting_is_not_queued_twice():
    for name in ("job_a", "job_a", "job_b"):
        enqueue_job(FAKE_JOB, name)
    assert Job.objects.count() == 2


def test_a_job_whose_transaction_rolls_back_is_not_queued():
    with transaction.atomic():
        enqueue_job(FAKE_JOB, "job_a")
        transaction.set_rollback(True)
    assert Job.objects.count() == 0


@pytest.mark.slow
def test_a_job_waits_while_an_identical_one_runs(site_process):
    set_behavior("job_a", Behavior.BLOCK)
    enqueue_job(FAKE_JOB, "job_a")
    site_process.spawn_command("worker")
    wait_until(lambda: get_call_pids("job_a"))
    enqueue_job(FAKE_JOB, "job_a")
    enqueue_job(FAKE_JOB, "job_b")
    wait_until(lambda: get_call_pids("job_b"))
    assert Job.objects.filter(arguments=["job_a"], running=False, interruption_count=0).count() == 1


def test_a_running_job_without_a_process_is_requeued():
    Job.objects.create(name=FAKE_JOB, arguments=["job_a"], running=True)
    JobRunner(threading.Event()).poll_queue()
    assert Job.objects.filter(running=False, interruption_count=1).count() == 1


def test_a_job_that_raises_is_logged_and_not_retried(site_process):
    set_behavior("job_a", Behavior.RAISE)
    enqueue_job(FAKE_JOB, "job_a")
    site_process.spawn_command("worker")
    wait_until(lambda: not Job.objects.exists())
    assert [run.message for run in get_recent_failures()] == ["Unexpected ZeroDivisionError: injected"]
    assert len(get_call_pids("job_a")) == 1


@pytest.mark.slow
def test_a_job_that_is_killed_on_every_attempt_is_dropped_and_logged(site_process):
    set_behavior("job_a", Behavior.SIGKILL)
    enqueue_job(FAKE_JOB, "job_a")
    site_process.spawn_command("worker")
    wait_until(lambda: not Job.objects.exists())
    assert get_run_outcomes() == [Run.Outcome.INTERRUPTED, Run.Outcome.INTERRUPTED, Run.Outcome.FAILED]
