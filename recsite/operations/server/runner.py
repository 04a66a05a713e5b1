"""The production web server: granian's main process, and the initialization of each of its workers."""

import gc
import os
import threading
import time
from functools import partial

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.template import loader
from django.urls import reverse
from granian.constants import HTTPModes, Interfaces, PyRuntimes
from granian.log import LogLevels, logger
from granian.rsgi import impl as rsgi_adapters
from granian.server import MPServer

from recsite.engines.registry import ENGINES
from recsite.jobs import processes
from recsite.operations.server.bind_address import BindAddress
from recsite.operations.server.memory import start_idle_memory_release
from recsite.operations.shutdown import stop_requested

# Enough to keep reading while a few requests wait for the database or hash a password. More contend for the GIL.
THREAD_COUNT = 8
# A request's matrix products are too small to parallelize, and idle BLAS threads busy-wait.
SINGLE_THREADED_BLAS_VARIABLES = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Server(MPServer):
    """Stops on `stop_requested`. granian's own signal handler sets an Event, and deadlocks if it is re-entered."""

    def signal_handler_interrupt(self, *args: object, **kwargs: object) -> None:
        pass

    def forward_stop_request(self) -> None:
        stop_requested.wait()
        self.interrupt_signal = True
        while True:  # granian clears the event when it respawns a worker.
            self.main_loop_interrupt.set()
            time.sleep(0.1)


def run_server(bind_address: BindAddress) -> None:
    """Serve until `stop_requested` is set. Call it inside `shutdown.handle_stop_signals`."""
    server = Server(
        "recsite",
        address=bind_address.check_available(),
        port=bind_address.port,
        interface=Interfaces.RSGI,
        py_runtime=PyRuntimes.threading,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.WEB_WORKERS,
        blocking_threads=THREAD_COUNT,
        blocking_threads_idle_timeout=600,
        respawn_failed_workers=True,
        workers_kill_timeout=processes.CHILD_STOP_TIMEOUT_SECONDS,
        log_level=LogLevels.error,
    )
    connection.close()
    threading.Thread(target=server.forward_stop_request, daemon=True).start()
    # A SIGTERM to the process group may end a worker first, which granian logs as a crash and reports with status 1.
    logger.addFilter(lambda _: not stop_requested.wait(0.5))
    try:
        with processes.block_stop_signals():
            server.serve(target_loader=partial(_load_application, bind_address), wrap_loader=False)
    except SystemExit:
        if not stop_requested.is_set():
            raise


def _load_application(bind_address: BindAddress) -> WSGIHandler:
    processes.initialize_child()
    os.environ.update(SINGLE_THREADED_BLAS_VARIABLES)
    # Django reads the allowed hosts only from its settings, which are loaded before `--bind` is parsed.
    settings.ALLOWED_HOSTS += bind_address.get_allowed_hosts()
    handler = get_wsgi_application()
    from recsite.operations.server.gateway import Gateway  # imports models, so Django must be set up first

    # granian wraps the returned handler in this class, and has no parameter for another.
    rsgi_adapters.SyncRSGIApp = Gateway  # type: ignore[misc, assignment]
    _warm_caches()
    start_idle_memory_release()
    return handler


def _warm_caches() -> None:
    """Load the URL patterns, templates and models, which the first requests would otherwise wait for."""
    reverse("admin:index")
    template_directory = settings.ASSETS_DIR / "templates"
    for path in template_directory.rglob("*.html"):
        loader.get_template(path.relative_to(template_directory).as_posix())
    for engine in ENGINES.values():
        engine.model_store.get_model()
    connection.close()
    # All of this lives as long as the process, so the garbage collector need not traverse it during requests.
    gc.collect()
    gc.freeze()
