"""Short typos, title prefixes, surnames and one-line memories. The films are model-written."""

import numpy as np
import pytest

from recsite.text.encoder import SentenceEncoder
from search.algorithms.hybrid.autocomplete import complete_title
from search.algorithms.hybrid.scorer import HybridSearcher, build_index
from search.algorithms.hybrid.spelling import FuzzyIndex
from search.algorithms.protocol import Corpus, Document
from tests.support.text_model import write_model

FILMS = [
    Document("Paws", "A terrier inherits a fortune.", renown=7),
    Document("Drumb", "A percussionist leaves home.", renown=7),
    Document("Mattoca", "A surveyor maps an island.", renown=6),
    Document("Bhutan", "A teacher is posted to the mountains.", renown=6),
    Document("Marsh", "A warden counts herons.", renown=6),
    Document("Marshfield", "A pupil runs every club.", renown=6),
    Document("Stouthart Lane", "A stout postman meets a hart.", renown=2),
    Document("Stoutheart", "A crofter leads a revolt.", renown=8),
    Document("Carpet Wars", "Two salesmen compete.", renown=2),
    Document("Carpetbaggers", "Two students plan a party.", renown=8),
    Document("The Trials of Fenwick Post", "Fenwick is sent to a camp.", renown=3),
    Document("Rink", "A skater falls.", people=["Fenwick Diaz"], renown=8),
    Document("Liner", "A ship sinks.", people=["Ann Fenwick"], directors=["Ann Fenwick"], renown=7),
    *(Document(f"Sequel {number}", "A diver returns.", people=["Fenwick Diaz"], renown=3) for number in range(12)),
    Document("Edgar Hammerfeet", "An inventor leaves his creation unfinished.", renown=7),
    Document("Smithy", "A smith drops a hammer.", renown=1),
    Document("Ballet", "A dancer rests her feet.", renown=1),
    Document("Reef", "A lionfish crosses the Pacific.", renown=7),
    Document("Menagerie", "A lion eats a fish.", renown=1),
    Document("Custody", "A father takes up knitting.", renown=5),
    Document("Goldeneagle", "An agent visits a dam.", series="Jack Bland", tags=["cosy"], renown=5),
    Document("Salvage", "A crew strips a wreck.", tags=["robot"], renown=5),
]


def build_searcher(films, encoder=None):
    embeddings = np.array([encoder.encode(film.description) for film in films]) if encoder else None
    return HybridSearcher(build_index(Corpus(films, embeddings, encoder)), encoder)


@pytest.fixture(scope="module")
def searcher():
    return build_searcher(FILMS)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return SentenceEncoder(write_model(tmp_path_factory.mktemp("encoder")))


def search_titles(searcher, query):
    return [FILMS[row].title for row in searcher.search(query, 3).rows]


@pytest.mark.parametrize(("query", "title"), [("pawz", "Paws"), ("drmb", "Drumb")])
def test_a_four_letter_typo_finds_the_title(searcher, query, title):
    assert (search_titles(searcher, query)[0], searcher.search(query, 1).correction) == (title, title)


@pytest.mark.parametrize(("query", "title"), [("matocca", "Mattoca"), ("buthan", "Bhutan")])
def test_a_phonetic_spelling_finds_a_title_two_edits_away(searcher, query, title):
    assert search_titles(searcher, query)[0] == title


def test_a_phonetic_match_needs_a_misspelled_text():
    index = FuzzyIndex("test", FuzzyIndex.pack_arrays("test", ["\0", "mattoca", "mattress"]))
    assert (index.find_matches("matocca"), index.find_matches("matocca", is_misspelled=True)) == ({}, {1: 1})


def test_a_title_prefix_is_completed_and_not_corrected(searcher):
    assert search_titles(searcher, "marshf")[0] == "Marshfield"
    assert searcher.search("marshf", 1).correction == ""


def test_a_known_word_matches_the_prefix_of_a_renowned_title(searcher):
    assert "Carpetbaggers" in search_titles(searcher, "carpet")


def test_known_words_match_a_renowned_title_one_edit_away(searcher):
    assert "Stoutheart" in search_titles(searcher, "stout hart")


def test_a_surname_ranks_the_director_above_a_first_name_and_a_character(searcher):
    assert search_titles(searcher, "fenwick")[0] == "Liner"


@pytest.mark.parametrize(("query", "title"), [("man with hammers for feet", "Edgar Hammerfeet"), ("fish", "Reef")])
def test_the_parts_of_a_compound_word_are_searched(searcher, query, title):
    assert title in search_titles(searcher, query)[:2]


def test_an_everyday_word_matches_its_synonym(searcher):
    assert search_titles(searcher, "dad") == ["Custody"]


@pytest.mark.parametrize("query", ["jack bland", "cosy"])
def test_series_and_tags_are_searched(searcher, query):
    assert search_titles(searcher, query) == ["Goldeneagle"]


def test_tags_contribute_to_the_embedding(encoder):
    assert search_titles(build_searcher(FILMS, encoder), "machine")[0] == "Salvage"


def test_a_one_line_memory_ranks_meaning_above_incidental_word_matches(encoder):
    films = [Document("Lonely Walks", "A lonely man walks past a thief."), Document("Unit", "A robot.", renown=5)]
    assert build_searcher(films, encoder).search("lonely machine walks around town", 1).rows.tolist() == [1]


def test_renown_selects_between_two_corrections():
    films = [Document("One", "marble marble"), Document("Two", "marvel", renown=8)]
    assert build_searcher(films).search("marbel", 1).correction == "marvel"


def test_suggestions_rank_by_renown_and_accept_a_short_typo(searcher):
    suggestions = [
        list(complete_title(text, searcher.title_index, searcher.popularity_prior, 8).values())
        for text in ("carp", "pawz")
    ]
    assert suggestions == [["Carpetbaggers", "Carpet Wars"], ["Paws"]]
