"""Handle SIGINT and SIGTERM, however many arrive and whenever they do.

Python runs a signal handler between any two bytecodes of the main thread, even inside another handler, so a handler
that acquires a lock can deadlock. Here the signals are instead read from the wakeup descriptor, by a thread.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from recsite.jobs.processes import STOP_SIGNALS, STOP_TIMEOUT_SECONDS

stop_requested = threading.Event()


@contextmanager
def handle_stop_signals() -> Iterator[None]:
    """On a stop signal, set `stop_requested`, and exit by force after `STOP_TIMEOUT_SECONDS`.

    The process must exit after the block.
    """
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)
    signal.set_wakeup_fd(write_descriptor, warn_on_full_buffer=False)
    _install_noop_handlers()
    threading.Thread(target=_watch_signals, args=(read_descriptor,), daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        # During finalization the interpreter would reset a Python handler to the default action, which kills.
        _set_handlers(signal.SIG_IGN)


@contextmanager
def interrupt_on_stop() -> Iterator[None]:
    """Raise one KeyboardInterrupt on a stop signal, in a block that cannot poll `stop_requested`."""
    _set_handlers(_interrupt_once)
    try:
        if stop_requested.is_set():
            _interrupt_once()
        yield
    finally:
        _install_noop_handlers()


def _install_noop_handlers() -> None:
    """Install a handler that does nothing. With SIG_IGN, nothing would be written to the wakeup descriptor."""
    _set_handlers(lambda *_: None)


def _set_handlers(handler: Callable[..., None] | signal.Handlers) -> None:
    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, handler)


def _interrupt_once(*_: object) -> NoReturn:
    _install_noop_handlers()
    raise KeyboardInterrupt


def _watch_signals(read_descriptor: int) -> None:
    while os.read(read_descriptor, 1)[0] not in STOP_SIGNALS:
        pass
    stop_requested.set()
    time.sleep(STOP_TIMEOUT_SECONDS)
    try:
        print(f"Shutdown did not finish within {STOP_TIMEOUT_SECONDS} seconds. Exiting by force.", file=sys.stderr)
    finally:
        os._exit(1)  # Every child process exits with its parent.
