"""Load every listed film as the tagger's input."""

from dataclasses import dataclass

import numpy as np

from classifier.algorithms.tagger import TagInputs
from classifier.dataset import Dataset
from recsite.arrays.topk import MISSING, find_indices
from recsite.arrays.types import Floats, Ints, Mask
from recsite.catalog.genres import GENRES
from recsite.catalog.models import Facet, Film
from recsite.catalog.queries import get_keywords_by_film
from recsite.catalog.tags import TAG_COLUMNS, TAGS, find_keyword_tag
from recsite.text.stemming import extract_classic_terms

MIN_TAGGED_FILMS = 40
MAX_TRAINING_FILMS = 10_000
# Keywords name only some of a film's tags. With fewer than this, the others' absence says too little.
MIN_KEYWORD_TAGS = 4
MAX_TERMS = 200  # a long plot's premise is in its first paragraphs
ERA_BOUNDARIES = range(1940, 2030, 10)


@dataclass(frozen=True)
class TagDataset:
    film_ids: Ints  # (films,) ascending
    given_ranks: Ints  # (films, tags): 1 for the most characteristic tag, and 0 where the tag is not given
    keyword_tags: Mask  # (films, tags)
    metadata: Floats  # (films, features)
    documents: list[list[str]]
    text_rows: Ints  # (films,) indices into `dataset.texts`, or MISSING without a description
    dataset: Dataset

    @property
    def is_labeled(self) -> Mask:
        is_labeled: Mask = self.given_ranks.any(axis=1) | (self.keyword_tags.sum(axis=1) >= MIN_KEYWORD_TAGS)
        return is_labeled

    @property
    def is_described(self) -> Mask:
        is_described: Mask = self.text_rows != MISSING
        return is_described

    def select_training_rows(self) -> Ints:
        """Return evenly spaced rows of the labeled, described films, or none if they are too few."""
        rows = np.flatnonzero(self.is_labeled & self.is_described)
        return rows[:: len(rows) // MAX_TRAINING_FILMS + 1] if len(rows) >= MIN_TAGGED_FILMS else rows[:0]

    def build_inputs(self, rows: Ints) -> TagInputs:
        texts, text_rows = self.dataset.texts, self.text_rows[rows]
        embeddings = np.zeros((len(rows), len(texts[0].embedding)), np.float32)
        for index in np.flatnonzero(text_rows != MISSING):
            embeddings[index] = texts[text_rows[index]].embedding
        labels = (self.given_ranks[rows] > 0) | self.keyword_tags[rows]
        return TagInputs(self.metadata[rows], [self.documents[row] for row in rows.tolist()], embeddings, labels)


def load_tag_dataset(dataset: Dataset) -> TagDataset:
    """`dataset` supplies the descriptions' terms and embeddings."""
    years_by_film = dict(Film.objects.listed().order_by("id").values_list("id", "year"))
    film_ids = np.fromiter(years_by_film, np.int64)
    rows_by_film = {film_id: row for row, film_id in enumerate(years_by_film)}
    text_rows = find_indices(np.array([film.id for film in dataset.films]), film_ids)
    documents: list[list[str]] = [
        [] if row == MISSING else dataset.texts[row].terms[:MAX_TERMS] for row in text_rows.tolist()
    ]
    keyword_tags = np.zeros((len(film_ids), len(TAGS)), bool)
    for film_id, keywords in get_keywords_by_film().items():
        if (row := rows_by_film.get(film_id)) is not None:
            for keyword in keywords:
                # A synonym is a label, so it must not also be a feature.
                if tag := find_keyword_tag(keyword):
                    keyword_tags[row, TAG_COLUMNS[tag]] = True
                elif documents[row]:
                    documents[row] += extract_classic_terms(keyword)
    metadata = np.hstack([_load_genres(rows_by_film), _encode_eras(list(years_by_film.values()))], dtype=np.float32)
    return TagDataset(film_ids, _load_given_ranks(rows_by_film), keyword_tags, metadata, documents, text_rows, dataset)


def _load_given_ranks(rows_by_film: dict[int, int]) -> Ints:
    ranks, counts = np.zeros((len(rows_by_film), len(TAGS)), np.uint8), [0] * len(rows_by_film)
    facets = Facet.objects.filter(kind=Facet.Kind.TAG, name__in=TAGS).order_by("id")
    for film_id, tag in facets.values_list("film", "name"):
        if (row := rows_by_film.get(film_id)) is not None:
            ranks[row, TAG_COLUMNS[tag]] = counts[row] = counts[row] + 1
    return ranks


def _load_genres(rows_by_film: dict[int, int]) -> Mask:
    genres = np.zeros((len(rows_by_film), len(GENRES)), bool)
    for film_id, genre in Film.genres.through.objects.filter(genre__name__in=GENRES).values_list("film", "genre__name"):
        if (row := rows_by_film.get(film_id)) is not None:
            genres[row, GENRES.index(genre)] = True
    return genres


def _encode_eras(years: list[int | None]) -> Mask:
    """Return one-hot rows. A film without a year is in the last era, as most films are recent."""
    eras = np.digitize([year or ERA_BOUNDARIES[-1] for year in years], ERA_BOUNDARIES)
    return np.eye(len(ERA_BOUNDARIES) + 1, dtype=bool)[eras]
