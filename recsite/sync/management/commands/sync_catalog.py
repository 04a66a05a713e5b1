from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recsite.core.progress_bars import open_progress_bars
from recsite.sync.services import run_sync
from recsite.tabular.values import MAX_ID, VALID_YEARS


class Command(BaseCommand):
    help = "Bring films from Wikidata and plots from Wikipedia, best known first. Resumes, and reads only changes."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--limit", type=int, metavar="N", help="only the N best-known films")
        parser.add_argument("--since", type=int, metavar="YEAR", help="only the films first released in YEAR or later")

    def handle(self, *args: Any, limit: int | None, since: int | None, **options: Any) -> None:
        if limit is not None and not 1 <= limit <= MAX_ID:
            raise CommandError(f"--limit is {limit}, but must be from 1 to {MAX_ID:,}.")
        if since is not None and since not in VALID_YEARS:
            raise CommandError(f"--since is {since}, but must be a year from {VALID_YEARS[0]} to {VALID_YEARS[-1]}.")
        with open_progress_bars() as progress:
            self.stdout.write(run_sync(progress, limit, since))
