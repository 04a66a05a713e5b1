"""The admin for duplicate candidates: shows each pair of films side by side, to merge or dismiss."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from recsite.catalog.merge import merge_films
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.services import IMPORT_LOCK
from recsite.core import locks
from recsite.core.bulk import WriteThrottle
from recsite.jobs.queue import enqueue_recompute

MAX_CONFIRMATION_PAIRS = 100


class DuplicateCandidateForm(forms.ModelForm):
    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("film") and self.cleaned_data["film"] == self.cleaned_data.get("other"):
            raise forms.ValidationError("Choose two different films.")
        # Django's autocomplete widget raises when it renders a non-numeric id, so invalid values are dropped.
        self.data = {name: value for name, value in self.data.items() if name not in self.errors}
        return super().clean()


@admin.register(DuplicateCandidate)
class DuplicateCandidateAdmin(admin.ModelAdmin):
    form = DuplicateCandidateForm
    fields = ["film", "other"]
    autocomplete_fields = ["film", "other"]
    list_display = ["older_film", "newer_film", "dismiss_button"]
    list_display_links = None
    list_per_page = 25
    search_fields = ["film__title", "other__title"]
    actions = ["merge_into_older", "dismiss_pairs"]

    class Media:
        css = {"all": ["imports/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[DuplicateCandidate]:
        pairs = DuplicateCandidate.objects.filter(dismissed=False).select_related("film", "other")
        return pairs.order_by("-other__rating_count", "id")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.resolve_pair_view)
        return [path("<int:pk>/decide/", view, name="catalog_duplicatecandidate_decide"), *super().get_urls()]

    def save_model(self, request: HttpRequest, obj: DuplicateCandidate, form: Any, change: bool) -> None:
        obj.other, obj.film = sorted([obj.film, obj.other], key=lambda film: film.pk)
        DuplicateCandidate.objects.filter(film=obj.film, other=obj.other).exclude(pk=obj.pk).delete()
        obj.save()

    def has_merge_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request) and request.user.has_perm("catalog.change_film")

    @admin.display(description="Older film")
    def older_film(self, pair: DuplicateCandidate) -> str:
        return _render_film_cell(pair, pair.other)

    @admin.display(description="Newer film")
    def newer_film(self, pair: DuplicateCandidate) -> str:
        return _render_film_cell(pair, pair.film)

    @admin.display(description="Or")
    def dismiss_button(self, pair: DuplicateCandidate) -> str:
        button = '<button class="button" formaction="{}" name="keep" value="both">They are two films</button>'
        return format_html(button, _get_decision_url(pair))

    @method_decorator(require_POST)
    def resolve_pair_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_merge_permission(request):
            raise PermissionDenied
        pairs, selection = self.get_queryset(request).filter(pk=pk), request.POST.get("keep")
        if selection == "both":
            self.dismiss_pairs(request, pairs)
        elif pair := pairs.first():
            choices = {str(pair.film_id): (pair.film, pair.other), str(pair.other_id): (pair.other, pair.film)}
            if selection not in choices:
                raise BadRequest("The parameter 'keep' must be 'both' or the id of one of the two films.")
            target, source = choices[selection]
            if "confirmed" not in request.POST:
                return self._render_confirmation(request, [(target, source)])
            self._merge_pairs(request, [(target.pk, source.pk)])
        return redirect("admin:catalog_duplicatecandidate_changelist")

    @admin.action(description="Merge each selected pair, keeping the older film", permissions=["merge"])
    def merge_into_older(self, request: HttpRequest, pairs: QuerySet[DuplicateCandidate]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            shown_pairs = [(pair.other, pair.film) for pair in pairs[:MAX_CONFIRMATION_PAIRS]]
            return self._render_confirmation(request, shown_pairs, pairs.count() - len(shown_pairs))
        self._merge_pairs(request, list(pairs.values_list("other", "film")))
        return None

    @admin.action(description="Keep each selected pair as two films", permissions=["merge"])
    def dismiss_pairs(self, request: HttpRequest, pairs: QuerySet[DuplicateCandidate]) -> None:
        self.message_user(request, f"Pairs kept as two films: {pairs.update(dismissed=True)}.")

    def _render_confirmation(
        self, request: HttpRequest, pairs: list[tuple[Film, Film]], omitted_count: int = 0
    ) -> HttpResponse:
        """Render a form that repeats the request with `confirmed`. Each of `pairs` is (kept film, merged film)."""
        context = {
            **self.admin_site.each_context(request),
            "title": "Merge these films?",
            "pairs": pairs,
            "omitted_count": omitted_count,
            "parameters": [item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken"],
        }
        return render(request, "admin/imports/confirm_merge.html", context)

    def _merge_pairs(self, request: HttpRequest, id_pairs: list[tuple[int, int]]) -> None:
        """Merge each (target id, source id) pair."""
        throttle, merged_count = WriteThrottle(), 0
        try:
            # A running import would keep adding ratings to the source film.
            with locks.acquire_lock(IMPORT_LOCK, locks.SHORT_TIMEOUT_SECONDS):
                for id_pair in id_pairs:
                    with throttle.open_transaction():
                        merged_count += merge_films(*id_pair)
        except locks.LockTimeoutError:
            self.message_user(request, "An import is running. Merge once it has finished.", messages.ERROR)
        else:
            enqueue_recompute()
            self.message_user(request, f"Pairs merged: {merged_count}.")


def _get_decision_url(pair: DuplicateCandidate) -> str:
    return reverse("admin:catalog_duplicatecandidate_decide", args=[pair.pk])


def _render_film_cell(pair: DuplicateCandidate, film: Film) -> str:
    return render_to_string("admin/imports/duplicate.html", {"film": film, "decision_url": _get_decision_url(pair)})
