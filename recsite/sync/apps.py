from django.apps import AppConfig
from django.db.models.signals import post_save


class SyncConfig(AppConfig):
    name = "recsite.sync"
    verbose_name = "Catalogue sync"

    def ready(self) -> None:
        from recsite.member_data.models import HistoryImport
        from recsite.sync.lookups import enqueue_row_lookup

        post_save.connect(enqueue_row_lookup, sender=HistoryImport)
