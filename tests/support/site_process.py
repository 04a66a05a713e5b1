"""Run a site's commands in subprocesses, and send HTTP requests to its server."""

import http.client
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]


class SiteProcess:
    def __init__(self, data_directory, **environment):
        self.data_directory = data_directory
        inherited_environment = {name: value for name, value in os.environ.items() if not name.startswith("RECSITE_")}
        self.environment = inherited_environment | {
            "DJANGO_SETTINGS_MODULE": "recsite.settings",
            "DATABASE_URL": "",
            "RECSITE_DATA_DIR": str(data_directory),
            "RECSITE_TEXT_MODEL": "off",
            **environment,
        }
        self.processes = []
        self.port = find_free_port()

    def spawn_command(self, *arguments, **environment):
        return self.spawn_python(PROJECT_ROOT / "manage.py", *arguments, **environment)

    def spawn_python(self, *arguments, **environment):
        process = subprocess.Popen(
            [sys.executable, *arguments],
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def run_command(self, *arguments, **environment):
        return wait_for_exit(self.spawn_command(*arguments, **environment))

    def check_output(self, *arguments, **environment):
        """Run a command that must succeed, and return its standard output."""
        result = self.run_command(*arguments, **environment)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start_server(self, command, *arguments, host="127.0.0.1", **environment):
        """Spawn `start` or `serve`, and return the process once `/healthz` responds."""
        process = self.spawn_command(command, "--bind", f"{host}:{self.port}", *arguments, **environment)
        wait_until(lambda: process.poll() is not None or self.get_status_code("/healthz", host) == 200)
        assert process.poll() is None, wait_for_exit(process).stderr
        return process

    def get_status_code(self, path, host="127.0.0.1", headers=None):
        """Return None if the connection fails."""
        connection = http.client.HTTPConnection(host, self.port, timeout=30)
        try:
            connection.request("GET", path, headers=headers or {})
            return connection.getresponse().status
        except ConnectionError:
            return None
        finally:
            connection.close()

    def close(self):
        for process in self.processes:
            if not process.stdout.closed:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                wait_for_exit(process)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_exit(process):
    """Wait for the process and for all of its descendants, which hold its pipes open for as long as they live."""
    stdout, stderr = process.communicate(timeout=600)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_until(predicate, timeout_seconds=300):
    """Poll `predicate`, and return its first truthy result."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"{predicate!r} is still false after {timeout_seconds} s"
        time.sleep(0.05)
    return result
