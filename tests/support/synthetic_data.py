"""A small synthetic data set: three genres, and raters who each prefer one of them."""

import numpy as np
from scipy.sparse import csr_array

from recommender.algorithms.data import ATTRIBUTE_KINDS, Features, FilmFacts, RatingProfile, Ratings, TrainingData
from recommender.algorithms.fitting import fit_methods, load_scorers
from recommender.algorithms.registry import METHODS
from recsite.arrays.tfidf import build_tfidf_matrix

THEMES = {
    "Horror": "ghost vampire curse crypt scream demon fog grave",
    "Musical": "song dance stage chorus piano singer tap revue",
    "Western": "sheriff ranch outlaw saloon cattle desert posse duel",
}
FILMS_PER_GENRE = 30
FILM_COUNT = FILMS_PER_GENRE * len(THEMES)
GENRE_BY_FILM = np.arange(FILM_COUNT) // FILMS_PER_GENRE
KNN_METHODS = [name for name, method in METHODS.items() if method.has_score_breakdown]
PERSONALIZED_METHODS = [name for name in METHODS if name != "popular"]


def make_descriptions():
    rng = np.random.default_rng(1)
    themes = [words.split() for words in THEMES.values()]
    return [" ".join(rng.choice(themes[genre], 4, replace=False)) for genre in GENRE_BY_FILM]


def make_star_table(raters=90):
    """(raters, films), with 0 for unrated."""
    rng = np.random.default_rng(2)
    is_preferred_genre = np.arange(raters)[:, None] % len(THEMES) == GENRE_BY_FILM
    stars = np.clip(np.round(2 * rng.normal(np.where(is_preferred_genre, 4.4, 2.0), 0.5)) / 2, 0.5, 5)
    return stars * (rng.random(stars.shape) < np.where(is_preferred_genre, 0.6, 0.15))


def make_training_data(table, texts=None, genres=None):
    table = np.array(table, np.float32)
    raters, films = table.shape
    stars = csr_array(table)
    ratings = Ratings(stars, np.zeros(stars.nnz, np.uint32), np.arange(raters) + 1)
    words = build_tfidf_matrix(text.split() for text in texts or [""] * films)
    genres = np.zeros((films, 0), bool) if genres is None else genres
    return TrainingData(
        ratings,
        Features(genres, np.full(films, 2000, np.float32), words, build_tfidf_matrix([[]] * films), None),
        make_facts(films),
    )


def make_facts(film_count, renown=None, acclaim=None, series_positions=None, **labels_by_kind):
    """`labels_by_kind` gives each film's one attribute of a kind as a number, or -1 for none."""
    attributes = {}
    for kind in ATTRIBUTE_KINDS:
        labels = np.array(labels_by_kind.get(kind, [-1] * film_count))
        attributes[kind] = csr_array(labels[:, None] == np.arange(labels.max(initial=-1) + 1), dtype=np.float32)
    return FilmFacts(
        attributes,
        {kind: [f"{kind} {label}" for label in range(matrix.shape[1])] for kind, matrix in attributes.items()},
        np.array([0] * film_count if series_positions is None else series_positions, np.int16),
        np.array([0] * film_count if renown is None else renown, np.float32),
        np.array([np.nan] * film_count if acclaim is None else acclaim, np.float32),
        np.full(film_count, renown is not None),
    )


def make_synthetic_data():
    return make_training_data(make_star_table(), make_descriptions(), np.eye(len(THEMES), dtype=bool)[GENRE_BY_FILM])


def fit_scorers(data, *names):
    methods = [METHODS[name] for name in names or METHODS]
    arrays = fit_methods(methods, data, run_serially, ignore_step)
    for array in arrays.values():
        array.flags.writeable = False
    return load_scorers(methods, arrays)


def make_profile(stars_by_film, left_out=()):
    films, stars = np.array(list(stars_by_film), int), np.array(list(stars_by_film.values()), np.float32)
    return RatingProfile(films, stars, np.zeros(len(films), np.int64), np.array(left_out, int))


def get_unrated_mask(profile, films=FILM_COUNT):
    return ~np.isin(np.arange(films), profile.films)


def run_serially(function, blocks, *shared):
    """The simplest block runner."""
    return (function(block, *shared) for block in blocks)


def ignore_step(step):
    """A progress callback that does nothing."""
