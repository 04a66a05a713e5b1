"""The catalog as arrays: each row's film id, and the attributes that filter and diversify a ranking."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from recommender.algorithms.data import Ratings, TrainingData
from recommender.algorithms.eras import assign_eras
from recommender.algorithms.links import LinkIndex, build_link_index
from recommender.algorithms.popularity import DAMPING, MIN_RATERS, PRIOR_STD
from recommender.algorithms.protocol import NO_FILM, Scorer, SupportsSimilarFilms
from recommender.algorithms.series import SeriesIndex, build_series_index
from recsite.arrays.linalg import replace_values
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.serialization import add_prefix, select_prefix
from recsite.arrays.topk import find_indices
from recsite.arrays.types import Arrays, Floats, Ints, Mask

DIVERSIFIED_RANKS, MAX_PER_FRANCHISE = 6, 2
DIVERSITY_WINDOW = 96
# By obscurity level: the range of `audience_quantiles`.
OBSCURITY_RANGES = {-2: (0, 0.25), -1: (0, 0.5), 0: (0, 1), 1: (0.7, 1), 2: (0.85, 1)}
RECENT_YEAR_COUNT, DECADE_COUNT = 3, 6
NEIGHBOR_COUNT = 16
FILMS_PER_BLOCK = 256


class CatalogIndex:
    def __init__(self, arrays: Arrays) -> None:
        self.film_ids = arrays["film_ids"]  # (films,) ascending
        self.genres = arrays["genres"]  # (genres, films)
        self.years = arrays["years"]  # (films,) 0 if missing
        self.eras = arrays["eras"]
        self.prior_coverage = float(arrays["prior_coverage"][0])
        # For each film, the fraction of the catalog's total audience that better-known films have.
        self.audience_quantiles = arrays["audience_quantiles"]
        self.series, self.links = (
            SeriesIndex(select_prefix("series", arrays)),
            LinkIndex(select_prefix("links", arrays)),
        )
        self.rating_stds = arrays["rating_stds"]
        self.franchise_labels = arrays["franchise_labels"]
        # Both are (films, NEIGHBOR_COUNT), padded with NO_FILM.
        self.collaborative_neighbors = arrays["collaborative_neighbors"]
        self.content_neighbors = arrays["content_neighbors"]

    def __len__(self) -> int:
        return len(self.film_ids)

    @cached_property
    def newest_year(self) -> int:
        """The last year that has a well-known film, so that a few announced or misdated films do not count; or 0."""
        return int(self.years[self.build_obscurity_mask(-1)].max(initial=0))

    @property
    def first_recent_year(self) -> int | None:
        return self.newest_year - RECENT_YEAR_COUNT + 1 if self.newest_year > RECENT_YEAR_COUNT else None

    @cached_property
    def decades(self) -> Ints:
        """Shape (films,): 0 for the decade of `newest_year`, up to DECADE_COUNT - 1, which includes all older ones."""
        return np.clip(self.newest_year // 10 - self.years // 10, 0, DECADE_COUNT - 1)

    def find_rows(self, film_ids: ArrayLike) -> Ints:
        """Return each film's row, or NO_FILM for a film that was added after the model was built."""
        return find_indices(self.film_ids, film_ids)

    def build_film_mask(self, film_ids: Collection[int]) -> Mask:
        rows = self.find_rows(list(film_ids))
        mask = np.zeros(len(self), bool)
        mask[rows[rows != NO_FILM]] = True
        return mask

    def build_genre_mask(self, genre_indices: list[int]) -> Mask:
        """Return the films that have any of the genres."""
        return np.asarray(self.genres[genre_indices].any(axis=0))

    def build_obscurity_mask(self, obscurity: int) -> Mask:
        """Return the films in OBSCURITY_RANGES[obscurity]. It does not depend on any other filter."""
        start, stop = OBSCURITY_RANGES[obscurity]
        return (self.audience_quantiles >= start) & (self.audience_quantiles <= stop)

    def diversify_by_franchise(self, films: Ints) -> Ints:
        """Reorder ranked `films` so that the top DIVERSIFIED_RANKS hold at most MAX_PER_FRANCHISE of one franchise.

        Demoted films follow directly. Only DIVERSITY_WINDOW films are read, so a longer ranking has the same prefix.
        """
        top_indices: list[int] = []
        demoted_indices: list[int] = []
        franchise_counts: Counter[int] = Counter()
        for index, franchise in enumerate(self.franchise_labels[films[:DIVERSITY_WINDOW]].tolist()):
            franchise_counts[franchise] += 1
            if franchise_counts[franchise] <= MAX_PER_FRANCHISE:
                top_indices.append(index)
            else:
                demoted_indices.append(index)
            if len(top_indices) == DIVERSIFIED_RANKS:
                break
        indices = top_indices + demoted_indices
        return np.concatenate([films[indices], films[len(indices) :]])


