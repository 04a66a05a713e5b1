"""Admin pages for the genre suggestions and the evaluation report.

Django imports this module at start-up, so modules that import NumPy are imported inside the functions that use them.
"""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.text import Truncator

from classifier.models import Accuracy, Suggestion
from recsite.core.admin import ReadOnlyAdmin


class ConfidenceFilter(admin.SimpleListFilter):
    title = parameter_name = "confidence"
    MIN_CONFIDENCE_BY_PERCENT = {"80": 0.8, "70": 0.7, "60": 0.6, "50": 0.5}

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(percent, f"{percent}% or more") for percent in self.MIN_CONFIDENCE_BY_PERCENT]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Suggestion]) -> QuerySet[Suggestion]:
        return queryset.filter(confidence__gte=self.MIN_CONFIDENCE_BY_PERCENT.get(self.value() or "", 0))


@admin.register(Suggestion)
class SuggestionAdmin(ReadOnlyAdmin):
    actions = ["accept_suggestions"]
    change_list_template = "classifier/suggestions.html"
    list_display = ["film_link", "suggested_genres", "description_excerpt"]
    list_display_links = None
    list_filter = [ConfidenceFilter]
    list_select_related = ["film"]
    ordering = ["-confidence", "pk"]
    search_fields = ["film__title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Suggestion]:
        return Suggestion.objects.pending()

    def has_accept_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("catalog.change_film")

    @admin.display(description="film", ordering="film__title")
    def film_link(self, suggestion: Suggestion) -> str:
        return format_html('<a href="{}">{}</a>', suggestion.film.get_absolute_url(), suggestion.film)

    @admin.display(description="suggested genres", ordering="confidence")
    def suggested_genres(self, suggestion: Suggestion) -> str:
        return ", ".join(
            f"{name}\N{NO-BREAK SPACE}{min(probability, 0.99):.0%}" for name, probability in suggestion.genres
        )

    @admin.display(description="description")
    def description_excerpt(self, suggestion: Suggestion) -> str:
        return Truncator(suggestion.description).chars(240)

    @admin.action(description="Accept the suggested genres", permissions=["accept"])
    def accept_suggestions(self, request: HttpRequest, queryset: QuerySet[Suggestion]) -> None:
        from classifier.suggestions import apply_suggestions

        film_count = apply_suggestions(queryset)
        self.message_user(request, f"Gave {film_count:,} film{pluralize(film_count)} genres, marked as predicted.")


@admin.register(Accuracy)
class AccuracyAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [path("", self.admin_site.admin_view(self.show_report), name="classifier_accuracy_changelist")]

    def show_report(self, request: HttpRequest) -> HttpResponse:
        from classifier.display import build_accuracy_context
        from classifier.services import explain_missing_model
        from classifier.serving import model_store

        if not self.has_view_permission(request):
            raise PermissionDenied
        context = self.admin_site.each_context(request) | {"title": "Accuracy of the classifier's methods"}
        context |= build_accuracy_context() or {"error_message": model_store.load_error or explain_missing_model()}
        return render(request, "classifier/accuracy.html", context)
