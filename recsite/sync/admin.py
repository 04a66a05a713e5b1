from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from recsite.sync import services
from recsite.sync.models import SyncState


@admin.register(SyncState)
class SyncAdmin(admin.ModelAdmin):
    """One page, with the progress and the buttons."""

    def get_urls(self) -> list[URLPattern]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="sync_syncstate_changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        can_sync = self.has_change_permission(request)
        if not self.has_view_permission(request) or (request.method == "POST" and not can_sync):
            raise PermissionDenied
        if request.method == "POST":
            try:
                if "stop" in request.POST:
                    services.stop_sync()
                else:
                    services.start_sync()
            except services.MissingContactError as error:
                self.message_user(request, str(error), messages.ERROR)
            return redirect(request.path)
        context = {"title": "Catalogue sync", "status": services.get_sync_status(), "can_sync": can_sync}
        return TemplateResponse(request, "admin/sync/status.html", self.admin_site.each_context(request) | context)
