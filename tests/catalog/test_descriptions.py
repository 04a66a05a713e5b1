import pytest

from recsite.catalog.descriptions import MAX_OPENING_LENGTH, split_description
from search.queries import get_description_prefixes
from tests.support.factories import make_film

OPENING = "Dr. Ines J. Varga keeps a lighthouse."
PLOT = f"{OPENING} A stranger rows ashore and asks to stay the winter.\n\nHe turns out to be her lost brother."


def test_a_synopsis_is_not_split():
    assert split_description(PLOT, "plot") == (PLOT, "")


def test_the_opening_of_a_wikipedia_plot_is_whole_sentences_from_its_first_third():
    assert split_description(PLOT, "wiki") == (OPENING, PLOT)


def test_a_plot_of_one_sentence_has_nothing_to_hide():
    assert split_description(OPENING, "wiki") == (OPENING, "")


@pytest.mark.parametrize("text", ["It rains. " * 500, "rain " * 500])
def test_a_long_plot_from_any_source_has_a_short_opening(text):
    opening, full_plot = split_description(text, "plot")
    assert MAX_OPENING_LENGTH - 10 <= len(opening) <= MAX_OPENING_LENGTH
    assert full_plot == text


@pytest.fixture
def film(db):
    return make_film(
        description=PLOT, description_kind="wiki", description_source="Wikipedia", wikipedia_title="Why? (1995 film)"
    )


def test_the_film_page_folds_the_ending_away_and_credits_the_article(client, film):
    before, _, after = client.get(film.get_absolute_url()).text.partition("The whole plot, with spoilers")
    assert OPENING in before
    assert "lost brother" not in before
    assert "<p>He turns out to be her lost brother.</p>" in after
    assert 'article <a href="https://en.wikipedia.org/wiki/Why%3F_(1995_film)"' in after
    assert "https://creativecommons.org/licenses/by-sa/4.0/" in after


def test_a_search_snippet_is_taken_from_the_opening(film):
    assert get_description_prefixes([film.pk]) == [(film.pk, OPENING)]
