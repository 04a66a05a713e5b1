from django.apps import AppConfig
from django.db.models.signals import post_delete, pre_delete

from recsite.catalog.signals import catalog_changed, films_merged, films_merging


class MemberDataConfig(AppConfig):
    name = "recsite.member_data"
    label = "histories"  # stored in table names, permissions and backups

    def ready(self) -> None:
        from recsite.member_data import revisions
        from recsite.member_data.receivers import detach_deleted_film, enqueue_retry, repoint_merged_film

        catalog_changed.connect(enqueue_retry)
        films_merging.connect(revisions.merge_stacks)
        films_merged.connect(repoint_merged_film)
        pre_delete.connect(detach_deleted_film, sender="catalog.Film")
        post_delete.connect(enqueue_retry, sender="catalog.Film")
