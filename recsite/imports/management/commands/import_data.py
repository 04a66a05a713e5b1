from argparse import ArgumentTypeError
from functools import partial
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import CommandError, CommandParser

from recsite.imports.management.base import ImportCommand
from recsite.imports.services import import_paths
from recsite.member_data.commands import import_history
from recsite.member_data.models import Kind
from recsite.member_data.sheets.columns import ROLE_LABELS
from recsite.tabular.dates import DateOrder
from recsite.tabular.options import ImportOptions
from recsite.tabular.written_ratings import SCALES


def parse_column_flag(value: str) -> tuple[str, str]:
    role, separator, name = value.partition("=")
    if not separator or role not in ROLE_LABELS:
        raise ArgumentTypeError(f"{value!r} is not ROLE=NAME, where ROLE is one of {', '.join(ROLE_LABELS)}")
    return role, name


class Command(ImportCommand):
    help = "Import films and ratings from directories, archives and files, detecting each format from its content."
    option_flags = ImportCommand.option_flags | {
        "scale": "the maximum, such as --scale 5 or --scale 10",
        "dates": "--dates day-first or --dates month-first",
        "kind": "--kind watchlist or --kind seen",
        "columns": "--column ROLE=NAME, such as --column title=Film or --column rating=Score",
    }

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--scale", type=int, choices=SCALES, help="the maximum rating, if it is ambiguous")
        parser.add_argument("--dates", choices=get_args(DateOrder), help="the order in 01/02/2024, if it is ambiguous")
        parser.add_argument("--member", metavar="NAME", help="read the files as this member's own history")
        parser.add_argument(
            "--kind",
            choices=[Kind.WATCHLIST.value, Kind.SEEN.value],
            default="",
            help="with --member: the list for films without a rating",
        )
        parser.add_argument(
            "--column",
            action="append",
            type=parse_column_flag,
            default=[],
            metavar="ROLE=NAME",
            help=f"with --member: the column of a sheet to read as {', '.join(ROLE_LABELS)}; none if NAME is empty",
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, paths: list[Path], **options: Any) -> None:
        import_options = ImportOptions(
            options["dataset"],
            options["scale"],
            options["dates"],
            options["dry_run"],
            options["kind"],
            dict(options["column"]),
        )
        if options["member"] is None:
            if options["kind"] or options["column"] or options["scale"] not in (None, 5, 10):
                raise CommandError("--kind, --column and a --scale other than 5 or 10 need --member.")
            self.run_and_report(partial(import_paths, paths, import_options), options)
        elif options["dataset"] or options["refused"] or len(paths) > 1:
            raise CommandError("--member takes one path, and neither --dataset nor --refused.")
        else:
            self.stdout.write("\n".join(import_history(options["member"], paths[0], import_options)))
