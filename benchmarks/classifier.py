"""CPU time and accuracy of the classifier beside scikit-learn, in process and on one core, on this site's films.

    recsite import_data FILMS
    python -m benchmarks.classifier

Four fifths of the films train and the rest test. Times run from raw text, but ours are given the sentence vectors.
A recompute also trains once more, on four fifths of its films, for the held-out report.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import django
import numpy as np
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from threadpoolctl import threadpool_limits

from classifier.algorithms.data import Examples, Text, assign_folds
from classifier.algorithms.evaluation import EVALUATION_FOLD_COUNT, compute_metrics
from classifier.algorithms.protocol import GenrePredictions, Method
from classifier.algorithms.registry import DEFAULT_METHOD, METHODS
from recsite.arrays.types import Floats
from recsite.text import stemming

type Predictor = Callable[[list[str], Floats], GenrePredictions]  # from descriptions and their vectors


def fit_method(method: Method, descriptions: list[str], examples: Examples, width: int | None = None) -> Predictor:
    """Train a method on the first `width` dimensions of the vectors: all of them, or none."""

    def read(texts: list[str], vectors: Floats) -> list[Text]:
        return list(map(Text.from_string, texts, vectors[:, :width], strict=True))

    stemming._compute_stem.cache_clear()  # a recompute starts with no word stemmed
    texts = read(descriptions, stack_vectors(examples))
    model = method.load_model(
        method.fit(replace(examples, texts=texts, genre_embeddings=examples.genre_embeddings[:, :width]))
    )
    return lambda texts, vectors: model.predict_genres(read(texts, vectors))


def build_peer_pipeline(**options: str) -> Pipeline:
    return make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(**options)))


def fit_peer(descriptions: list[str], examples: Examples, **options: str) -> Predictor:
    fitted = build_peer_pipeline(**options).fit(descriptions, examples.labels)

    def predict(texts: list[str], vectors: Floats) -> GenrePredictions:
        log_odds = logit(fitted.predict_proba(texts))
        return GenrePredictions(log_odds, log_odds > 0)

    return predict


def stack_vectors(examples: Examples) -> Floats:
    return np.array([text.embedding for text in examples.texts])


def time_call(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = call(*arguments)
    return time.process_time() - start, result


def load_splits() -> list[tuple[list[str], Examples]]:
    """The descriptions and the examples of the training films, then of the test films."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")
    django.setup()
    from classifier.dataset import load_dataset
    from recsite.core.progress_bars import open_progress_bars

    with open_progress_bars() as progress:
        dataset = load_dataset(progress)
    descriptions_by_text_id = {
        id(text): film.description for text, film in zip(dataset.texts, dataset.films, strict=True)
    }
    is_holdout = assign_folds(dataset.examples.texts, EVALUATION_FOLD_COUNT)[0]
    return [
        ([descriptions_by_text_id[id(text)] for text in part.texts], part)
        for part in map(dataset.examples.select_subset, (~is_holdout, is_holdout))
    ]


def main() -> None:
    (descriptions, training), (test_descriptions, test) = load_splits()
    trainers: dict[str, Callable[[list[str], Examples], Predictor]] = {
        **{name: partial(fit_method, method) for name, method in METHODS.items()},
        "best, words only": partial(fit_method, DEFAULT_METHOD, width=0),
        "scikit-learn": fit_peer,
        "scikit-learn, balanced": partial(fit_peer, class_weight="balanced"),
    }
    vectors = stack_vectors(test)
    print(f"{len(descriptions):,} films train and {len(test_descriptions):,} test, in {test.labels.shape[1]} genres")
    print(f"{'':24}first right  micro F1  macro F1  calibration error  training s  one text ms")
    with threadpool_limits(1):
        for name, train in trainers.items():
            seconds, predict = time_call(train, descriptions, training)
            metrics = compute_metrics(predict(test_descriptions, vectors), test.labels)
            seconds_per_text = median(time_call(predict, [text], vectors[:1])[0] for text in test_descriptions[:200])
            accuracy = f"{metrics['top1_accuracy']:11.3f}{metrics['micro_f1']:10.3f}{metrics['macro_f1']:10.3f}"
            print(
                f"{name:24}{accuracy}{metrics['calibration_error']:19.3f}{seconds:12.1f}{1000 * seconds_per_text:13.2f}"
            )
        seconds, _ = time_call(partial(cross_val_predict, cv=5), build_peer_pipeline(), descriptions, training.labels)
        print(f"scikit-learn's five-fold cross-validation takes {seconds:.1f} s")


if __name__ == "__main__":
    main()
