from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recsite.operations import schema, shutdown, site_lock
from recsite.operations.schedules import read_schedules
from recsite.operations.server.bind_address import BindAddress, add_bind_option
from recsite.operations.server.runner import run_server


class Command(BaseCommand):
    help = "Run the production web server alone."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_bind_option(parser)

    def handle(self, *args: Any, bind: BindAddress, **options: Any) -> None:
        read_schedules()
        with site_lock.acquire_shared_lock():
            schema.require_current_schema()
            with shutdown.handle_stop_signals():
                run_server(bind)
