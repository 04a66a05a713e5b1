from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from recsite.core.admin import ReadOnlyAdmin
from recsite.jobs.queue import enqueue_recompute
from recsite.jobs.run_log import mark_interrupted_runs
from recsite.operations.models import Status
from recsite.operations.status import build_status_report


@admin.register(Status)
class StatusAdmin(ReadOnlyAdmin):
    change_list_template = "operations/status.html"
    list_display = ["task", "started_at", "get_duration", "outcome", "message"]
    list_per_page = 25
    fields = ["task", "outcome", "started_at", "finished_at", "message", "format_traceback"]
    actions = None

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        can_recompute = request.user.has_perm("operations.change_status")
        if not self.has_view_permission(request) or (request.method == "POST" and not can_recompute):
            raise PermissionDenied
        if request.method == "POST":
            enqueue_recompute(if_changed=False)
            self.message_user(request, "A recompute is queued.")
            return redirect(request.path)
        # On a full disk nothing can be written, and that is when this page is needed.
        with suppress(DatabaseError):
            mark_interrupted_runs()
        context = {"title": "Status", "report": build_status_report(), "can_recompute": can_recompute}
        return super().changelist_view(request, context)

    @admin.display(description="took")
    def get_duration(self, run: Status) -> timedelta | None:
        if run.finished_at is None:
            return None
        return timedelta(seconds=round((run.finished_at - run.started_at).total_seconds()))

    @admin.display(description="details")
    def format_traceback(self, run: Status) -> str:
        return format_html("<pre>{}</pre>", run.traceback)
