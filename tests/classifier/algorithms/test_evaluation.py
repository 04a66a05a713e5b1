from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.metrics import f1_score, precision_recall_fscore_support

from classifier.algorithms import naive_bayes
from classifier.algorithms.data import Text, assign_folds
from classifier.algorithms.evaluation import compute_metrics, evaluate_method
from classifier.algorithms.protocol import GenrePredictions
from tests.classifier.synthetic_plots import generate_plots, make_examples


@given(st.lists(st.text("abc ", max_size=4), min_size=1, max_size=40))
def test_duplicate_descriptions_are_in_the_same_fold(descriptions):
    variants = [f"  {description.upper()}!" for description in descriptions]
    folds = np.array(assign_folds([Text.from_string(text) for text in descriptions + variants], 5))
    assert (folds.sum(axis=0) == 1).all()
    assert np.array_equal(*np.hsplit(folds, 2))


def test_folds_are_equal_in_size_and_independent_of_the_input_order():
    texts = make_examples(*generate_plots(50)).texts
    assert np.sum(assign_folds(texts, 5), axis=1).tolist() == [10] * 5
    assert np.array_equal(assign_folds(texts, 5), np.fliplr(assign_folds(texts[::-1], 5)))


def test_the_test_split_is_excluded_from_training():
    fitted_texts = []
    spy = replace(
        naive_bayes.METHOD, fit=lambda training: fitted_texts.extend(training.texts) or naive_bayes.fit_model(training)
    )
    result = evaluate_method(spy, make_examples(*generate_plots(50)))
    assert (len(fitted_texts), result["training"]["film_count"], result["test"]["film_count"]) == (40, 40, 10)


def test_the_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    log_odds, labels = rng.normal(size=(60, 4)), rng.random((60, 4)) < 0.4
    metrics = compute_metrics(GenrePredictions(log_odds, log_odds > 0), labels)
    expected = precision_recall_fscore_support(labels, log_odds > 0, average=None)[:3]
    assert np.array([metrics["precision"], metrics["recall"], metrics["f1"]]) == pytest.approx(np.array(expected))
    assert metrics["micro_f1"] == pytest.approx(f1_score(labels, log_odds > 0, average="micro"))
    assert metrics["macro_f1"] == pytest.approx(f1_score(labels, log_odds > 0, average="macro"))


def test_the_metrics_match_a_worked_example():
    log_odds = logit([[0.95, 0.25], [0.95, 0.25]])
    metrics = compute_metrics(GenrePredictions(log_odds, log_odds > 0), np.array([[True, False], [False, False]]))
    assert metrics["top1_accuracy"] == 0.5
    assert metrics["accuracy"] == [0.5, 1]
    assert metrics["precision"] == [0.5, None]
    assert metrics["calibration_error"] == pytest.approx((0.45 + 0.25) / 2)
