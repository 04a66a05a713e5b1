import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from recsite.text.highlighting import build_snippet, highlight_terms
from recsite.text.normalization import normalize_text, split_words
from recsite.text.stemming import extract_classic_terms, extract_content_stems, extract_stems
from recsite.text.stop_words import STOP_WORDS

any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from("<>&'\" ae"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Amélie", "amelie"),
        ("Ame\u0301lie", "amelie"),
        ("WALL·E", "wall e"),
        ("Ocean’s Eleven", "oceans eleven"),
        ("Der weiße Hai", "der weisse hai"),
        ("Æon Flux", "aeon flux"),
        ("İstanbul", "istanbul"),
        ("Alien³", "alien 3"),
        ("ＡＫＩＲＡ", "akira"),
        ("БРАТ", "брат"),
        ("七人の侍", "七 人 の 侍"),
        ("기생충", "기생충"),
        ("शोले", "शोले"),
        ("a\0b\ud800c_d", "a b c d"),
    ],
)
def test_normalization_removes_case_accents_and_punctuation(text, expected):
    assert normalize_text(text) == expected


@given(any_text)
def test_normalized_words_hold_nothing_that_means_something_to_a_page_or_a_pattern(text):
    assert not set("".join(split_words(text))) & set("<>&\"'%_\\\0")


def test_the_classic_terms_are_stems_without_stop_words():
    assert extract_classic_terms("The robots were running up the hills!") == ["robot", "run", "hill"]


def test_the_stop_words_are_those_of_scikit_learn():
    assert STOP_WORDS == ENGLISH_STOP_WORDS


def test_stems_keep_stop_words_unless_asked():
    assert (extract_stems("Up the Hills"), extract_content_stems("Up the Hills")) == (["up", "the", "hill"], ["hill"])


def test_every_form_of_a_word_is_marked_and_no_other_word():
    marked = highlight_terms("Running runners run, overrun by 'Cafés'", extract_stems("runs cafe"))
    assert marked == "<mark>Running</mark> runners <mark>run</mark>, overrun by &#x27;<mark>Cafés</mark>&#x27;"


def test_characters_are_marked_in_a_script_without_spaces():
    assert highlight_terms("七人の侍", extract_stems("侍")) == "七人の<mark>侍</mark>"


def test_markup_in_the_text_is_escaped_even_where_it_matches():
    assert highlight_terms("<mark>&amp;", ["mark", "amp"]) == "&lt;<mark>mark</mark>&gt;&amp;<mark>amp</mark>;"


@given(any_text, any_text)
def test_marking_changes_nothing_but_the_marks(text, query):
    unmarked = re.sub("</?mark>", "", highlight_terms(text, extract_stems(f"{query} {text[:9]}")))
    assert "<" not in unmarked
    assert unescape(unmarked) == text


def test_a_snippet_is_the_passage_with_the_most_matches_cut_between_words():
    text = "A shark. " + "calm " * 80 + "the shark attacks " + "still " * 80
    assert re.fullmatch(
        "…(calm )+the <mark>shark</mark> <mark>attacks</mark>( still)+…", build_snippet(text, ["shark", "attack"])
    )


def test_a_snippet_without_matches_is_the_opening():
    assert build_snippet("one two three four five", ["shark"], length=15) == "one two three…"