def build_catalog_index(
    data: TrainingData, film_ids: Ints, titles: Sequence[str], scorers: Mapping[str, Scorer], run_blocks: BlockRunner
) -> Arrays:
    # Deferred: it loads scipy.sparse.csgraph and scipy.linalg, which a web worker does not need.
    from recommender.algorithms.franchises import label_franchises

    ratings = data.ratings
    has_enough_raters = ratings.film_counts >= MIN_RATERS
    collaborative_neighbors = _find_neighbors(scorers["best"], has_enough_raters, run_blocks)
    content_neighbors = _find_neighbors(scorers["content"], data.features.has_text, run_blocks)
    return {
        "film_ids": film_ids,
        "genres": np.ascontiguousarray(data.features.genres.T),
        "years": np.nan_to_num(data.features.years).astype(np.int16),
        "eras": assign_eras(data.features.years, data.audience),
        "prior_coverage": np.array([data.prior_coverage]),
        "audience_quantiles": _compute_audience_quantiles(data),
        **add_prefix("series", build_series_index(data.facts)),
        **add_prefix("links", build_link_index(data.facts)),
        "rating_stds": np.where(has_enough_raters, _estimate_rating_stds(ratings), PRIOR_STD),
        "collaborative_neighbors": collaborative_neighbors,
        "content_neighbors": content_neighbors,
        "franchise_labels": label_franchises(titles, np.hstack([collaborative_neighbors, content_neighbors])),
    }


def _compute_audience_quantiles(data: TrainingData) -> Floats:
    """Films with equal audiences get equal quantiles. A prior alone decides, since it knows today's audience."""
    audience = np.exp2(data.facts.renown) - 1 if data.prior_coverage else data.ratings.film_counts
    descending = -np.sort(-audience)
    preceding_totals = np.cumsum(descending, dtype=float) - descending
    quantiles = preceding_totals[np.searchsorted(-descending, -audience)] / max(descending.sum(dtype=float), 1)
    clipped: Floats = np.where(audience > 0, np.minimum(quantiles, 1), 1).astype(np.float32)
    return clipped


def _find_neighbors(scorer: Scorer, eligible: Mask, run_blocks: BlockRunner) -> Ints:
    """Return each `eligible` film's nearest `eligible` films, shape (films, NEIGHBOR_COUNT), with NO_FILM elsewhere."""
    neighbors = np.full((len(eligible), NEIGHBOR_COUNT), NO_FILM, np.int32)
    films = np.flatnonzero(eligible)
    if isinstance(scorer, SupportsSimilarFilms) and len(films):
        blocks = np.split(films, range(FILMS_PER_BLOCK, len(films), FILMS_PER_BLOCK))
        neighbors[films] = np.concatenate(list(run_blocks(_find_block_neighbors, blocks, scorer)))
    return np.where(eligible[neighbors], neighbors, NO_FILM)


def _find_block_neighbors(films: Ints, scorer: SupportsSimilarFilms) -> Ints:
    return scorer.find_similar_films(films, NEIGHBOR_COUNT)


def _estimate_rating_stds(ratings: Ratings) -> Floats:
    """Return the standard deviation of each film's stars, shrunk toward PRIOR_STD with a pseudo-count of DAMPING."""
    stars, counts = ratings.stars, ratings.film_counts
    square_sums = replace_values(stars, stars.data**2).sum(axis=0)
    centered_square_sums = square_sums - stars.sum(axis=0).astype(float) ** 2 / np.maximum(counts, 1)
    stds: Floats = np.sqrt((centered_square_sums + DAMPING * PRIOR_STD**2) / (counts + DAMPING))
    return stds
