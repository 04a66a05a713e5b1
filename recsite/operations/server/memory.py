"""Release the memory that an idle web process does not need."""

import ctypes
import platform
import threading
import time

from recsite.engines.registry import ENGINES

CHECK_INTERVAL_SECONDS = 15
# The process is idle if it used less CPU time in an interval. That leaves room for health checks.
MAX_IDLE_CPU_SECONDS = 0.1


def start_idle_memory_release() -> None:
    threading.Thread(target=_release_memory_when_idle, daemon=True).start()


def release_memory() -> None:
    """Unmap the models' pages, and return the heap that an upload or a replaced model has freed, which glibc keeps."""
    for engine in ENGINES.values():
        if version := engine.model_store.version:
            version.release_pages()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _release_memory_when_idle() -> None:
    while True:
        start_cpu_seconds = time.process_time()
        time.sleep(CHECK_INTERVAL_SECONDS)
        if time.process_time() - start_cpu_seconds < MAX_IDLE_CPU_SECONDS:
            release_memory()
