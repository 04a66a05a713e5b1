from pathlib import Path
from typing import Any

import rich.box
import rich.console
import rich.table
import rich.text
from django.core.management.base import BaseCommand, CommandError, CommandParser

from recsite.core.progress_bars import open_progress_bars
from recsite.engines.cluster import limit_blas_threads
from recsite.engines.registry import ENGINES, BuildError, InsufficientDataError
from recsite.engines.reports import ReportTable


class Command(BaseCommand):
    help = "Print every method's accuracy on held-out data of this site."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("engine", nargs="?", choices=ENGINES)
        parser.add_argument("--queries", type=Path, metavar="FILE", help="judged queries, for the search engine")

    def handle(self, *args: Any, engine: str | None, queries: Path | None, **options: Any) -> None:
        for name in [engine] if engine else ENGINES:
            try:
                with open_progress_bars() as progress, limit_blas_threads():
                    tables = ENGINES[name].evaluate_methods(progress, queries)
            except InsufficientDataError as error:
                self.stdout.write(f"{name}: {error}")
            except BuildError as error:
                raise CommandError(f"{name}: {error}") from error
            else:
                self.stdout.write("\n".join(map(_format_table, tables)))


def _format_table(table: ReportTable) -> str:
    rich_table = rich.table.Table(*table.columns, box=rich.box.SIMPLE_HEAD)
    for row in table.formatted_rows:
        rich_table.add_row(*map(rich.text.Text, row))
    console = rich.console.Console(width=120)
    with console.capture() as capture:
        console.print(rich_table)
    return "\n".join(filter(None, [table.title, capture.get().rstrip(), table.note])) + "\n"
