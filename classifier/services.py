"""Classification with the published model, shared by the page and the API."""

from dataclasses import dataclass, field
from typing import NamedTuple

from classifier.algorithms.attribution import TermsByWord, is_classifiable, map_words_to_terms, select_top_terms
from classifier.algorithms.registry import METHODS
from classifier.dataset import check_training_data
from classifier.serving import model_store
from recsite.catalog.queries import FilmSummary, get_film_summaries

MAX_TEXT_LENGTH = 100_000
NEAREST_FILM_COUNT = 6
# Includes extra candidates, because some may have been deleted or withdrawn since the model was built.
NEAREST_CANDIDATE_COUNT = NEAREST_FILM_COUNT + 3
UNCLASSIFIABLE_NOTICE = "Cannot tell: the text has too few words that are known from the catalogue's descriptions."
NO_MODEL_NOTICE = "The genre model has not been built yet."


class ScoredGenre(NamedTuple):
    name: str
    probability: float
    assigned: bool
    top_terms: list[str]  # in descending order of contribution


@dataclass(frozen=True)
class Classification:
    genres: list[ScoredGenre] = field(default_factory=list)  # in descending order of probability
    notice: str = ""  # why `genres` is empty
    terms_by_word: TermsByWord = field(default_factory=dict)
    nearest_film_ids: list[int] = field(default_factory=list)  # empty without `include_nearest`

    def get_nearest_films(self, member_id: int | None) -> list[FilmSummary]:
        return get_film_summaries(self.nearest_film_ids, member_id)[:NEAREST_FILM_COUNT]


class HoldoutMetrics(NamedTuple):
    """A method's results on the test split of the last recompute."""

    film_count: int
    top1_accuracy: float
    zero_recall_genres: list[str]
    excluded_genres_notice: str


def classify_text(text: str, method_name: str, *, include_nearest: bool = False) -> Classification:
    if not (classifier := model_store.get_model()):
        return Classification(notice=explain_missing_model())
    method, model = METHODS[method_name], classifier.models[method_name]
    preprocessed = classifier.preprocess_text(text, with_embedding=include_nearest or method.uses_embedding)
    terms_by_word, attribution = map_words_to_terms(text, method.tokenize), model.attribute_terms(preprocessed)
    if not is_classifiable(terms_by_word, attribution):
        return Classification(notice=UNCLASSIFIABLE_NOTICE)
    predictions = model.predict_genres([preprocessed])
    probabilities, assigned = predictions.probabilities[0].tolist(), predictions.assigned[0].tolist()
    top_terms = select_top_terms(terms_by_word, attribution)
    genres = list(map(ScoredGenre, classifier.report["genres"], probabilities, assigned, top_terms, strict=True))
    nearest_ids = classifier.find_nearest_film_ids(preprocessed, NEAREST_CANDIDATE_COUNT) if include_nearest else []
    return Classification([genres[column] for column in predictions.ranked_columns[0]], "", terms_by_word, nearest_ids)


def get_holdout_metrics(method_name: str) -> HoldoutMetrics | None:
    """Return None if no model is published."""
    if not (classifier := model_store.get_model()):
        return None
    report = classifier.report
    test = report["results"][method_name]["test"]
    zero_recall = [genre for genre, recall in zip(report["genres"], test["recall"], strict=True) if recall == 0]
    return HoldoutMetrics(test["film_count"], test["top1_accuracy"], zero_recall, report["excluded_genres_notice"])


def explain_missing_model() -> str:
    return check_training_data() or NO_MODEL_NOTICE
