"""The admin page that compares the methods' accuracy."""

from typing import Any, NamedTuple

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recommender.models import Evaluation
from recsite.core.admin import ReadOnlyAdmin
from recsite.engines.reports import ReportTable
from recsite.jobs.queue import enqueue_job

CHART_CAPTIONS = {
    "NDCG@10": "how high films later rated 4 or more were ranked; higher is better",
    "RMSE": "the error of predicted stars; lower is better",
    "Coverage": "the share of the catalogue that reached somebody's top ten",
    "NDCG@10, new films": "among films that the methods had no ratings of; higher is better",
}


class ChartBar(NamedTuple):
    method: str
    value: float
    width_percent: int


@admin.register(Evaluation)
class EvaluationAdmin(ReadOnlyAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if request.method == "POST":
            enqueue_job("evaluate_recommender", Evaluation.objects.create().pk)
            return redirect(request.path)
        latest_finished = Evaluation.objects.filter(report__isnull=False).last()
        table = latest_finished.build_table() if latest_finished else None
        context = {
            "title": "Accuracy of the recommender's methods",
            "latest_evaluation": Evaluation.objects.last(),
            "latest_finished": latest_finished,
            "table": table,
            "charts": _build_charts(table) if table else [],
        }
        return render(request, "recommender/evaluation.html", self.admin_site.each_context(request) | context)


def _build_charts(table: ReportTable) -> list[tuple[str, str, list[ChartBar]]]:
    return [(metric, caption, _build_bars(table, metric)) for metric, caption in CHART_CAPTIONS.items()]


def _build_bars(table: ReportTable, metric: str) -> list[ChartBar]:
    column_index = table.columns.index(metric)
    values = {str(row[0]): value for row in table.rows if isinstance(value := row[column_index], float)}
    max_value = max(values.values(), default=0) or 1
    return [ChartBar(method, value, round(100 * value / max_value)) for method, value in values.items()]
