"""Holdout evaluation of a method: accuracy, F1 and calibration."""

from typing import TypedDict

import numpy as np

from classifier.algorithms.data import Examples, assign_folds
from classifier.algorithms.protocol import GenrePredictions, Method
from recsite.arrays.types import Floats, Ints, Mask

EVALUATION_FOLD_COUNT = 5  # the first is the test split
CALIBRATION_BIN_COUNT = 10


class CalibrationBin(TypedDict):
    """The (film, genre) pairs whose predicted probability is in one of the equal-width bins."""

    mean_probability: float
    observed_frequency: float
    pair_count: int


class Metrics(TypedDict):
    """JSON-serializable, because the model's manifest stores them."""

    film_count: int
    top1_accuracy: float  # the fraction of films whose most probable genre is among their labels
    micro_f1: float
    macro_f1: float  # over the genres that occur in the labels or the predictions
    calibration_error: float  # expected calibration error: the bins' mean absolute gap, weighted by pair_count
    calibration_bins: list[CalibrationBin]
    # One value per genre; None where the denominator is zero.
    accuracy: list[float | None]
    precision: list[float | None]
    recall: list[float | None]
    f1: list[float | None]


class EvaluationResult(TypedDict):
    training: Metrics
    test: Metrics


def evaluate_method(method: Method, examples: Examples) -> EvaluationResult:
    """Fit `method`, including its thresholds, on all folds but the first, and return the metrics of both splits."""
    is_holdout = assign_folds(examples.texts, EVALUATION_FOLD_COUNT)[0]
    training, test = examples.select_subset(~is_holdout), examples.select_subset(is_holdout)
    model = method.load_model(method.fit(training))
    return {
        "training": compute_metrics(model.predict_genres(training.texts), training.labels),
        "test": compute_metrics(model.predict_genres(test.texts), test.labels),
    }


def compute_metrics(predictions: GenrePredictions, labels: Mask) -> Metrics:
    true_positives = (predictions.assigned & labels).sum(axis=0)
    predicted_positives, actual_positives = predictions.assigned.sum(axis=0), labels.sum(axis=0)
    f1 = _divide_or_none(2 * true_positives, predicted_positives + actual_positives)
    bins = compute_calibration_bins(predictions.probabilities, labels)
    total_gap = sum(abs(bin_["mean_probability"] - bin_["observed_frequency"]) * bin_["pair_count"] for bin_ in bins)
    return {
        "film_count": len(labels),
        "top1_accuracy": float(labels[np.arange(len(labels)), predictions.log_odds.argmax(axis=1)].mean()),
        "micro_f1": float(2 * true_positives.sum() / max(predicted_positives.sum() + actual_positives.sum(), 1)),
        "macro_f1": float(np.mean([value for value in f1 if value is not None] or [0])),
        "calibration_error": total_gap / labels.size,
        "calibration_bins": bins,
        "accuracy": (predictions.assigned == labels).mean(axis=0).tolist(),
        "precision": _divide_or_none(true_positives, predicted_positives),
        "recall": _divide_or_none(true_positives, actual_positives),
        "f1": f1,
    }


def compute_calibration_bins(probabilities: Floats, labels: Mask) -> list[CalibrationBin]:
    """Return the non-empty bins of a reliability diagram, in ascending order of probability."""
    bin_indices = np.minimum(probabilities * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    return [
        {
            "mean_probability": float(probabilities[in_bin].mean()),
            "observed_frequency": float(labels[in_bin].mean()),
            "pair_count": int(in_bin.sum()),
        }
        for in_bin in (bin_indices == index for index in np.unique(bin_indices))
    ]


def _divide_or_none(numerators: Ints, denominators: Ints) -> list[float | None]:
    return [
        numerator / denominator if denominator else None
        for numerator, denominator in zip(numerators.tolist(), denominators.tolist(), strict=True)
    ]
