from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save, pre_delete, pre_save

from recsite.catalog.signals import films_merged


class RatingsConfig(AppConfig):
    name = "recsite.ratings"

    def ready(self) -> None:
        from recsite.ratings import receivers

        post_save.connect(receivers.create_rater, sender=settings.AUTH_USER_MODEL)
        pre_save.connect(receivers.apply_saved_privacy, sender=settings.AUTH_USER_MODEL)
        pre_delete.connect(receivers.withdraw_member_contributions, sender=settings.AUTH_USER_MODEL)
        films_merged.connect(receivers.merge_ratings_and_flags)
