"""Run `startup.prepare_site` in a child process, so that `start` does not keep its modules and data in memory."""

import sys
from contextlib import closing, suppress
from multiprocessing import Pipe
from multiprocessing.process import BaseProcess

from recsite.jobs.processes import spawn_process
from recsite.jobs.run_log import KILLED_MESSAGE
from recsite.operations import schema, shutdown

# A large site's models take minutes, and its pages work without them.
INITIAL_BUILD_TIMEOUT_SECONDS = 40


def launch_preparation(with_sample: bool) -> BaseProcess:
    """Return the child process as soon as the database is ready to serve. It may still be building models.

    Call it inside `shutdown.handle_stop_signals`.
    """
    receiver, sender = Pipe(duplex=False)
    with closing(sender):
        child = spawn_process("recsite.operations.startup.prepare_site", with_sample, sender)
    # An interrupt during `spawn_process` would leave the child without its arguments.
    with shutdown.interrupt_on_stop():
        with closing(receiver), suppress(EOFError):
            receiver.recv_bytes()
            return child
        child.join()
        if child.exitcode is not None and child.exitcode > 0:
            sys.exit(child.exitcode)
        schema.require_current_schema()
    return child


def wait_for_models(child: BaseProcess) -> str:
    """Wait up to INITIAL_BUILD_TIMEOUT_SECONDS for `child`, and return a notice if it has not succeeded."""
    child.join(INITIAL_BUILD_TIMEOUT_SECONDS)
    if child.exitcode is None:
        return "A model is still being built. The site loads it when it is ready."
    return f"The site starts without its models. {KILLED_MESSAGE}" if child.exitcode < 0 else ""
