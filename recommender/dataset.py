"""Load the recommender's training data from the database into arrays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.algorithms.data import Features, Ratings, TrainingData
from recommender.algorithms.protocol import NO_FILM
from recommender.facts import load_facts
from recsite.arrays.tfidf import build_tfidf_matrix
from recsite.arrays.topk import find_indices
from recsite.arrays.types import Floats, Ints
from recsite.catalog.genres import GENRES
from recsite.catalog.models import Film
from recsite.catalog.queries import get_genres_by_film, get_keywords_by_film, get_people_by_film
from recsite.core.progress import Progress
from recsite.engines.registry import InsufficientDataError
from recsite.ratings.models import Rater
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import get_ratings_by_rater
from recsite.text.embeddings import embed_texts
from recsite.text.stemming import extract_content_stems

RATERS_PER_QUERY = 500


@dataclass(frozen=True)
class RecommenderDataset:
    """The training data, with the database ids of its films and raters."""

    data: TrainingData
    film_ids: Ints  # (films,) ascending
    titles: list[str]
    public_raters: Ints  # (3, raters): id, revision and data set id, which is 0 for a member


def load_dataset(progress: Progress, words_only: bool = False) -> RecommenderDataset:
    films = list(Film.objects.listed().order_by("id").values_list("id", "title", "year", "description"))
    if not films:
        raise InsufficientDataError("There are no films yet. Add some with `recsite import_data`.")
    ids, titles, years, descriptions = map(list, zip(*films, strict=True))
    film_ids = np.array(ids, np.int64)
    text_embeddings = _embed_descriptions(descriptions, progress, words_only)
    features = _load_features(ids, years, descriptions, text_embeddings, progress)
    # Revisions are read before ratings, so that a concurrent change leaves the stored revision out of date.
    raters = Rater.objects.public().order_by("id").values_list("id", "revision", "dataset_id")
    public_raters = np.array([[value or 0 for value in row] for row in raters], np.int64).reshape(-1, 3).T
    ratings = load_ratings(film_ids, public_raters[0].tolist(), progress.start_step("Reading ratings", len(raters)))
    return RecommenderDataset(TrainingData(ratings, features, load_facts(film_ids)), film_ids, titles, public_raters)


def load_ratings(
    film_ids: Ints, rater_ids: list[int], advance_progress: Callable[[int], None] = lambda count: None
) -> Ratings:
    """Load the ratings of `film_ids` by `rater_ids`. Both must be ascending."""
    # A lookup table is much faster than a binary search. Ids of films added during the read clip to its last entry.
    row_by_film_id = find_indices(film_ids, np.arange(film_ids[-1] + 2)).astype(np.int32)
    batches = []
    for start in range(0, max(len(rater_ids), 1), RATERS_PER_QUERY):
        batch_ids = rater_ids[start : start + RATERS_PER_QUERY]
        batches.append(_unpack_ratings(get_ratings_by_rater(batch_ids), row_by_film_id))
        advance_progress(len(batch_ids))
    active_rater_ids, rating_counts, film_rows, stars, timestamps = map(np.concatenate, zip(*batches, strict=True))
    indptr = np.concatenate([[0], np.cumsum(rating_counts)]).astype(np.int32)
    matrix = csr_array((stars, film_rows, indptr), shape=(len(active_rater_ids), len(film_ids)))
    return Ratings(matrix, timestamps, active_rater_ids)


def _unpack_ratings(
    ratings_by_rater: dict[int, PackedRatings], row_by_film_id: Ints
) -> tuple[Ints, Ints, Ints, Floats, Ints]:
    """Return ids and rating counts, shape (raters,), then film rows, stars and timestamps, shape (ratings,).

    Ratings of unlisted films are dropped, and so are the raters who have no others.
    """
    histories = ratings_by_rater.values()
    ratings = PackedRatings(b"".join(history.buffer for history in histories))
    rater_id_by_rating = np.repeat(np.fromiter(ratings_by_rater, np.int64), [len(history) for history in histories])
    rows = row_by_film_id.take(ratings.film_ids, mode="clip")
    is_listed = rows != NO_FILM
    rater_ids, rating_counts = np.unique(rater_id_by_rating[is_listed], return_counts=True)
    timestamps = ratings.timestamps[is_listed].astype(np.uint32)
    return rater_ids, rating_counts, rows[is_listed], ratings.stars[is_listed], timestamps


def _load_features(
    film_ids: list[int],
    years: list[int | None],
    descriptions: list[str],
    text_embeddings: Floats | None,
    progress: Progress,
) -> Features:
    progress.start_step("Reading the catalogue")
    genres, keywords, people = get_genres_by_film(), get_keywords_by_film(), get_people_by_film()
    texts = (
        " ".join([text, *dict.fromkeys(keywords[film_id])])  # Staff can enter a keyword twice.
        for film_id, text in zip(film_ids, descriptions, strict=True)
    )
    return Features(
        genres=np.array([[name in genres[film_id] for name in GENRES] for film_id in film_ids]),
        years=np.array(years, np.float32),
        text_tfidf=build_tfidf_matrix(map(extract_content_stems, texts)),
        people_tfidf=build_tfidf_matrix(people[film_id] for film_id in film_ids),
        sentence_embeddings=text_embeddings,
    )


def _embed_descriptions(descriptions: list[str], progress: Progress, words_only: bool) -> Floats | None:
    """Return shape (films, dimensions), with zeros for an empty description, or None if nothing is embedded."""
    described_rows = [row for row, description in enumerate(descriptions) if description]
    if not described_rows:
        return None
    vectors = embed_texts([descriptions[row] for row in described_rows], progress.start_step, words_only).vectors
    if vectors is None:
        return None
    embeddings = np.zeros((len(descriptions), vectors.shape[1]), np.float32)
    embeddings[described_rows] = vectors
    return embeddings
