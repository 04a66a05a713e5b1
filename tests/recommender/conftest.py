import pytest
from threadpoolctl import threadpool_limits

from recommender.algorithms.hybrid import training
from tests.recommender.hybrid.support import fit_hybrid, make_dated_data


@pytest.fixture(scope="session")
def fit_with_reranker():
    """A function that fits the dated data with just enough examples to train the reranker."""

    def fit_scorer(**options):
        # One BLAS thread, as in a real build: more would round differently.
        with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
            patch.setattr(training, "MAX_EXAMPLES", 1600)
            return fit_hybrid(make_dated_data(), **options)

    return fit_scorer


@pytest.fixture(scope="session")
def hybrid_scorer(fit_with_reranker):
    return fit_with_reranker()
