"""Search of what films are about. Titles and names do not count: "dogs" must not find Reservoir Dogs."""

import re
from collections.abc import Sequence

import numpy as np

from recsite.arrays.topk import MISSING, find_indices, select_top_k
from recsite.arrays.types import Floats, Ints, Mask
from recsite.catalog.models import Film, Keyword
from recsite.text.stemming import stem_word
from search.algorithms.hybrid.english import FUNCTION_WORDS, tokenize_text
from search.algorithms.hybrid.query import parse_query
from search.algorithms.hybrid.vocabulary import UNKNOWN_TERM
from search.serving import SearchModel, model_store

LEXICAL_CANDIDATE_COUNT, SEMANTIC_CANDIDATE_COUNT = 200, 100
MAX_TERMS = 12
RARE_WORD_FREQUENCY, COMMON_WORD_FREQUENCY = 40, 10_000  # per million words
COVERAGE_EXPONENT = 2.5  # half of the terms' weight gives 0.18
# A cosine counts from nothing at the first value to fully at the second.
COSINE_RANGE = (0.2, 0.55)
# With an encoder, a match of words alone scores little: it may be a homonym, as "box" is for "boxing".
LEXICAL_WEIGHT, SEMANTIC_WEIGHT, AGREEMENT_WEIGHT = 0.17, 0.55, 0.6
# Scores are relative to the film at this rank, since some subjects embed nearer to plots than others.
FULL_SCORE_RANK, MIN_FULL_SCORE, CONTRAST_EXPONENT = 3, 0.45, 1.5
# A term that first occurs after this many characters of a long plot is less probably its subject.
PREMISE_LENGTH = 600


def is_known_word(word: str) -> bool:
    """Return whether the catalog or the sentence encoder has `word`, or a word with its stem."""
    if not (model := model_store.get_model()):
        return False
    searcher = model.hybrid_searcher
    is_indexed = searcher.vocabulary.get_term_ids([word]) != [UNKNOWN_TERM]
    return is_indexed or bool(searcher.encoder and searcher.encoder.has_token(word))


def correct_word(word: str) -> str:
    """Return search's spelling correction of `word`, or `word` itself."""
    if not (model := model_store.get_model()):
        return word
    searcher = model.hybrid_searcher
    query = parse_query(word, searcher.vocabulary, searcher.bm25_index, searcher.title_index, searcher.encoder)
    return " ".join(query.corrected_words)


def get_plot_frequency(word: str) -> float:
    """Return the occurrences of `word` per million words of the described films' titles and descriptions."""
    model = model_store.get_model()
    return 1e6 * model.tfidf_searcher.compute_mean_tf(stem_word(word), model.is_described) if model else 0


def score_plots(text: str, film_ids: Ints, allowed: Mask) -> Floats:
    """Return how far each of the ascending `film_ids` is about `text`, in [0, 1]. Only `allowed` ones are retrieved."""
    scores = np.zeros(len(film_ids), np.float32)
    if model := model_store.get_model():
        allowed_rows = find_indices(model.film_ids, film_ids[allowed])
        model_allowed = np.zeros(len(model.film_ids), bool)
        model_allowed[allowed_rows[allowed_rows != MISSING]] = True
        rows, row_scores = _score_candidates(model, text, model_allowed)
        scores[find_indices(film_ids, model.film_ids[rows])] = _rescale_scores(row_scores)
    return scores


def _rescale_scores(scores: Floats) -> Floats:
    full_score = max(float(np.sort(scores)[-FULL_SCORE_RANK:].min(initial=1)), MIN_FULL_SCORE)
    rescaled: Floats = np.minimum(scores / full_score, 1) ** CONTRAST_EXPONENT
    return rescaled


def _score_candidates(model: SearchModel, text: str, allowed: Mask) -> tuple[Ints, Floats]:
    searcher = model.hybrid_searcher
    words = list(dict.fromkeys(word for word in tokenize_text(text) if word not in FUNCTION_WORDS))[:MAX_TERMS]
    lexical = searcher.bm25_index.score_terms(searcher.vocabulary.get_term_ids(words)) * allowed
    rows = select_top_k(lexical * (1 + searcher.popularity_prior), LEXICAL_CANDIDATE_COUNT)
    coverage = np.zeros(len(allowed), np.float32)
    coverage[rows] = _compute_coverage(words, model.film_ids[rows].tolist()) ** COVERAGE_EXPONENT
    if not searcher.semantic_index:
        return rows, coverage[rows]
    rows, cosines = searcher.semantic_index.expand_candidates(text, rows, SEMANTIC_CANDIDATE_COUNT, allowed)
    rows, cosines = rows[allowed[rows]], cosines[allowed[rows]]
    semantic = np.interp(cosines - searcher.semantic_index.hubness[rows], COSINE_RANGE, (0, 1))
    return rows, np.minimum(
        SEMANTIC_WEIGHT * semantic + coverage[rows] * (LEXICAL_WEIGHT + AGREEMENT_WEIGHT * semantic), 1
    )


def _compute_coverage(words: Sequence[str], film_ids: list[int]) -> Floats:
    """Return the fraction of the words' idf that each film's keywords and description contain, shape (films,)."""
    if not film_ids:
        return np.zeros(0)
    texts = dict.fromkeys(film_ids, "") | dict(Film.objects.filter(pk__in=film_ids).values_list("id", "description"))
    for film_id, keyword in Keyword.objects.filter(film__in=film_ids).values_list("film", "name"):
        texts[film_id] = f"{keyword} {texts[film_id]}"
    lowercase_texts = [text.lower() for text in texts.values()]
    idf = np.log1p(COMMON_WORD_FREQUENCY / np.maximum(list(map(get_plot_frequency, words)), RARE_WORD_FREQUENCY))
    presence = np.array([[_score_presence(stem_word(word), text) for word in words] for text in lowercase_texts])
    coverage: Floats = presence @ idf / idf.sum()
    return coverage


def _score_presence(stem: str, text: str) -> float:
    """Stems only the words that could match, since stemming whole plots would take most of a request's time."""
    for match in re.finditer(rf"{re.escape(stem[:-1] or stem)}\w*", text):
        starts_word = not text[match.start() - 1 : match.start()].isalpha()
        if starts_word and stem_word(match[0]) == stem:
            return 1 if match.start() < PREMISE_LENGTH else 0.7
    return 0
