"""The holdout report on every method, and its tables for `evaluate classifier` and the admin."""

from pathlib import Path
from typing import Literal, TypedDict

from classifier.algorithms.evaluation import CalibrationBin, EvaluationResult, Metrics, evaluate_method
from classifier.algorithms.registry import DEFAULT_METHOD, METHODS
from classifier.dataset import Dataset, load_dataset
from classifier.tags.evaluation import evaluate_tagger
from recsite.core.progress import Progress
from recsite.engines.reports import ReportTable

BAR_WIDTH_CHARACTERS = 20
GENRE_METRICS: tuple[Literal["accuracy", "precision", "recall", "f1"], ...] = ("accuracy", "precision", "recall", "f1")


class EvaluationReport(TypedDict):
    genres: list[str]
    genre_film_counts: list[int]
    excluded_genres_notice: str
    results: dict[str, EvaluationResult]  # by method name


def evaluate_methods(progress: Progress, queries: Path | None = None) -> list[ReportTable]:
    """Evaluate on the current catalog without publishing. `queries` is part of the engine interface, and unused."""
    dataset = load_dataset(progress)
    report = build_report(dataset, progress)
    calibration_tables = [_build_calibration_table(name, result) for name, result in report["results"].items()]
    return [
        build_overall_table(report),
        *build_genre_tables(report),
        *calibration_tables,
        *evaluate_tagger(dataset, progress),
    ]


def build_report(dataset: Dataset, progress: Progress) -> EvaluationReport:
    advance = progress.start_step("Testing genres on held-out films", len(METHODS))
    results = {}
    for name, method in METHODS.items():
        results[name] = evaluate_method(method, dataset.examples)
        advance(1)
    return {
        "genres": dataset.genres,
        "genre_film_counts": dataset.examples.labels.sum(axis=0).tolist(),
        "excluded_genres_notice": dataset.excluded_genres_notice,
        "results": results,
    }


def summarize_report(report: EvaluationReport) -> str:
    training, test = _get_metrics_by_split(report["results"][DEFAULT_METHOD.name]).values()
    return (
        f"{len(report['genres'])} genres learnt from {training['film_count'] + test['film_count']:,} films; "
        f"the first genre is right for {test['top1_accuracy']:.0%} of those held out."
    )


def build_overall_table(report: EvaluationReport) -> ReportTable:
    columns = ["Method", "Split", "Films", "First genre right", "Micro F1", "Macro F1", "Calibration error"]
    rows: list[list[str | int | float]] = [
        [
            method_name,
            split,
            metrics["film_count"],
            metrics["top1_accuracy"],
            metrics["micro_f1"],
            metrics["macro_f1"],
            metrics["calibration_error"],
        ]
        for method_name, result in report["results"].items()
        for split, metrics in _get_metrics_by_split(result).items()
    ]
    note = "The test films were held out of training, calibration and the choice of thresholds."
    return ReportTable("Classifier", columns, rows, f"{note} {report['excluded_genres_notice']}".strip())


def build_genre_tables(report: EvaluationReport) -> list[ReportTable]:
    return [_build_genre_table(report, name, result) for name, result in report["results"].items()]


def _build_genre_table(report: EvaluationReport, method_name: str, result: EvaluationResult) -> ReportTable:
    metric_columns = {
        f"{split.capitalize()} {metric.replace('f1', 'F1')}": metrics[metric]
        for split, metrics in _get_metrics_by_split(result).items()
        for metric in GENRE_METRICS
    }
    rows = list(zip(report["genres"], report["genre_film_counts"], *metric_columns.values(), strict=True))
    return ReportTable(f"Each genre: {method_name}", ["Genre", "Films", *metric_columns], rows)


def _build_calibration_table(method_name: str, result: EvaluationResult) -> ReportTable:
    rows = [
        (bin_["mean_probability"], bin_["observed_frequency"], bin_["pair_count"], _format_calibration_bar(bin_))
        for bin_ in result["test"]["calibration_bins"]
    ]
    note = "The bar is the share that were true, and | the probability given. Calibrated bars end at the mark."
    return ReportTable(f"Calibration on the test films: {method_name}", ["Said", "True", "Answers", "Plot"], rows, note)


def _format_calibration_bar(bin_: CalibrationBin) -> str:
    bar = ("=" * round(bin_["observed_frequency"] * BAR_WIDTH_CHARACTERS)).ljust(BAR_WIDTH_CHARACTERS + 1)
    marker_index = round(bin_["mean_probability"] * BAR_WIDTH_CHARACTERS)
    return f"{bar[:marker_index]}|{bar[marker_index + 1 :]}"


def _get_metrics_by_split(result: EvaluationResult) -> dict[str, Metrics]:
    return {"training": result["training"], "test": result["test"]}
