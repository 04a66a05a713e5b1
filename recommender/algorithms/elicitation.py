"""Preference elicitation: select the films that a new member is asked to rate.

A film's utility is its familiarity (reciprocal rank fusion of the popularity and personalized rankings) times the
standard deviation of its ratings. Selection is greedy, and discounts films similar to those already presented.
"""

import numpy as np

from recommender.algorithms.catalog_index import CatalogIndex
from recommender.algorithms.data import RatingProfile
from recommender.algorithms.protocol import NO_FILM, MemberScorer
from recsite.arrays.types import Ints

RANK_OFFSET = 60
# Factors on a film's utility, for each of its neighbors that is rated, skipped or already selected.
RATED_DISCOUNT, SKIPPED_DISCOUNT, SELECTED_DISCOUNT = 0.85, 0.6, 0.55
FRANCHISE_DISCOUNT = 0.3
# For each selected film of the same decade. Only with priors: rating counts alone already reflect the raters' decades.
DECADE_DISCOUNT = 0.6


def select_films_to_rate(
    catalog: CatalogIndex,
    member_scorer: MemberScorer,
    candidates: Ints,
    profile: RatingProfile,
    skipped: Ints,
    limit: int,
) -> list[int]:
    """Return up to `limit` of `candidates`, which must be sorted by descending popularity."""
    allowed = np.zeros(len(catalog), bool)
    allowed[candidates] = True
    personalized_ranks = np.full(len(catalog), len(candidates))
    ranked_films = member_scorer.rank(allowed, len(candidates)).films
    personalized_ranks[ranked_films] = np.arange(len(ranked_films))
    familiarity = 1 / (np.arange(len(candidates)) + RANK_OFFSET) + 0.5 / (personalized_ranks[candidates] + RANK_OFFSET)
    utility = familiarity * catalog.rating_stds[candidates]

    neighbors, labels = catalog.collaborative_neighbors[candidates], catalog.franchise_labels[candidates]
    # A film with too few ratings has no collaborative neighbors.
    neighbors = np.where(neighbors[:, :1] == NO_FILM, catalog.content_neighbors[candidates], neighbors)
    utility *= RATED_DISCOUNT ** np.isin(neighbors, profile.films).sum(axis=1)
    utility *= SKIPPED_DISCOUNT ** np.isin(neighbors, skipped).sum(axis=1)
    utility *= FRANCHISE_DISCOUNT ** np.isin(labels, catalog.franchise_labels[np.concatenate([profile.films, skipped])])
    decades, decade_discount = catalog.decades[candidates], DECADE_DISCOUNT**catalog.prior_coverage
    selected_films = []
    for _ in range(min(limit, len(candidates))):
        index = utility.argmax()
        selected_films.append(int(candidates[index]))
        is_neighbor = (neighbors == candidates[index]).any(axis=1)
        utility *= SELECTED_DISCOUNT**is_neighbor * FRANCHISE_DISCOUNT ** (labels == labels[index])
        utility[decades == decades[index]] *= decade_discount
        utility[index] = -np.inf
    return selected_films
