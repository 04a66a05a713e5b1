from django.apps import AppConfig
from django.db.models.signals import pre_delete

from recsite.catalog.signals import films_merged
from recsite.member_data.registry import register_export_table


class NightsConfig(AppConfig):
    name = "recsite.nights"

    def ready(self) -> None:
        from recsite.nights.receivers import freeze_club_totals, merge_night_films

        films_merged.connect(merge_night_films)
        pre_delete.connect(freeze_club_totals, sender="clubs.Membership")
        register_export_table("nights.csv", "recsite.nights.exports.build_nights_table")
