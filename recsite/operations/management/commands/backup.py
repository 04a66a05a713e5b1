from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recsite.core.progress_bars import open_progress_bars
from recsite.operations.backup.writer import write_backup


class Command(BaseCommand):
    help = "Write everything that cannot be recomputed to one verified archive. The site may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with open_progress_bars() as progress:
            summary = write_backup(file, progress)
        if self.stdout.isatty():
            self.stdout.write(summary)
