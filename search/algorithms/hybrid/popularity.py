"""The popularity prior, which breaks ties between films that match a query equally well."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np

from recsite.arrays.types import Floats
from search.algorithms.protocol import Document

RENOWN_WEIGHT = 0.9
MAX_PEOPLE_PER_FILM = 6


def compute_popularity_prior(films: Sequence[Document]) -> Floats:
    """Return a value in [0, 1] for each film, shape (films,).

    It is a weighted sum of the renown and the mean log credit count of the film's director and lead cast.
    The second is the only signal on a site without ratings or priors.
    """
    credit_counts = Counter(person for film in films for person in film.people)
    log_credits = [[log(credit_counts[person]) for person in film.people[:MAX_PEOPLE_PER_FILM]] for film in films]
    credit_scores = _normalize_by_max(np.array([sum(values) / max(len(values), 1) for values in log_credits]))
    renown_scores = _normalize_by_max(np.array([film.renown for film in films]))
    return _normalize_by_max(RENOWN_WEIGHT * renown_scores + (1 - RENOWN_WEIGHT) * credit_scores)


def _normalize_by_max(values: Floats) -> Floats:
    return (values / (values.max() or 1)).astype(np.float32)
