from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from recsite.imports.datasets.removal import finish_dataset_removal, unpublish_dataset
from recsite.ratings.models import Dataset
from recsite.tabular.values import clean_text


class Command(BaseCommand):
    help = "Remove an imported data set's raters and ratings. Films and members' data are kept."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        datasets_by_name = {clean_text(dataset.name): dataset for dataset in Dataset.objects.order_by("name")}
        if not (dataset := datasets_by_name.get(clean_text(name))):
            raise CommandError(f"There is no data set {name!r}. The site has: {', '.join(datasets_by_name) or 'none'}.")
        unpublish_dataset(dataset)
        finish_dataset_removal()
        removed = f"{dataset.rating_count:,} rating{pluralize(dataset.rating_count)}"
        self.stdout.write(f"Removed {removed}. Run `recsite recompute` to update the models.")
