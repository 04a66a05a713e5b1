import threading
import time
from multiprocessing.process import BaseProcess
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from recsite.accounts.auth import get_first_admin_path
from recsite.operations import shutdown, site_lock
from recsite.operations.launcher import launch_preparation, wait_for_models
from recsite.operations.schedules import read_schedules
from recsite.operations.server.bind_address import BindAddress, add_bind_option
from recsite.operations.server.runner import run_server
from recsite.operations.worker import run_worker_thread


class Command(BaseCommand):
    help = "Migrate, load the sample into an empty database, build missing models, and run the server and the worker."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_bind_option(parser)
        parser.add_argument("--empty", action="store_true", help="do not load the sample")

    def handle(self, *args: Any, bind: BindAddress, empty: bool, **options: Any) -> None:
        read_schedules()
        bind.check_available()
        with site_lock.acquire_shared_lock(), shutdown.handle_stop_signals():
            child = launch_preparation(with_sample=not empty)
            threading.Thread(
                target=self.print_banner_when_ready, args=(child, bind, _format_banner(bind)), daemon=True
            ).start()
            with run_worker_thread():
                run_server(bind)

    def print_banner_when_ready(self, child: BaseProcess, bind_address: BindAddress, banner: str) -> None:
        notice = wait_for_models(child)
        if shutdown.stop_requested.wait(0.1):  # A SIGTERM to the process group may end the child first.
            return
        if notice:
            self.stderr.write(notice)
        while not bind_address.is_listening():
            time.sleep(0.1)
        self.stdout.write(banner)
        self.stdout.flush()


def _format_banner(bind_address: BindAddress) -> str:
    url = settings.SITE_URL or bind_address.url
    lines = [f"recsite is running at {url}/", f"Data directory: {settings.DATA_DIR}"]
    if url != f"http://{bind_address}":
        lines.append(f"Listening on: {bind_address}")
    if path := get_first_admin_path():
        lines.append(f"Create the first admin: {url}{path}")
    return "\n".join([*lines, "Press Ctrl-C to stop."])
