"""Synthetic ratings with timestamps, enough to train the reranker. Each rater rates their preferred genre in order."""

from dataclasses import replace

import numpy as np

from recommender.algorithms.hybrid import METHOD
from tests.support.synthetic_data import (
    FILM_COUNT,
    FILMS_PER_GENRE,
    GENRE_BY_FILM,
    THEMES,
    get_unrated_mask,
    ignore_step,
    make_descriptions,
    make_profile,
    make_training_data,
    run_serially,
)

UNRATED_FILMS = [29, 59, 89]  # one of each genre
SECONDS_PER_DAY = 86_400


def make_dense_ratings(rater_count):
    """Return the stars of every rater for every film, and the mask of preferred genres, both (raters, films)."""
    rng = np.random.default_rng(3)
    is_preferred = np.arange(rater_count)[:, None] % len(THEMES) == GENRE_BY_FILM
    return np.clip(np.round(2 * rng.normal(np.where(is_preferred, 4.1, 2.2), 0.6)) / 2, 0.5, 5), is_preferred


def make_dated_data(rater_count=300, densities=(0.6, 0.12)):
    """`densities` holds the probabilities of a rating inside and outside the rater's preferred genre."""
    stars, is_preferred = make_dense_ratings(rater_count)
    rng = np.random.default_rng(4)
    stars *= rng.random(stars.shape) < np.where(is_preferred, *densities)
    stars[:, UNRATED_FILMS] = 0
    data = make_training_data(stars, make_descriptions(), np.eye(len(THEMES), dtype=bool)[GENRE_BY_FILM])
    days = np.where(is_preferred, np.arange(FILM_COUNT) % FILMS_PER_GENRE, rng.uniform(0, FILMS_PER_GENRE, stars.shape))
    timestamps = (10**9 + SECONDS_PER_DAY * days[stars > 0]).astype(np.uint32)
    return replace(data, ratings=replace(data.ratings, timestamps=timestamps))


def make_dated_profile(stars_by_film):
    """Return a profile rated on successive days, in the order of `stars_by_film`."""
    profile = make_profile(stars_by_film)
    return replace(profile, timestamps=10**9 + SECONDS_PER_DAY * np.arange(len(profile)))


def fit_hybrid(data, run_blocks=run_serially):
    return METHOD.scorer(METHOD.fit(data, run_blocks, ignore_step))


def score_films(scorer, profile, allowed=None):
    """Return {film: score} in rank order."""
    ranking = scorer.fold_in(profile).rank(get_unrated_mask(profile) if allowed is None else allowed, FILM_COUNT)
    return dict(zip(ranking.films.tolist(), ranking.scores.tolist(), strict=True))


def get_top_films(scorer, profile, count=10):
    return list(score_films(scorer, profile))[:count]
