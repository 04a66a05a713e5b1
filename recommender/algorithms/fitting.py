"""Fit several methods into one set of named arrays, and load their scorers from it."""

from collections.abc import Collection
from typing import Any

from numpy.typing import NDArray

from recommender.algorithms.data import TrainingData
from recommender.algorithms.protocol import Method, ReportStep, Scorer
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.serialization import add_prefix, select_prefix
from recsite.arrays.types import Arrays


def fit_methods(
    methods: Collection[Method], data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep
) -> Arrays:
    """Call each distinct `fit` function once, and prefix its arrays with the name of the method that owns them."""
    owners = [method for method in methods if _find_array_owner(method, methods) is method]
    arrays: dict[str, NDArray[Any]] = {}
    for method in owners:
        report_step(f"Fitting {method.name}")
        arrays |= add_prefix(method.name, method.fit(data, run_blocks, report_step))
    return arrays


def load_scorers(methods: Collection[Method], arrays: Arrays) -> dict[str, Scorer]:
    return {
        method.name: method.scorer(select_prefix(_find_array_owner(method, methods).name, arrays)) for method in methods
    }


def _find_array_owner(method: Method, methods: Collection[Method]) -> Method:
    """Return the first of `methods` with the same `fit` function as `method`."""
    return next(other for other in methods if other.fit == method.fit)
