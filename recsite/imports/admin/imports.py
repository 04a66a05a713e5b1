"""The admin for imports: upload or download, preview, confirmation, progress and report."""

import io
from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from recsite.core import locks
from recsite.imports.admin.forms import ImportOptionsForm, UploadForm
from recsite.imports.downloads import DOWNLOADS
from recsite.imports.models import DataImport
from recsite.imports.reports import write_rejected_rows
from recsite.imports.uploads import confirm_import, create_upload_import, start_download, start_preview

MAX_DISPLAYED_REJECTED_ROWS = 20
REFRESH_INTERVAL_SECONDS = 2


@admin.register(DataImport)
class DataImportAdmin(admin.ModelAdmin):
    list_display = ["name", "state", "rejected_count", "created_at"]
    ordering = ["-id"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[DataImport]:
        return DataImport.objects.defer("rejected_rows").order_by("-id")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.rejected_rows_view)
        return [path("<int:pk>/refused.csv", view, name="transfer_dataimport_refused"), *super().get_urls()]

    def has_change_permission(self, request: HttpRequest, obj: DataImport | None = None) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: DataImport | None = None) -> bool:
        return self.has_add_permission(request) or super().has_view_permission(request, obj)

    def delete_model(self, request: HttpRequest, obj: DataImport) -> None:
        obj.delete_uploads()
        obj.delete()

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if download_name := request.POST.get("download"):
            if download_name not in DOWNLOADS:
                raise BadRequest(f"Unknown download {download_name!r}.")
            return _redirect_to_import(start_download(download_name))
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            return _redirect_to_import(create_upload_import(form.cleaned_data["uploads"], form.get_options()))
        return self._render_page(request, "upload.html", title="Import data", form=form, downloads=DOWNLOADS)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        data_import = self._get_import_or_404(request, object_id)
        is_interrupted = _is_interrupted(data_import)
        is_stopped = data_import.state in (data_import.State.READY, data_import.State.FAILED) or is_interrupted
        can_resume = (
            is_stopped
            and self.has_add_permission(request)
            and bool(data_import.download_name or data_import.upload_directory.is_dir())
        )
        form = ImportOptionsForm(request.POST if request.method == "POST" else None, initial=vars(data_import))
        if can_resume and "confirm" in request.POST and data_import.state == data_import.State.READY:
            confirm_import(data_import)
        elif can_resume and form.is_valid() and "confirm" not in request.POST:
            start_preview(data_import, form.get_options())
        if request.method == "POST" and not form.errors:
            return _redirect_to_import(data_import)
        response = self._render_page(
            request,
            "detail.html",
            title=f"Import of {data_import.name}",
            data_import=data_import,
            form=form if can_resume else None,
            is_interrupted=is_interrupted,
            rejected_rows=[] if data_import.is_running else data_import.rejected_rows[:MAX_DISPLAYED_REJECTED_ROWS],
        )
        if data_import.is_running and not is_interrupted:
            response["Refresh"] = REFRESH_INTERVAL_SECONDS
        return response

    def rejected_rows_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        write_rejected_rows(self._get_import_or_404(request, str(pk)).rejected_rows, buffer := io.StringIO())
        headers = {"Content-Disposition": f'attachment; filename="refused-{pk}.csv"'}
        return HttpResponse(buffer.getvalue().encode("utf-8-sig"), "text/csv; charset=utf-8", headers=headers)

    def _get_import_or_404(self, request: HttpRequest, object_id: str) -> DataImport:
        if not self.has_view_permission(request):
            raise PermissionDenied
        data_import: DataImport | None = self.get_object(request, object_id)
        if data_import is None:
            raise Http404
        return data_import

    def _render_page(self, request: HttpRequest, template_name: str, **context: object) -> HttpResponse:
        admin_context = {**self.admin_site.each_context(request), "opts": self.opts}
        return render(request, f"admin/imports/{template_name}", admin_context | context)


def _is_interrupted(data_import: DataImport) -> bool:
    if data_import.state != data_import.State.WRITING or locks.is_lock_held(data_import.lock_name):
        return False
    # The import may have finished, and released its lock, since `data_import` was read.
    data_import.refresh_from_db()
    return data_import.state == data_import.State.WRITING


def _redirect_to_import(data_import: DataImport) -> HttpResponse:
    return redirect("admin:transfer_dataimport_change", data_import.pk)
