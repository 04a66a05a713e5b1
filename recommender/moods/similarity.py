"""The relevance of every film to "like X": the cosines of their tags and of their genres, and the model's neighbors."""

from collections.abc import Collection, Sequence

import numpy as np

from recommender.algorithms.catalog_index import CatalogIndex
from recommender.algorithms.protocol import NO_FILM
from recommender.moods.tag_scores import TagScores
from recsite.arrays.topk import MISSING, find_indices
from recsite.arrays.types import Floats
from recsite.catalog.tags import TAG_COLUMNS, TAGS

PROFILE_TAG_COUNT = 16
GENRE_WEIGHT, COLLABORATIVE_BONUS, CONTENT_BONUS = 0.25, 0.08, 0.08
# The similarity of the film at this rank is a relevance of 1: the nearest few are often only sequels.
FULL_RELEVANCE_RANK = 5
RELEVANCE_EXPONENT = 3


def score_similarity(
    film_ids: Sequence[int], ignored_tags: Collection[str], tag_scores: TagScores, catalog_index: CatalogIndex
) -> Floats:
    """Return relevances in [0, 1] to the mean of `film_ids`, shape (films,). Those films themselves get 0."""
    rows = catalog_index.find_rows(film_ids)
    rows = rows[rows != NO_FILM]
    similarities = _compute_tag_cosines(film_ids, ignored_tags, tag_scores)
    if len(rows):
        genre_profile = catalog_index.genres[:, rows].mean(axis=1, dtype=np.float32)
        shared = sum(catalog_index.genres[genre] * genre_profile[genre] for genre in np.flatnonzero(genre_profile))
        genre_counts = catalog_index.genres.sum(axis=0, dtype=np.uint8).clip(1).astype(np.float32)
        similarities += GENRE_WEIGHT * shared / np.sqrt(genre_counts * max(genre_profile @ genre_profile, 1))
    for neighbors, bonus in (
        (catalog_index.collaborative_neighbors[rows], COLLABORATIVE_BONUS),
        (catalog_index.content_neighbors[rows], CONTENT_BONUS),
    ):
        similarities[neighbors[neighbors != NO_FILM]] += bonus
    similarities[rows] = 0
    rank = min(FULL_RELEVANCE_RANK, len(similarities))
    relevances: Floats = (
        np.minimum(similarities / (np.partition(similarities, -rank)[-rank] or 1), 1) ** RELEVANCE_EXPONENT
    )
    return relevances


def _compute_tag_cosines(film_ids: Sequence[int], ignored_tags: Collection[str], tag_scores: TagScores) -> Floats:
    index = tag_scores.index
    if index is None or not len(rows := (found := find_indices(index.film_ids, film_ids))[found != MISSING]):
        return np.zeros(len(tag_scores.columns.film_ids), np.float32)
    profile = index.get_film_relevances(rows).mean(axis=0) * index.tag_weights
    profile[[TAG_COLUMNS[tag] for tag in ignored_tags]] = 0
    products = np.zeros(len(index.film_ids), np.float32)
    for column in np.argsort(-profile)[:PROFILE_TAG_COUNT]:
        products += index.get_relevances(TAGS[column]) * (profile[column] * index.tag_weights[column])
    # A film of which little is known has a small norm, and must not seem similar for that.
    norms = np.maximum(index.norms, np.linalg.norm(profile) / 2) * np.linalg.norm(profile)
    return tag_scores.align_values(products / np.maximum(norms, np.float32(1e-6)))
