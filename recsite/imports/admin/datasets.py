"""The admin for data sets: editing their license, and removing them."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from recsite.imports.datasets.removal import unpublish_dataset
from recsite.jobs.queue import enqueue_job
from recsite.ratings.models import Dataset


@admin.register(Dataset)
class DatasetAdmin(admin.ModelAdmin):
    list_display = ["name", "rating_count", "published", "licence", "created_at"]
    fields = ["name", "licence", "rating_count", "published"]
    readonly_fields = ["rating_count", "published"]
    ordering = ["name"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Dataset | None = None) -> bool:
        return (obj is None or obj.published) and super().has_change_permission(request, obj)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        """Summarize the deletion, because Django's default loads every related rating."""
        descriptions = [
            f"{dataset.name}, with its raters and ratings. Films and members' data stay." for dataset in objs
        ]
        return (
            descriptions,
            {"data sets": len(descriptions), "ratings": sum(dataset.rating_count for dataset in objs)},
            set(),
            [],
        )

    def delete_model(self, request: HttpRequest, obj: Dataset) -> None:
        _queue_removal([obj])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Dataset]) -> None:
        _queue_removal(queryset)


def _queue_removal(datasets: Iterable[Dataset]) -> None:
    for dataset in datasets:
        unpublish_dataset(dataset)
    enqueue_job("remove_datasets")
