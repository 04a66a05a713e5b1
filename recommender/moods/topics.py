"""Words outside the lexicon: a subject of plots, a tone near some tags, or unknown."""

from collections.abc import Sequence

from classifier.serving import model_store
from recommender.moods.parts import Topic
from search.plots import correct_word, get_plot_frequency, is_known_word

# The encoder puts a string of random letters fairly near some tag, so an unknown word must be nearer.
MIN_TAG_COSINE, MIN_UNKNOWN_WORD_COSINE = 0.55, 0.6
MAX_COSINE_GAP, MAX_NEAREST_TAGS = 0.06, 2
MAX_ABSTRACT_PLOT_FREQUENCY = 30  # per million words


def build_topic(words: Sequence[str]) -> Topic | None:
    """Return None if neither the plots nor the tags can answer `words`."""
    words = [word if is_known_word(word) else correct_word(word) for word in words]
    text, frequencies = " ".join(words), list(map(get_plot_frequency, words))
    is_known = any(map(is_known_word, words))
    nearest_tags = _find_nearest_tags(text, MIN_TAG_COSINE if is_known else MIN_UNKNOWN_WORD_COSINE)
    if not (nearest_tags or is_known):
        return None
    return Topic(text, nearest_tags, is_abstract=bool(nearest_tags) and max(frequencies) <= MAX_ABSTRACT_PLOT_FREQUENCY)


def _find_nearest_tags(text: str, min_cosine: float) -> tuple[str, ...]:
    if not ((classifier := model_store.get_model()) and classifier.encoder):
        return ()
    cosines = classifier.tag_index.find_nearest_tags(classifier.encoder.encode(text), min_cosine)
    return tuple(tag for tag in cosines if cosines[tag] >= max(cosines.values()) - MAX_COSINE_GAP)[:MAX_NEAREST_TAGS]
