from django.apps import AppConfig

from recsite.catalog.signals import films_merged


class DiaryConfig(AppConfig):
    name = "recsite.diary"

    def ready(self) -> None:
        from recsite.diary.receivers import merge_viewings

        films_merged.connect(merge_viewings)
