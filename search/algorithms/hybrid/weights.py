"""The weights of the score's components, which depend on the length of the query."""

from typing import NamedTuple


class Weights(NamedTuple):
    """Relative to the top film's BM25F score, which is 1."""

    semantic: float
    popularity: float
    lexical_popularity: float  # replaces `popularity` without a sentence encoder
    min_cosine: float  # for a film with no lexical match
    overlap: float  # of the query's terms with a title's
    hubness: float = 1  # relative to `semantic`
    idf_exponent: float = 0  # see `Bm25Index.score_terms`


# A title, a name or a subject.
KEYWORD_WEIGHTS = Weights(semantic=1.9, popularity=0.35, lexical_popularity=0.35, min_cosine=0.3, overlap=2.0)
# One sentence from memory: it shares few words with the description, and is usually about a well-known film.
SENTENCE_WEIGHTS = Weights(
    semantic=4.7, popularity=1.5, lexical_popularity=0.6, min_cosine=0.2, overlap=1.5, hubness=0.45, idf_exponent=1
)
# A plot, which is specific enough to need little prior.
PLOT_WEIGHTS = Weights(semantic=1.9, popularity=0.2, lexical_popularity=0.2, min_cosine=0.2, overlap=2.0)
MAX_KEYWORD_WORDS, MAX_KEYWORD_TERMS, MAX_SENTENCE_TERMS = 4, 2, 8


def select_weights(word_count: int, content_term_count: int) -> Weights:
    if word_count <= MAX_KEYWORD_WORDS or content_term_count <= MAX_KEYWORD_TERMS:
        return KEYWORD_WEIGHTS
    return SENTENCE_WEIGHTS if content_term_count <= MAX_SENTENCE_TERMS else PLOT_WEIGHTS
