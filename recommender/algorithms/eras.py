"""Calibrate a ranking's mix of eras to the member's own (Steck, 2018, "Calibrated Recommendations").

The k-th film of an era with share p of the member's ratings loses CALIBRATION_WEIGHT x log((k - 1/2) / p). As the
weight grows, this becomes Sainte-Laguë apportionment, which keeps every prefix of the ranking proportional.
"""

import numpy as np

from recommender.algorithms.protocol import Ranking
from recsite.arrays.types import Floats, Ints

ERA_COUNT = 5
CALIBRATION_WEIGHT = 1.5
PRIOR_RATING_COUNT = 5  # spread evenly over the eras


def assign_eras(years: Floats, audience: Floats) -> Ints:
    """Split the years into ERA_COUNT ranges of about equal audience. A film with no year joins the middle one."""
    known_years = np.nan_to_num(years)
    if not (weights := audience * np.isfinite(years)).any():
        return np.zeros(len(years), np.int8)
    quantiles = np.arange(1, ERA_COUNT) / ERA_COUNT
    first_years = np.quantile(known_years, quantiles, weights=weights, method="inverted_cdf")
    eras = np.searchsorted(first_years, known_years, side="right")
    return np.where(np.isfinite(years), eras, ERA_COUNT // 2).astype(np.int8)


def calibrate_eras(ranking: Ranking, eras: Ints, rated_films: Ints, strength: float = 1) -> Ints:
    """Return the films of `ranking`, reordered. The order within each era is kept."""
    shares = np.bincount(eras[rated_films], minlength=ERA_COUNT) + PRIOR_RATING_COUNT / ERA_COUNT
    film_eras = eras[ranking.films]
    ranks_in_era = np.cumsum(film_eras[:, None] == np.arange(ERA_COUNT), axis=0)[np.arange(len(film_eras)), film_eras]
    penalties = strength * CALIBRATION_WEIGHT * np.log((ranks_in_era - 0.5) / shares[film_eras])
    return ranking.films[np.argsort(penalties - ranking.scores, kind="stable")]


def interleave_groups(films: Ints, groups: Ints) -> Ints:
    """Reorder ranked `films` so that every group's k-th film precedes any group's (k + 1)-th."""
    by_group = np.argsort(groups, kind="stable")
    ranks_in_group = np.empty(len(films), int)
    ranks_in_group[by_group] = np.arange(len(films)) - np.searchsorted(groups[by_group], groups[by_group])
    return films[np.argsort(ranks_in_group, kind="stable")]
