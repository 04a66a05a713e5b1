"""Child processes that never outlive their parent, even if it receives SIGKILL."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

import django
from django.utils.module_loading import import_string

from recsite.core.errors import exit_on_error

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
STOP_TIMEOUT_SECONDS = 10
# A child is killed after this, which leaves its parent time to exit within STOP_TIMEOUT_SECONDS.
CHILD_STOP_TIMEOUT_SECONDS = 8


def spawn_process(function_path: str, *arguments: object) -> BaseProcess:
    """Call the function at the dotted `function_path` in a new process, after `django.setup()`."""
    child = multiprocessing.get_context("spawn").Process(
        target=_run_child, args=(function_path, *arguments), daemon=True
    )
    with block_stop_signals():
        child.start()
    return child


@contextmanager
def block_stop_signals() -> Iterator[None]:
    """Block SIGINT and SIGTERM in this thread. A child inherits the mask, and must call `initialize_child`.

    A signal to the process group would otherwise end a child while its parent is still writing its arguments to it.
    """
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def initialize_child() -> None:
    """Exit on SIGTERM or with the parent. SIGINT stays blocked: on Ctrl-C, the parent stops its children in order."""
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_after_process, args=(parent,), daemon=True).start()


def _exit_after_process(parent: BaseProcess) -> None:
    parent.join()
    os._exit(1)


def _run_child(function_path: str, *arguments: object) -> None:
    initialize_child()
    with exit_on_error():
        django.setup()
        import_string(function_path)(*arguments)
