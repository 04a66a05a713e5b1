from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recsite.core.progress_bars import open_progress_bars
from recsite.imports.sample import update_sample


class Command(BaseCommand):
    help = "Add the films of this version's sample, and update those of an older one. Edits and imports are kept."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="print the report without writing to the database")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        with open_progress_bars() as progress:
            report = update_sample(progress, dry_run=dry_run)
        if dry_run:
            self.stdout.write("Dry run: nothing was changed. The update would give:")
        self.stdout.write("\n".join(report.format_lines()))
