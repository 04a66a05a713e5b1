"""The default method, `best`: Bayesian matrix factorization predicts stars, and a two-stage ranker orders films."""

from recommender.algorithms.data import TrainingData
from recommender.algorithms.hybrid.scorer import HybridScorer
from recommender.algorithms.protocol import Method, ReportStep
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.types import Arrays


def fit(data: TrainingData, run_blocks: BlockRunner, report_step: ReportStep) -> Arrays:
    # Deferred: training loads scikit-learn, which would slow a web worker's start-up.
    from recommender.algorithms.hybrid.training import train_model

    return train_model(data, run_blocks, report_step)


METHOD = Method("best", "Best", "Learns from everyone's ratings and from what each film is about.", fit, HybridScorer)
