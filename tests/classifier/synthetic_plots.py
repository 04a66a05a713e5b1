"""Synthetic plots: each word is drawn either from the keywords of the plot's genres or from words common to all."""

from contextlib import redirect_stderr
from io import StringIO

import numpy as np

from classifier.algorithms.data import Examples, Text
from recsite.catalog.models import Film, Genre
from recsite.core.progress_bars import open_progress_bars
from recsite.engines.recompute import recompute_engines

KEYWORDS_BY_GENRE = {
    "Comedy": "prank clown wedding banana joke blunder",
    "Horror": "ghost vampire attic curse coffin scream",
    "Western": "sheriff ranch saloon cattle outlaw desert",
}
GENRES = list(KEYWORDS_BY_GENRE)
COMMON_WORDS = "man woman town night friend letter house road secret money brother winter doctor river morning stranger"
WESTERN_PLOT = "The sheriff and an outlaw meet in a saloon at night."


def generate_plots(count, seed=0, word_count=10, keyword_rate=0.4):
    """Return `count` descriptions and their labels, shape (count, genres). Every fourth plot has two genres."""
    rng = np.random.default_rng(seed)
    labels = np.eye(len(GENRES), dtype=bool)[np.arange(count) % len(GENRES)]
    labels[::4] |= np.roll(labels[::4], 1, axis=1)
    descriptions = []
    for row in labels:
        keywords = " ".join(np.array(list(KEYWORDS_BY_GENRE.values()))[row]).split()
        is_keyword = rng.random(word_count) < keyword_rate
        words = np.where(is_keyword, rng.choice(keywords, word_count), rng.choice(COMMON_WORDS.split(), word_count))
        descriptions.append(" ".join(words))
    return descriptions, labels


def make_examples(descriptions, labels):
    genre_embeddings = np.zeros((len(labels[0]), 0), np.float32)
    return Examples(list(map(Text.from_string, descriptions)), np.asarray(labels), genre_embeddings)


def create_films(count=60, seed=0, **fields):
    descriptions, labels = generate_plots(count, seed)
    films = Film.objects.bulk_create(
        Film(title=f"Film {seed}.{number}", description=text, **fields) for number, text in enumerate(descriptions)
    )
    for genre, has_genre in zip(GENRES, labels.T, strict=True):
        Genre.objects.get(name=genre).films.add(*np.array(films)[has_genre])
    return films


def run_recompute(*engine_names):
    """Recompute `engine_names`, by default the classifier, and return the text written to stderr."""
    with redirect_stderr(StringIO()) as stderr, open_progress_bars() as progress:
        assert recompute_engines(engine_names or ["classifier"], progress) == []
    return stderr.getvalue()
