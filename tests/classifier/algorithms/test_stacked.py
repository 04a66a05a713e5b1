import csv
from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings
from scipy.special import expit
from sklearn.linear_model import Ridge

from classifier.algorithms import naive_bayes
from classifier.algorithms.data import Text
from classifier.algorithms.evaluation import compute_metrics, evaluate_method
from classifier.algorithms.stacked import METHOD, calibration, linear, mlp
from classifier.algorithms.stacked.model import StackedClassifier
from classifier.algorithms.stacked.training import fit_model
from recsite.catalog.genres import GENRES
from tests.classifier.synthetic_plots import generate_plots, make_examples


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit_and_evaluate(training, test):
    return compute_metrics(StackedClassifier(fit_model(training)).predict_genres(test.texts), test.labels)


def test_ridge_matches_scikit_learn(rng):
    inputs, targets = rng.normal(size=(50, 6)), rng.random((50, 3))
    expected = Ridge(2.0, fit_intercept=False).fit(inputs, targets - targets.mean(axis=0)).coef_.T
    assert linear.fit_centered_ridge(inputs, targets, 2.0) == pytest.approx(expected)


def test_the_network_learns_xor(rng):
    scores, empty_embeddings = rng.normal(size=(2000, 1, 2)).astype(np.float32), np.zeros((2000, 0), np.float32)
    xor_labels = scores.prod(axis=2) < 0
    network = mlp.fit_network(scores, empty_embeddings, xor_labels, rng)
    assert ((network.predict_logits(scores, empty_embeddings) > 0) == xor_labels).mean() > 0.9


def test_calibration_recovers_the_true_coefficients_and_ignores_a_noise_input(rng):
    scores = rng.normal(size=(8000, 2, 2))
    labels = rng.random((8000, 2)) < expit(scores[:, :, 0] * [2, 1] + [-1, 0.5])
    weights, biases = calibration.fit_calibration(scores, labels)
    assert weights == pytest.approx(np.array([[2, 0], [1, 0]]), abs=0.12)
    assert biases == pytest.approx([-1, 0.5], abs=0.1)


def test_each_threshold_maximizes_f1(rng):
    probabilities = np.column_stack([rng.beta(1, 5, 20_000), rng.beta(2, 1, 20_000)])
    labels = rng.random(probabilities.shape) < probabilities

    def compute_f1(threshold):
        assigned = probabilities > threshold
        return 2 * (labels & assigned).sum(axis=0) / (labels.sum(axis=0) + assigned.sum(axis=0))

    max_f1 = np.max([compute_f1(threshold) for threshold in np.linspace(0, 1, 101)], axis=0)
    assert compute_f1(calibration.select_thresholds(probabilities, labels)) == pytest.approx(max_f1, abs=0.003)


def test_probabilities_are_calibrated_on_unseen_plots():
    training, test = (
        make_examples(*generate_plots(count, seed, keyword_rate=0.15)) for seed, count in enumerate([1200, 3000])
    )
    assert fit_and_evaluate(training, test)["calibration_error"] < 0.04


def test_probabilities_stay_near_the_base_rate_when_labels_are_random(rng):
    descriptions, _ = generate_plots(300)
    model = StackedClassifier(fit_model(make_examples(descriptions, rng.random((300, 3)) < 0.3)))
    assert (
        np.abs(model.predict_genres(make_examples(*generate_plots(50, seed=1)).texts).probabilities - 0.3).mean() < 0.08
    )


def test_training_on_long_plots_is_calibrated_for_short_texts():
    training = make_examples(*generate_plots(300, word_count=400, keyword_rate=0.05))
    metrics = fit_and_evaluate(training, make_examples(*generate_plots(600, seed=1, word_count=40, keyword_rate=0.05)))
    assert metrics["top1_accuracy"] > 0.85
    assert metrics["calibration_error"] < 0.08


def test_embeddings_determine_the_genres_when_the_words_are_uninformative(rng):
    def make_embedded_examples(seed):
        base_examples = make_examples(*generate_plots(150, seed, keyword_rate=0))
        embeddings = (base_examples.labels + rng.normal(0, 0.2, base_examples.labels.shape)).astype(np.float32)
        texts = [
            text._replace(embedding=embedding) for text, embedding in zip(base_examples.texts, embeddings, strict=True)
        ]
        return replace(base_examples, texts=texts, genre_embeddings=np.eye(3, dtype=np.float32))

    assert fit_and_evaluate(make_embedded_examples(0), make_embedded_examples(1))["micro_f1"] > 0.9


def test_word_order_affects_the_prediction():
    descriptions = [f"{pair} number{n}" for n in range(20) for pair in ("dog bites man", "man bites dog")]
    model = StackedClassifier(fit_model(make_examples(descriptions, [[True, False], [False, True]] * 20)))
    predictions = model.predict_genres([Text.from_string("dog bites man"), Text.from_string("man bites dog")])
    assert predictions.assigned.tolist() == [[True, False], [False, True]]


def test_it_outperforms_naive_bayes_on_the_sample_films():
    with (settings.ASSETS_DIR / "fixtures" / "films.csv").open(encoding="utf-8") as file:
        films = list(csv.DictReader(file))[::4]
    labels = [[genre in film["genres"].split("|") for genre in GENRES] for film in films]
    sample = make_examples([film["overview"] for film in films], labels)
    stacked_metrics, baseline_metrics = (
        evaluate_method(method, sample)["test"] for method in (METHOD, naive_bayes.METHOD)
    )
    assert stacked_metrics["micro_f1"] > baseline_metrics["micro_f1"] + 0.08
    assert stacked_metrics["calibration_error"] <= 0.02
