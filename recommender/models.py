from django.db import models

from recsite.engines.reports import ReportTable

METRIC_LABELS = {
    "ndcg": "NDCG@10",
    "rmse": "RMSE",
    "answered": "Share predicted",
    "coverage": "Coverage",
    "new_film_ndcg": "NDCG@10, new films",
}


class Evaluation(models.Model):
    """One comparison of the methods. While it runs, `report` is None and `error_message` is empty."""

    started_at = models.DateTimeField(auto_now_add=True)
    report = models.JSONField(null=True)
    error_message = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "accuracy of the methods"

    def __str__(self) -> str:
        return f"Evaluation of {self.started_at:%Y-%m-%d}"

    def build_table(self) -> ReportTable:
        report = self.report or {}
        rows = [[result["method"], *(result[name] for name in METRIC_LABELS)] for result in report["results"]]
        note = (
            f"Trained on {report['ratings']:,} ratings; tested on {report['raters']:,} other people, each shown less "
            f"a fifth of their ratings. {report['new_films']:,} described films were held out entirely, as new films."
        )
        return ReportTable("Recommender", ["Method", *METRIC_LABELS.values()], rows, note)
