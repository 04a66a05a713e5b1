from django.apps import AppConfig
from django.db.models.signals import post_migrate

from recsite.catalog.genres import GENRES


class CatalogConfig(AppConfig):
    name = "recsite.catalog"
    verbose_name = "Catalogue"

    def ready(self) -> None:
        post_migrate.connect(self.create_genres, sender=self)

    def create_genres(self, using: str, **_: object) -> None:
        genre_model = self.get_model("Genre")
        genres = [genre_model(name=name) for name in GENRES]
        genre_model._default_manager.using(using).bulk_create(genres, ignore_conflicts=True)
