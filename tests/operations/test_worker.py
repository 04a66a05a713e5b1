import os
import signal
from datetime import UTC, datetime, timedelta

import pytest

from recsite.core import locks
from recsite.engines.recompute import RECOMPUTE_LOCK
from recsite.jobs.models import Heartbeat, Job, Run
from recsite.jobs.queue import enqueue_job, enqueue_recompute
from recsite.operations import worker
from recsite.operations.backup import automatic
from tests.support.fake_engines import FAKE_JOB, Behavior, get_call_pids, set_behavior
from tests.support.fake_models import second_store
from tests.support.site_process import wait_for_exit, wait_until

pytestmark = pytest.mark.usefixtures("queue")
NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


def get_queued_job_names():
    return sorted(job.name for job in Job.objects.all())


def get_run_outcomes():
    return list(Run.objects.order_by("pk").values_list("outcome", flat=True))


def test_no_job_is_queued_before_it_is_due():
    worker.enqueue_due_jobs(NOON)
    worker.enqueue_due_jobs(NOON + timedelta(hours=1))
    assert get_queued_job_names() == []


def test_jobs_due_on_several_missed_days_are_queued_once():
    worker.enqueue_due_jobs(NOON)
    worker.enqueue_due_jobs(NOON + timedelta(days=3))
    assert get_queued_job_names() == ["delete_expired_rows", "nightly_backup", "recompute"]


def test_the_worker_runs_the_scheduled_jobs(site_process):
    Heartbeat.objects.create(recorded_at=datetime.now(UTC) - timedelta(days=1))
    site_process.spawn_command("worker")
    wait_until(lambda: Heartbeat.objects.get().is_recent and not Job.objects.exists())
    assert get_run_outcomes() == [Run.Outcome.DONE] * 3
    assert second_store.get_model() == "Build 1"
    assert len(automatic.list_backups("nightly")) == 1


@pytest.mark.slow
def test_a_queued_recompute_waits_for_the_running_one_and_blocks_no_other_job(site_process):
    with locks.acquire_lock(RECOMPUTE_LOCK):
        enqueue_recompute()
        enqueue_job(FAKE_JOB, "job_a")
        site_process.spawn_command("worker")
        wait_until(lambda: get_queued_job_names() == ["recompute"])
        assert get_call_pids("job_a")
        assert not get_call_pids("first")
    assert wait_until(second_store.get_model) == "Build 1"


@pytest.mark.slow
def test_a_second_worker_takes_over_the_job_of_one_that_is_killed(site_process):
    set_behavior("job_a", Behavior.BLOCK)
    enqueue_job(FAKE_JOB, "job_a")
    killed_worker = site_process.spawn_command("worker")
    wait_until(lambda: get_call_pids("job_a"))
    site_process.spawn_command("worker")
    killed_worker.kill()
    wait_for_exit(killed_worker)
    set_behavior("job_a", Behavior.SUCCEED)
    wait_until(lambda: not Job.objects.exists())
    assert get_run_outcomes() == [Run.Outcome.INTERRUPTED, Run.Outcome.DONE]


@pytest.mark.slow
def test_a_stopped_worker_requeues_its_job(site_process):
    set_behavior("job_a", Behavior.BLOCK)
    Job.objects.create(name=FAKE_JOB, arguments=["job_a"])
    process = site_process.spawn_command("worker")
    wait_until(lambda: get_call_pids("job_a"))
    os.killpg(process.pid, signal.SIGTERM)
    result = wait_for_exit(process)
    assert (result.returncode, result.stderr) == (0, "")
    assert Job.objects.filter(running=False).count() == 1
