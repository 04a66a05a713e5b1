"""Run each job in a child process, so that its memory is freed on exit and the worker survives its crash."""

import os
import signal
import threading
from multiprocessing.process import BaseProcess

from recsite.jobs.models import Job, Run
from recsite.jobs.processes import spawn_process
from recsite.jobs.queue import call_job_function
from recsite.jobs.run_log import KILLED_MESSAGE, build_run, fail_run, finish_run

# A recompute, one that waits for it and a backup still leave a slot for an import.
MAX_RUNNING_JOBS = 4
# A job that is killed on every attempt, for example by the out-of-memory killer, must not be retried indefinitely.
MAX_INTERRUPTIONS = 3
NICENESS = 5
GROUP_SIGNAL_TIMEOUT_SECONDS = 2


class JobRunner:
    """Only the holder of the worker lock may use one: a running row without a child here counts as interrupted."""

    def __init__(self, stop_requested: threading.Event) -> None:
        self._stop_requested = stop_requested
        self._children_by_job_id: dict[int, BaseProcess] = {}

    def poll_queue(self) -> None:
        """Recover the interrupted jobs, and start waiting ones, oldest first. Identical calls never run together."""
        self._reap_children()
        jobs = list(Job.objects.order_by("pk"))
        running_calls = {str(job) for job in jobs if job.pk in self._children_by_job_id}
        for job in jobs:
            if self._stop_requested.is_set() or job.pk in self._children_by_job_id:
                continue
            if job.running:
                _recover_job(job)
            elif str(job) not in running_calls and len(self._children_by_job_id) < MAX_RUNNING_JOBS:
                self._start_job(job)
                running_calls.add(str(job))

    def requeue_running_jobs(self) -> None:
        """Kill the children. A requested stop does not count as an interruption."""
        for child in self._children_by_job_id.values():
            child.kill()
            child.join()
        Job.objects.filter(pk__in=self._children_by_job_id).update(running=False)

    def _start_job(self, job: Job) -> None:
        Job.objects.filter(pk=job.pk).update(running=True)
        self._children_by_job_id[job.pk] = spawn_process(f"{__name__}.run_job", job.pk)

    def _reap_children(self) -> None:
        for job_id, child in list(self._children_by_job_id.items()):
            # A SIGTERM to the process group can end a child just before the worker sees its own.
            timeout_seconds = GROUP_SIGNAL_TIMEOUT_SECONDS if child.exitcode == -signal.SIGTERM else 0
            if child.exitcode is not None and not self._stop_requested.wait(timeout_seconds):
                del self._children_by_job_id[job_id]


def run_job(job_id: int) -> None:
    """The child process's entry point. A job that raises is logged and not retried."""
    os.nice(NICENESS)
    job = Job.objects.get(pk=job_id)
    run = build_run(f"job {job}")
    try:
        call_job_function(job)
    except Exception as error:
        fail_run(run, error)
    else:
        if job.interruption_count:
            finish_run(run, Run.Outcome.DONE, "Finished on a retry.")
    job.delete()


def _recover_job(job: Job) -> None:
    """Requeue an interrupted job, or drop it after `MAX_INTERRUPTIONS`. Log either outcome."""
    run = build_run(f"job {job}")
    if job.interruption_count + 1 < MAX_INTERRUPTIONS:
        finish_run(run, Run.Outcome.INTERRUPTED, f"{KILLED_MESSAGE} It will be retried.")
        Job.objects.filter(pk=job.pk).update(running=False, interruption_count=job.interruption_count + 1)
    else:
        finish_run(run, Run.Outcome.FAILED, f"{KILLED_MESSAGE} It was dropped after {MAX_INTERRUPTIONS} attempts.")
        job.delete()
