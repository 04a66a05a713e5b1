from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recsite.core.progress_bars import open_progress_bars
from recsite.operations.backup.restore import restore_backup


class Command(BaseCommand):
    help = "Load a backup into this site's database, whichever kind of database it was made from. Stop the site first."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--overwrite", action="store_true", help="back up and replace the site's data")

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        with open_progress_bars() as progress:
            summary = restore_backup(file, progress, overwrite)
        self.stdout.write(summary)
