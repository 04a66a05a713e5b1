"""Any number of stop signals, at any moment, ends every process within the stop timeout."""

import itertools
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from recsite.core import locks
from recsite.jobs.models import Job
from recsite.jobs.processes import STOP_TIMEOUT_SECONDS
from recsite.jobs.queue import enqueue_job
from recsite.operations import worker
from tests.support.factories import make_film
from tests.support.fake_engines import FAKE_JOB, Behavior, get_call_pids, set_behavior
from tests.support.site_process import wait_for_exit, wait_until

BLOCKED_PROCESS_SCRIPT = """
import threading
from recsite.operations import shutdown
shutdown.STOP_TIMEOUT_SECONDS = 0.1
with shutdown.handle_stop_signals():
    print("ready", flush=True)
    threading.Event().wait()
"""
# multiprocessing writes a child's arguments to a pipe after it has created the child. This signals between the two.
SIGNAL_DURING_SPAWN_SCRIPT = """
import os, signal, time
from multiprocessing import util
from recsite.cli import main

def spawn_and_signal(path, arguments, descriptors, spawn=util.spawnv_passfds):
    pid = spawn(path, arguments, descriptors)
    if "--multiprocessing-fork" in arguments:
        os.{kill_function}(os.getpid(), signal.SIGTERM)
        time.sleep(0.1)
    return pid

util.spawnv_passfds = spawn_and_signal
main()
"""


def assert_stops_under_repeated_signals(process):
    deadline = time.monotonic() + 2 * STOP_TIMEOUT_SECONDS
    signal_numbers = itertools.cycle([signal.SIGTERM, signal.SIGTERM, signal.SIGINT])
    while process.poll() is None:
        assert time.monotonic() < deadline, f"{process.args} is still running"
        with suppress(ProcessLookupError):
            os.killpg(process.pid, next(signal_numbers))
            os.kill(process.pid, next(signal_numbers))
        time.sleep(0.005)
    result = wait_for_exit(process)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.slow
def test_serve_stops(site_process):
    assert_stops_under_repeated_signals(site_process.start_server("serve", RECSITE_WEB_WORKERS="2"))


@pytest.mark.parametrize("command", [pytest.param("start", marks=pytest.mark.slow), "worker"])
def test_a_running_job_is_requeued_without_counting_an_interruption(site_process, queue, command):
    set_behavior("job_a", Behavior.BLOCK)
    enqueue_job(FAKE_JOB, "job_a")
    process = (
        site_process.start_server("start", "--empty") if command == "start" else site_process.spawn_command("worker")
    )
    wait_until(lambda: get_call_pids("job_a"))
    assert_stops_under_repeated_signals(process)
    assert list(Job.objects.values_list("running", "interruption_count")) == [(False, 0)]


@pytest.mark.slow
def test_start_stops_while_it_builds_the_first_models(site_process):
    make_film()
    set_behavior("second", Behavior.BLOCK)
    process = site_process.spawn_command("start", "--bind", f"127.0.0.1:{site_process.port}")
    wait_until(lambda: get_call_pids("second"))
    assert_stops_under_repeated_signals(process)


@pytest.mark.slow
def test_start_stops_while_it_migrates_and_starts_again(new_site):
    process = new_site.spawn_command("start", "--empty", "--bind", f"127.0.0.1:{new_site.port}")
    wait_until((new_site.data_directory / "locks" / "migrate").exists)
    assert_stops_under_repeated_signals(process)
    new_site.start_server("start", "--empty")
    assert new_site.get_status_code("/films/") == 200


@pytest.mark.slow
def test_start_stops_while_its_children_are_starting(site_process):
    process = site_process.spawn_command("start", "--empty", "--bind", f"127.0.0.1:{site_process.port}")
    wait_until(lambda: locks.is_lock_held(worker.WORKER_LOCK))
    assert_stops_under_repeated_signals(process)


@pytest.mark.slow
@pytest.mark.parametrize("kill_function", ["kill", "killpg"])
@pytest.mark.parametrize("command", ["start", "serve", "worker"])
def test_a_signal_during_the_creation_of_a_child_is_a_normal_stop(site_process, queue, command, kill_function):
    set_behavior("job_a", Behavior.BLOCK)
    enqueue_job(FAKE_JOB, "job_a")
    script = SIGNAL_DURING_SPAWN_SCRIPT.format(kill_function=kill_function)
    options = [] if command == "worker" else ["--bind", f"127.0.0.1:{site_process.port}"]
    result = wait_for_exit(site_process.spawn_python("-c", script, command, *options, RECSITE_WEB_WORKERS="2"))
    assert (result.returncode, result.stderr) == (0, "")
    assert list(Job.objects.values_list("running", "interruption_count")) == [(False, 0)]


def has_sigterm_handler(process):
    mask = re.search(r"SigCgt:\s+(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return int(mask, 16) >> (signal.SIGTERM - 1) & 1


@pytest.mark.slow
def test_a_standby_worker_stops(site_process):
    with locks.acquire_lock(worker.WORKER_LOCK):
        process = site_process.spawn_command("worker")
        wait_until(lambda: has_sigterm_handler(process))
        assert_stops_under_repeated_signals(process)


@pytest.mark.slow
def test_an_unfinished_request_does_not_prevent_a_stop(site_process):
    process = site_process.start_server("serve")
    with socket.create_connection(("127.0.0.1", site_process.port)) as client:
        client.sendall(b"POST /accounts/login/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9\r\n\r\n")
        assert site_process.get_status_code("/healthz") == 200
        assert_stops_under_repeated_signals(process)


def test_a_process_whose_main_thread_is_blocked_exits_by_force():
    command = [sys.executable, "-c", BLOCKED_PROCESS_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert "Exiting by force" in wait_for_exit(process).stderr
        assert process.returncode == 1
