import numpy as np
import pytest

from classifier.algorithms.attribution import is_classifiable, map_words_to_terms, select_top_terms
from classifier.algorithms.protocol import TermAttribution
from recsite.text.stemming import extract_stems


def is_text_classifiable(text, known_words, vocabulary_size=30_000):
    attribution = TermAttribution(extract_stems(known_words), None, vocabulary_size)
    return is_classifiable(map_words_to_terms(text, extract_stems), attribution)


def test_placeholder_text_is_unclassifiable_although_some_words_are_in_the_vocabulary():
    assert not is_text_classifiable("Lorem ipsum dolor sit amet, consectetur adipiscing elit", "dolor sit elit")


def test_a_sentence_with_several_unknown_names_is_classifiable():
    assert is_text_classifiable("Zorvath and Quill are sent to Brindlemoor to fight a dragon", "sent fight dragon")


def test_a_smaller_vocabulary_tolerates_more_unknown_words():
    text = "A weary knight pursues the elusive dragon"
    assert is_text_classifiable(text, "knight dragon", vocabulary_size=400)
    assert not is_text_classifiable(text, "knight dragon")


@pytest.mark.parametrize("word", ["Amélie’s", "Ame\u0301lie's", "AME\u00adLIES"])
def test_a_word_is_not_split_at_an_apostrophe_a_combining_accent_or_a_soft_hyphen(word):
    assert map_words_to_terms(f"“{word}”—", extract_stems) == {word: extract_stems("Amelie's")}


def test_top_terms_exclude_stop_words_and_small_or_negative_contributions():
    attribution = TermAttribution(["the", "ghost", "attic", "man"], np.array([[9, 9], [2, -1], [3, -1], [0.01, -1]]), 4)
    terms_by_word = map_words_to_terms("The ghost, attic, man", extract_stems)
    assert select_top_terms(terms_by_word, attribution) == [["attic", "ghost"], []]
