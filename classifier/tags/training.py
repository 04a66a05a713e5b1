"""Score every listed film for every tag, and store the confident predictions as facets."""

from itertools import batched

import numpy as np

from classifier.algorithms.tagger import Evidence, Tagger
from classifier.dataset import Dataset
from classifier.tags.dataset import TagDataset, load_tag_dataset
from classifier.tags.index import MIN_GIVEN_RELEVANCE, RELEVANCE_LEVELS, compute_tag_weights
from recsite.arrays.types import Arrays, Floats, Ints
from recsite.catalog.models import Facet, Film
from recsite.catalog.tags import TAG_COLUMNS, TAGS, load_tag_synonyms
from recsite.core.bulk import WriteThrottle, insert_rows
from recsite.core.progress import Progress
from recsite.text.embeddings import embed_texts

MIN_SHOWN_PROBABILITY = 0.5
MAX_SHOWN_TAGS = 8
# Above MIN_GIVEN_RELEVANCE, a given tag gains from being listed early and from being probable.
RANK_WEIGHT, PROBABILITY_WEIGHT = 0.25, 0.15
RANK_DECAY = 0.8
FILMS_PER_BATCH, FILMS_PER_TRANSACTION = 4096, 500


def build_tag_index(dataset: Dataset, progress: Progress) -> Arrays:
    """Return the arrays of a `TagIndex`, and replace the predicted tags in the database."""
    progress.start_step("Learning tags")
    tag_dataset = load_tag_dataset(dataset)
    probabilities = _predict_probabilities(tag_dataset)
    _replace_predicted_tags(_select_shown_tags(tag_dataset, probabilities))
    relevances = np.empty(probabilities.shape[::-1], np.uint8)
    for column in range(len(TAGS)):
        relevances[column] = np.rint(RELEVANCE_LEVELS * _compute_relevances(tag_dataset, probabilities, column))
    tag_weights = compute_tag_weights(relevances)
    squared_norms = sum(
        (row * (weight / RELEVANCE_LEVELS)) ** 2 for row, weight in zip(relevances, tag_weights, strict=True)
    )
    return {
        "film_ids": tag_dataset.film_ids,
        "relevances": relevances,
        "tag_weights": tag_weights,
        "norms": np.sqrt(np.asarray(squared_norms)),
        **_embed_synonyms(words_only=not dataset.texts[0].embedding.size),
    }


def _predict_probabilities(dataset: TagDataset) -> Floats:
    """Return shape (films, tags), which is all zero if too few films are labeled."""
    probabilities = np.zeros(dataset.given_ranks.shape, np.float32)
    if not len(training_rows := dataset.select_training_rows()):
        return probabilities
    tagger = Tagger(dataset.build_inputs(training_rows))
    probabilities[training_rows] = tagger.out_of_fold_probabilities
    levels = np.select(
        [~dataset.is_described, dataset.is_labeled], [Evidence.METADATA, Evidence.TAGS], Evidence.DESCRIPTION
    )
    levels[training_rows] = 0
    for evidence in Evidence:
        rows = np.flatnonzero(levels == evidence)
        for start in range(0, len(rows), FILMS_PER_BATCH):
            batch = rows[start : start + FILMS_PER_BATCH]
            probabilities[batch] = tagger.predict_tags(dataset.build_inputs(batch), evidence)
    return probabilities


def _compute_relevances(dataset: TagDataset, probabilities: Floats, column: int) -> Floats:
    """Return one tag's relevances, shape (films,). A keyword counts as a given tag that is listed last."""
    ranks, tag_probabilities = dataset.given_ranks[:, column], probabilities[:, column]
    rank_scores = np.where(ranks > 0, RANK_DECAY ** (ranks - np.float32(1)), 0)
    given = MIN_GIVEN_RELEVANCE + RANK_WEIGHT * rank_scores + PROBABILITY_WEIGHT * np.sqrt(tag_probabilities)
    return np.where((ranks > 0) | dataset.keyword_tags[:, column], given, MIN_GIVEN_RELEVANCE * tag_probabilities)


def _select_shown_tags(dataset: TagDataset, probabilities: Floats) -> dict[int, list[str]]:
    """Return, by film id, the keywords' tags and, for a described film without given tags, the confident ones."""
    is_predictable = dataset.is_described & ~dataset.given_ranks.any(axis=1)
    is_confident = (probabilities >= MIN_SHOWN_PROBABILITY) & is_predictable[:, None]
    is_shown = (is_confident | dataset.keyword_tags) & (dataset.given_ranks == 0)
    tags_by_film = {}
    for row in np.flatnonzero(is_shown.any(axis=1)):
        columns: Ints = is_shown[row].nonzero()[0]
        is_keyword = dataset.keyword_tags[row, columns]
        ranked = columns[np.argsort(-probabilities[row, columns] - is_keyword, kind="stable")]
        shown_count = max(MAX_SHOWN_TAGS, int(is_keyword.sum()))
        tags_by_film[int(dataset.film_ids[row])] = [TAGS[column] for column in ranked[:shown_count]]
    return tags_by_film


def _replace_predicted_tags(tags_by_film: dict[int, list[str]]) -> None:
    """Rewrite only the films whose set of tags has changed, which are few in most recomputes."""
    facets, stored_tags = Facet.objects.filter(kind=Facet.Kind.PREDICTED_TAG), dict[int, set[str]]()
    for film_id, tag in facets.values_list("film", "name").iterator():
        stored_tags.setdefault(film_id, set()).add(tag)
    changed_ids = [
        pk for pk in sorted({*stored_tags, *tags_by_film}) if stored_tags.get(pk) != set(tags_by_film.get(pk, ()))
    ]
    throttle = WriteThrottle()
    for batch in batched(changed_ids, FILMS_PER_TRANSACTION):
        with throttle.open_transaction():
            # The lock keeps a film from being deleted before its rows are inserted.
            film_ids = list(Film.objects.filter(pk__in=batch).select_for_update().values_list("id", flat=True))
            # With `kind` in the condition, SQLite would scan the index of all predicted tags.
            other_kinds = set(Facet.Kind) - {Facet.Kind.PREDICTED_TAG}
            Facet.objects.filter(film__in=film_ids).exclude(kind__in=other_kinds).delete()
            rows = [(pk, Facet.Kind.PREDICTED_TAG.value, tag) for pk in film_ids for tag in tags_by_film.get(pk, ())]
            insert_rows(Facet, ("film_id", "kind", "name"), [value for row in rows for value in row])


def _embed_synonyms(words_only: bool) -> Arrays:
    pairs = [(phrase, TAG_COLUMNS[tag]) for tag, phrases in load_tag_synonyms().items() for phrase in phrases]
    vectors = embed_texts([phrase for phrase, _ in pairs], words_only=words_only).vectors
    return {
        "phrase_embeddings": np.zeros((0, 0), np.float32) if vectors is None else vectors,
        "phrase_columns": np.array([column for _, column in pairs]),
    }
