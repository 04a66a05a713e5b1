from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recsite.accounts.auth import get_member_by_username
from recsite.member_data.exports import build_ratings_csv


class Command(BaseCommand):
    help = "Print one member's ratings as CSV."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--member", required=True, metavar="NAME")

    def handle(self, *args: Any, member: str, **options: Any) -> None:
        self.stdout.write(build_ratings_csv(get_member_by_username(member)))
