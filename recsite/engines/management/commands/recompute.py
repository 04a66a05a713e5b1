from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recsite.core import locks
from recsite.core.progress_bars import open_progress_bars
from recsite.engines.recompute import recompute_engines
from recsite.engines.registry import ENGINES


class Command(BaseCommand):
    help = "Build and publish the models named, or all of them."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("engines", nargs="*", metavar="ENGINE", help=", ".join(ENGINES))
        parser.add_argument(
            "--if-changed",
            action="store_true",
            help="skip an engine whose inputs have not changed, and reuse what a small change leaves valid",
        )

    def handle(self, *args: Any, engines: list[str], if_changed: bool, **options: Any) -> None:
        if unknown_names := [name for name in engines if name not in ENGINES]:
            raise CommandError(f"There is no engine {unknown_names[0]!r}. Choose from: {', '.join(ENGINES)}.")
        try:
            with open_progress_bars() as progress:
                error_messages = recompute_engines(
                    dict.fromkeys(engines or ENGINES), progress, if_changed=if_changed, blocking=False
                )
        except locks.LockTimeoutError:
            raise CommandError("Another recompute is running. Try again when it has finished.") from None
        if error_messages:
            raise CommandError(" ".join(error_messages))
