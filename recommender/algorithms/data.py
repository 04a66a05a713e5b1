"""The inputs of every method: the training data, and one member's ratings.

A film is identified by its row index, 0 to films - 1. Database film ids never reach a method.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recsite.arrays.types import Arrays, Floats, Ints, Mask

MIN_STARS, MAX_STARS = 0.5, 5.0
MIN_LIKED_STARS, MAX_DISLIKED_STARS = 4.0, 2.0
MIN_FAVORITE_STARS = 3.0
UNDATED = 0
ATTRIBUTE_KINDS = ("series", "director", "actor", "tag", "origin")  # an origin is a country or a language
# The rating count at which a film's ratings and its priors have equal weight.
PRIOR_RATING_COUNT = 200
MAX_AUDIENCE = 2**9  # at the highest renown
STARS_PER_ACCLAIM_LEVEL = 0.25
MEAN_ACCLAIM, DEFAULT_ACCLAIM = 5.5, 4.0  # of the films that people rate, and of a film that has no level


@dataclass(frozen=True)
class RatingProfile:
    """One member's ratings, unordered, with each film at most once. It may be empty."""

    films: Ints
    stars: Floats
    timestamps: Ints  # Unix seconds or UNDATED; signed, so that differences do not wrap
    # The member's own rater id, if the rating matrix holds it, so that they are not their own neighbor.
    excluded_rater_ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.films)

    @property
    def is_favorite(self) -> Mask:
        """The ratings that an explanation may cite: those above the member's mean, or high ones that are all equal."""
        mean = self.stars.mean() if len(self) else 0
        is_above_mean: Mask = self.stars > mean + 1e-4
        return (is_above_mean | (not is_above_mean.any())) & (self.stars >= MIN_FAVORITE_STARS)

    def select_ratings(self, index: Mask | Ints) -> Self:
        return replace(self, films=self.films[index], stars=self.stars[index], timestamps=self.timestamps[index])


@dataclass(frozen=True)
class Ratings:
    """Every public rating, at 12 bytes each. The matrix, and any of its rows or columns, may be empty."""

    stars: csr_array  # (raters, films) float32 in steps of 0.5 from 0.5 to 5; int32 indices, sorted within a row
    timestamps: NDArray[np.uint32]  # aligned with stars.data: Unix seconds or UNDATED
    rater_ids: Ints  # (raters,) ascending

    @cached_property
    def film_counts(self) -> Ints:
        """The number of ratings of each film, shape (films,)."""
        return np.bincount(self.stars.indices, minlength=self.stars.shape[1])

    def get_profile(self, rater_row: int) -> RatingProfile:
        entries = slice(*self.stars.indptr[rater_row : rater_row + 2])
        films, stars = self.stars.indices[entries], self.stars.data[entries]
        return RatingProfile(films, stars, self.timestamps[entries].astype(np.int64), self.rater_ids[[rater_row]])

    def filter_ratings(self, mask: Mask) -> Ratings:
        """Return a matrix of the same shape with the ratings in `mask`, which is aligned with `stars.data`."""
        dropped_before = np.searchsorted(np.flatnonzero(~mask), self.stars.indptr).astype(np.int32)
        components = self.stars.data[mask], self.stars.indices[mask], self.stars.indptr - dropped_before
        return replace(self, stars=csr_array(components, shape=self.stars.shape), timestamps=self.timestamps[mask])

    def select_raters(self, mask: Mask) -> Ratings:
        """Return the rows in the (raters,) `mask`, reindexed from 0."""
        if mask.all():
            return self
        timestamps = self.timestamps[np.repeat(mask, np.diff(self.stars.indptr))]
        return Ratings(self.stars[np.flatnonzero(mask)], timestamps, self.rater_ids[mask])


@dataclass(frozen=True)
class Features:
    """The content features of each film. A tf-idf row or an embedding has unit norm, or is zero if missing."""

    genres: Mask  # (films, genres); there may be no columns
    years: Floats  # (films,) float32, NaN if missing
    text_tfidf: csr_array  # (films, stems) float32, from the description and keywords
    people_tfidf: csr_array  # (films, people) float32, from the directors and cast
    sentence_embeddings: Floats | None  # (films, dimensions) float32; None without a sentence model

    @property
    def has_text(self) -> Mask:
        """Whether each film has a nonzero tf-idf row or sentence embedding, shape (films,)."""
        has_terms, embeddings = np.diff(self.text_tfidf.indptr) > 0, self.sentence_embeddings
        has_text: Mask = has_terms if embeddings is None else has_terms | embeddings.any(axis=1)
        return has_text


@dataclass(frozen=True)
class FilmFacts:
    """What the catalog states about each film, apart from its content. Each array has shape (films,)."""

    # By each of ATTRIBUTE_KINDS: a binary (films, values) matrix, and the name of each column.
    attributes: Mapping[str, csr_array]
    attribute_names: Mapping[str, Sequence[str]]
    series_positions: Ints  # from 1; 0 if unknown
    renown: Floats  # log2 of the audience, from 0 to 9. For a film without a prior, it comes from the rating count.
    acclaim: Floats  # from 1 to 9; NaN if unknown
    has_prior: Mask  # whether `renown` comes from outside the site's ratings


@dataclass(frozen=True)
class WarmStart:
    """The previous fit of `best`, all of whose raters are still in the training data."""

    arrays: Arrays
    rows: Ints  # (films,) each film's row in `arrays`, or -1 for a new film

    @property
    def is_known(self) -> Mask:
        return self.rows >= 0


@dataclass(frozen=True)
class TrainingData:
    ratings: Ratings
    features: Features
    facts: FilmFacts
    is_preliminary: bool = False  # a method may trade accuracy for a fit that takes seconds
    warm_start: WarmStart | None = None

    @property
    def film_count(self) -> int:
        return len(self.features.years)

    @cached_property
    def prior_coverage(self) -> float:
        """The fraction of the catalog's total audience that has a prior: 0 on a site that has only ratings."""
        audience = np.exp2(self.facts.renown) - 1
        return float(audience[self.facts.has_prior].sum()) / max(float(audience.sum()), 1)

    @cached_property
    def audience(self) -> Floats:
        """How many of the raters would know each film: its rating count, blended with what its renown implies."""
        counts = self.ratings.film_counts
        implied = (np.exp2(self.facts.renown) - 1) * counts.max(initial=PRIOR_RATING_COUNT) / MAX_AUDIENCE
        audience: Floats = self.rating_weights * counts + (1 - self.rating_weights) * implied
        return audience

    @cached_property
    def rating_weights(self) -> Floats:
        """Each film's weight on the site's ratings as against its priors: n / (n + k), or 1 if there are none."""
        counts, prior_count = self.ratings.film_counts, PRIOR_RATING_COUNT * self.prior_coverage
        return (counts / (counts + prior_count) if prior_count else np.ones(len(counts))).astype(np.float32)
