from functools import partial
from typing import Any

from django.core.management.base import CommandError, CommandParser

from recsite.imports.downloads import DOWNLOADS
from recsite.imports.management.base import ImportCommand
from recsite.imports.services import import_download
from recsite.tabular.options import ImportOptions


class Command(ImportCommand):
    help = "Download a known public data set and import it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help=", ".join(DOWNLOADS))
        super().add_arguments(parser)

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        if name not in DOWNLOADS:
            raise CommandError(f"There is no data set {name!r} to fetch. Choose from: {', '.join(DOWNLOADS)}.")
        self.stderr.write(f"Terms of {name}: {DOWNLOADS[name].license}", str)
        import_options = ImportOptions(options["dataset"], dry_run=options["dry_run"])
        self.run_and_report(partial(import_download, name, import_options), options)
