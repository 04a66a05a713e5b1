"""Read-only admin for imported raters and ratings. Members' ratings are hidden from staff too."""

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.html import format_html

from recsite.core.admin import ReadOnlyAdmin
from recsite.ratings.models import Dataset, Rater, Rating

MAX_LISTED_RATINGS = 20_000


@admin.register(Rater)
class RaterAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "dataset", "ratings_link"]
    list_display_links = None
    list_filter = ["dataset"]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rater]:
        return Rater.objects.filter(dataset__published=True).select_related("dataset")

    @admin.display(description="Their ratings")
    def ratings_link(self, rater: Rater) -> str:
        url = reverse("admin:ratings_rating_changelist", query={"rater": rater.pk})
        return format_html('<a href="{}">Ratings of {}</a>', url, rater)


class CappedPaginator(Paginator):
    """Caps `count`, because counting millions of rows takes seconds. Filtering by rater reaches the older rows."""

    @cached_property
    def count(self) -> int:
        ratings: QuerySet[Rating] = self.object_list  # type: ignore[assignment]
        return ratings[:MAX_LISTED_RATINGS].count()


@admin.register(Rating)
class RatingAdmin(ReadOnlyAdmin):
    list_display = ["film", "stars", "rater", "timestamp"]
    list_display_links = None
    list_per_page = 50
    list_select_related = []
    paginator = CappedPaginator
    sortable_by = []
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rating]:
        unpublished = Rater.objects.filter(dataset__in=Dataset.objects.filter(published=False))
        imported = Rating.objects.exclude(rater__in=Rater.objects.members()).exclude(rater__in=unpublished)
        return imported.prefetch_related("film", "rater")
