from typing import Any

from django.core.management.base import BaseCommand

from recsite.operations import schema, shutdown, site_lock
from recsite.operations.schedules import read_schedules
from recsite.operations.worker import run_worker


class Command(BaseCommand):
    help = "Run the background jobs, the scheduled recompute and the nightly backup alone."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        read_schedules()
        with site_lock.acquire_shared_lock():
            schema.require_current_schema()
            with shutdown.handle_stop_signals():
                run_worker()
