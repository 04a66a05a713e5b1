"""The catalog's admin. Each edit is recorded in `Film.provenance`, so that no import overwrites it."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, OuterRef, ProtectedError, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from recsite.catalog.approval import approve_films
from recsite.catalog.attributes import COLUMN_ATTRIBUTES, RELATED_ATTRIBUTES
from recsite.catalog.cells import LIST_SEPARATOR
from recsite.catalog.fields import StringListFormField
from recsite.catalog.models import Credit, Facet, Film, Genre, Keyword, Title
from recsite.catalog.priors import refresh_renown
from recsite.catalog.provenance import STAFF_PROVENANCE
from recsite.catalog.queries import IMDB_ID
from recsite.catalog.signals import catalog_changed
from recsite.catalog.tags import TAGS
from recsite.catalog.titles import make_title_key
from recsite.core.admin import ReadOnlyAdmin
from recsite.core.errors import RowError
from recsite.core.locks import LockTimeoutError
from recsite.text.normalization import split_words

# These open the untitled fieldset, before the other attributes that belong to it.
LEADING_FIELDS = ["title", "year", "status", "added_by", "genres"]
FACET_TABLES = {attribute.name: (attribute, table) for attribute, table in RELATED_ATTRIBUTES if table.model is Facet}


def _build_fieldsets() -> list[tuple[Any, Any]]:
    fields_by_title: dict[str | None, list[str]] = {None: [*LEADING_FIELDS], "Description": []}
    for attribute in COLUMN_ATTRIBUTES:
        if attribute.name not in LEADING_FIELDS:
            fields_by_title.setdefault(attribute.fieldset, []).extend([attribute.name, *attribute.metadata_fields])
    fields_by_title[None] += FACET_TABLES
    return [(title, {"fields": fields}) for title, fields in fields_by_title.items()]


class FilmForm(forms.ModelForm):
    status = forms.ChoiceField(
        choices=[choice for choice in Film.Status.choices if choice[0] != Film.Status.MERGED],
        help_text="A withdrawn film is offered to no one, but stays in the lists of members who have it.",
    )
    poster_url = forms.URLField(label="Poster address", required=False, max_length=500, assume_scheme="https")
    countries = StringListFormField(required=False, help_text="One on each line.")
    languages = StringListFormField(required=False, help_text="The original languages, one on each line.")
    tags = StringListFormField(required=False, help_text=f"One on each line, of: {', '.join(sorted(TAGS))}.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            facets = list(self.instance.facets.order_by("id"))
            for name, (_, table) in FACET_TABLES.items():
                self.initial[name] = [facet.name for facet in facets if facet.kind == table.filters["kind"]]

    def clean(self) -> dict[str, Any]:
        super().clean()
        values = self.cleaned_data
        for name in FACET_TABLES.keys() & values.keys():
            try:
                values[name] = FACET_TABLES[name][0].parse_cell(LIST_SEPARATOR.join(values[name]))
            except RowError as error:
                self.add_error(name, f"{error}.")
        if values.get("series_position") and not values.get("series"):
            self.add_error("series", "Name the series that the position refers to.")
        if "description" in self.changed_data:
            self._reset_sample_credit(values)
        return values

    def _reset_sample_credit(self, values: dict[str, Any]) -> None:
        """A synopsis that staff rewrote is no longer model-written. Other sources keep the credit that they require."""
        if (
            values.get("description_kind") == Film.DescriptionKind.SAMPLE
            and "description_kind" not in self.changed_data
        ):
            values["description_kind"] = Film.DescriptionKind.PLOT
            if "description_source" not in self.changed_data:
                values["description_source"] = ""

    def save_facets(self) -> None:
        for name in FACET_TABLES.keys() & self.changed_data:
            filters = FACET_TABLES[name][1].filters
            self.instance.facets.filter(**filters).delete()
            Facet.objects.bulk_create(
                Facet(film=self.instance, name=item, **filters) for item in self.cleaned_data[name]
            )

    def clean_imdb_id(self) -> str:
        if (imdb_id := self.cleaned_data["imdb_id"]) and not IMDB_ID.fullmatch(imdb_id):
            raise forms.ValidationError("An IMDb id looks like tt0114709.")
        return str(imdb_id)


class TitleInline(admin.StackedInline):
    model, extra, classes = Title, 1, ["collapse"]


class CreditInline(admin.StackedInline):
    model, extra, classes = Credit, 1, ["collapse"]


class KeywordInline(admin.StackedInline):
    model, extra, classes = Keyword, 1, ["collapse"]


@admin.register(Film)
class FilmAdmin(admin.ModelAdmin):
    form = FilmForm
    fieldsets = _build_fieldsets()
    readonly_fields = ["added_by"]
    inlines = [TitleInline, CreditInline, KeywordInline]
    list_display = ["title", "year", "status", "rating_count", "added_by"]
    list_filter = ["status", ("description", admin.EmptyFieldListFilter), "genres"]
    list_per_page = 50
    list_select_related = []
    search_fields = ["titles__key"]
    search_help_text = "Any of its titles, or its IMDb id."
    ordering = ["status", "-rating_count", "id"]  # matches an index, so that a large offset needs no sort
    show_full_result_count = False
    actions = ["approve", "withdraw"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Film]:
        return Film.objects.exclude(status=Film.Status.MERGED).prefetch_related("added_by").order_by(*self.ordering)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Film], search_term: str
    ) -> tuple[QuerySet[Film], bool]:
        if not (term := search_term.replace("\0", "").strip()):
            return queryset, False
        if IMDB_ID.fullmatch(term):
            return queryset.filter(imdb_id=term), False
        keys = [make_title_key(word) for word in term.split() if split_words(word)] or [term]
        titles = Title.objects.filter(*(Q(key__contains=key) for key in keys))
        return queryset.filter(pk__in=titles.values("film")), False

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(widget=forms.CheckboxSelectMultiple)

    def save_model(self, request: HttpRequest, obj: Film, form: Any, change: bool) -> None:
        if (form.initial.get("status"), obj.status) == (Film.Status.PENDING, Film.Status.LISTED):
            # Approval takes the import lock, which must not be awaited inside the form's transaction.
            obj.status = Film.Status.PENDING
            transaction.on_commit(partial(self._approve_films, request, [obj.pk]))
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        form.save_facets()
        film = form.instance
        edited_models = {formset.model for formset in formsets if formset.has_changed()}
        edited_keys = [
            *form.changed_data,
            *(attribute.name for attribute in COLUMN_ATTRIBUTES if {*attribute.metadata_fields} & {*form.changed_data}),
            *(attribute.name for attribute, table in RELATED_ATTRIBUTES if table.model in edited_models),
        ]
        film.provenance |= dict.fromkeys(edited_keys, STAFF_PROVENANCE)
        if "genres" in edited_keys:
            film.genres_from = Film.GenresFrom.SOURCE
        film.save()
        refresh_renown([film.pk])
        catalog_changed.send(Film)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, ...]:
        """The default lists every rating, but this page must not reveal whether a member rated or flagged a film."""
        names = [f"{film}. If a member has rated or listed it, it is withdrawn instead." for film in objs]
        return names, {"films": len(objs), "public ratings": sum(film.rating_count for film in objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Film) -> None:
        self.delete_queryset(request, Film.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Film]) -> None:
        films = Film.objects.filter(pk__in=list(queryset.values_list("pk", flat=True)))
        try:
            films.delete()
        except ProtectedError as error:
            protected_ids = {row.film_id for row in error.protected_objects}  # type: ignore[attr-defined]
            _set_status(films.filter(pk__in=protected_ids), Film.Status.WITHDRAWN)
            films.exclude(pk__in=protected_ids).delete()

    @admin.action(description="Approve: list the selected films for everyone", permissions=["change"])
    def approve(self, request: HttpRequest, films: QuerySet[Film]) -> None:
        self._approve_films(request, list(films.values_list("pk", flat=True)))

    def _approve_films(self, request: HttpRequest, film_ids: list[int]) -> None:
        try:
            counts = approve_films(film_ids)
        except LockTimeoutError:
            self.message_user(request, "An import is running. Approve once it has finished.", messages.ERROR)
            return
        sentences = [f"Films listed: {counts.listed}."]
        if counts.merged:
            sentences.append(f"Copies merged into a listed film: {counts.merged}.")
        if counts.possible_duplicates:
            sentences.append(f"Possible duplicates to review: {counts.possible_duplicates}.")
        self.message_user(request, " ".join(sentences))

    @admin.action(description="Withdraw the selected films", permissions=["change"])
    def withdraw(self, request: HttpRequest, films: QuerySet[Film]) -> None:
        self.message_user(request, f"Films withdrawn: {_set_status(films, Film.Status.WITHDRAWN)}.")


def _set_status(films: QuerySet[Film], status: Film.Status) -> int:
    return Film.objects.filter(pk__in=films.values("pk")).update(status=status, updated_at=timezone.now())


@admin.register(Genre)
class GenreAdmin(ReadOnlyAdmin):
    """Read-only, because the importers and the models refer to genres by name."""

    list_display = ["name", "film_count"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Genre]:
        # A subquery counts from the index alone, where a join would read every link.
        links = Film.genres.through.objects.filter(genre=OuterRef("pk")).values("genre")
        return Genre.objects.annotate(film_count=links.annotate(count=Count("*")).values("count"))  # type: ignore[misc]

    @admin.display(description="Films")
    def film_count(self, genre: Any) -> str:
        url = reverse("admin:catalog_film_changelist", query={"genres__id__exact": genre.pk})
        return format_html('<a href="{}">{}</a>', url, genre.film_count or 0)
