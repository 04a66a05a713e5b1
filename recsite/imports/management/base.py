"""The base class of `import_data` and `fetch_data`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recsite.core.errors import InputError
from recsite.core.progress import Progress
from recsite.core.progress_bars import open_progress_bars
from recsite.imports.reports import ImportReport, write_rejected_rows
from recsite.tabular.errors import AmbiguousInputError

MAX_PRINTED_REJECTED_ROWS = 50


class ImportCommand(BaseCommand):
    requires_system_checks = []
    # For each field of `ImportOptions` that the command exposes, the usage of its flag.
    option_flags = {"dataset": "--dataset NAME"}

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except AmbiguousInputError as error:
            if flag := self.option_flags.get(error.option):
                raise InputError(f"{error} Pass {flag}.") from error
            raise

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dataset", default="", metavar="NAME", help="data set name; replaces any of that name")
        parser.add_argument("--dry-run", action="store_true", help="print the report without writing to the database")
        parser.add_argument("--refused", type=Path, metavar="FILE", help="write the refused rows to this CSV file")

    def run_and_report(self, run_import: Callable[[Progress], ImportReport], options: dict[str, Any]) -> None:
        if options["refused"] and options["refused"].exists():
            raise CommandError(f"{options['refused']} exists already. Name a new file for the refused rows.")
        with open_progress_bars() as progress:
            report = run_import(progress)
        for rejected_row in report.rejected_rows[:MAX_PRINTED_REJECTED_ROWS]:
            self.stderr.write(str(rejected_row))
        if options["refused"]:
            with options["refused"].open("x", encoding="utf-8-sig", newline="") as file:
                write_rejected_rows(report.rejected_rows, file)
        elif report.rejected_count > MAX_PRINTED_REJECTED_ROWS:
            self.stderr.write(
                f"And {report.rejected_count - MAX_PRINTED_REJECTED_ROWS:,} more: --refused FILE lists them."
            )
        if options["dry_run"]:
            self.stdout.write("Dry run: nothing was changed. The import would give:")
        self.stdout.write("\n".join(report.format_lines()))
