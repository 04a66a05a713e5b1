from django.apps import AppConfig

from recsite.catalog.signals import films_merged


class ListsConfig(AppConfig):
    name = "recsite.lists"

    def ready(self) -> None:
        from recsite.lists.receivers import merge_list_items

        films_merged.connect(merge_list_items)
