from django.apps import AppConfig

from recsite.catalog.signals import catalog_changed


class PostersConfig(AppConfig):
    name = "recsite.posters"

    def ready(self) -> None:
        from recsite.posters.services import enqueue_poster_refresh

        catalog_changed.connect(enqueue_poster_refresh)
