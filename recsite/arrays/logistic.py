"""The logistic function and its inverse. Importing `scipy.special` for them would cost a web process 10 MB."""

import numpy as np

from recsite.arrays.types import Floats


def expit(log_odds: Floats) -> Floats:
    """Return `1 / (1 + exp(-log_odds))`."""
    with np.errstate(over="ignore"):
        probabilities: Floats = 1 / (1 + np.exp(-log_odds))
    return probabilities


def logit(probabilities: Floats) -> Floats:
    """Return `log(probabilities / (1 - probabilities))`, which is infinite at 0 and 1."""
    with np.errstate(divide="ignore"):
        log_odds: Floats = np.log(probabilities / (1 - probabilities))
    return log_odds
