from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from recsite.text.encoder import SentenceEncoder
from search.algorithms.hybrid import bm25
from search.algorithms.hybrid.autocomplete import complete_title
from search.algorithms.hybrid.scorer import HybridSearcher, build_index
from search.algorithms.hybrid.semantic import build_semantic_index
from search.algorithms.hybrid.spelling import FuzzyIndex
from search.algorithms.protocol import Corpus, Document
from tests.search.films import FILMS
from tests.support.text_model import write_model


@pytest.fixture(scope="module")
def lexical_searcher():
    return HybridSearcher(build_index(Corpus(FILMS)))


@pytest.fixture(scope="module")
def semantic_searcher(tmp_path_factory):
    encoder = SentenceEncoder(write_model(tmp_path_factory.mktemp("encoder")))
    embeddings = np.array([encoder.encode(film.description) for film in FILMS if film.description])
    return HybridSearcher(build_index(Corpus(FILMS, embeddings, encoder)), encoder)


def search_documents(searcher, query):
    return [FILMS[row] for row in searcher.search(query, 10).rows]


def search_titles(searcher, query):
    return [film.title for film in search_documents(searcher, query)]


@pytest.mark.parametrize("title", ["It", "Up", "Us", "Her", "M", "9", "Nine", "I.T.", "$", "Wonder Woman 1984"])
def test_an_exact_title_ranks_above_more_popular_films(lexical_searcher, semantic_searcher, title):
    assert search_titles(lexical_searcher, title)[0] == search_titles(semantic_searcher, title.lower())[0] == title


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("spider-man", "Spider-Man"),
        ("ocean's", "Ocean's Eleven"),
        ("mission: impossible", "Mission: Impossible"),
        ("AND", "Harold and Maude"),
        ('"jaws', "Jaws"),
        ("harold & maude", "Harold and Maude"),
    ],
)
def test_punctuation_and_operators_are_treated_as_text(lexical_searcher, query, title):
    assert search_titles(lexical_searcher, query)[0] == title


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("walle", "WALL·E"),
        ("amelie", "Amélie"),
        ("spiderman", "Spider-Man"),
        ("oceans", "Ocean's Eleven"),
        ("oceans 11", "Ocean's Eleven"),
        ("rocky 2", "Rocky II"),
        ("7 samurai", "Seven Samurai"),
        ("der weisse hai", "Jaws"),
        ("fabuleux destin", "Amélie"),
        ("七人の侍", "Seven Samurai"),
        ("侍", "Seven Samurai"),
        ("брат", "Брат"),
        ("shawsh", "The Shawshank Redemption"),
    ],
)
def test_a_title_is_found_by_its_spelling_variants(lexical_searcher, query, title):
    assert search_titles(lexical_searcher, query)[0] == title


def test_concatenated_words_match_every_title_that_contains_them(lexical_searcher):
    assert search_titles(lexical_searcher, "spiderman") == ["Spider-Man", "The Amazing Spider-Man"]


@pytest.mark.parametrize(
    ("query", "title", "correction"),
    [
        ("shawshenk redemtion", "The Shawshank Redemption", "The Shawshank Redemption"),
        ("jwas", "Jaws", "Jaws"),
        ("widower with baloons", "Up", "widower with balloons"),
        ("sodrebergh", "Ocean's Eleven", "soderbergh"),
    ],
)
def test_a_misspelled_query_finds_the_film_and_offers_a_correction(lexical_searcher, query, title, correction):
    assert search_titles(lexical_searcher, query)[0] == title
    assert lexical_searcher.search(query, 1).correction == correction


@pytest.mark.parametrize("query", ["walle", "rocky", "a boxer", "shawsh", "xqzzy"])
def test_no_correction_is_offered_for_a_valid_or_unmatched_query(lexical_searcher, query):
    assert lexical_searcher.search(query, 10).correction == ""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("stallone", {"Rocky", "Rocky II"}),
        ("tunnel", {"The Shawshank Redemption"}),
        ("science fiction", {"Her", "District 9", "WALL·E"}),
        ("1954", {"Dial M for Murder", "Seven Samurai"}),
    ],
)
def test_people_keywords_genres_and_years_are_searched(lexical_searcher, query, expected):
    assert set(search_titles(lexical_searcher, query)) == expected


@pytest.mark.parametrize(
    ("query", "year"), [("heat", 1995), ("heat 1972", 1972), ("Heat (1973)", 1972), ("70's horror", 1975)]
)
def test_a_year_breaks_ties_and_otherwise_popularity_does(lexical_searcher, query, year):
    assert search_documents(lexical_searcher, query)[0].year == year


def test_query_stop_words_match_no_films(lexical_searcher):
    assert search_titles(lexical_searcher, "please help, I am looking for a film with a clown") == ["It"]


def test_semantic_search_finds_a_film_with_no_word_in_common(lexical_searcher, semantic_searcher):
    assert (search_titles(lexical_searcher, "android"), search_titles(semantic_searcher, "android")) == ([], ["WALL·E"])


def test_semantic_search_finds_nothing_for_nonsense(semantic_searcher):
    assert search_titles(semantic_searcher, "xqzzy blorft") == []


def test_a_film_without_a_description_is_still_found_by_title(semantic_searcher):
    assert search_titles(semantic_searcher, "untold") == ["Untold"]


def test_hubness_is_highest_for_a_central_embedding_and_negative_for_an_outlier():
    embeddings = np.random.default_rng(1).standard_normal((300, 20), dtype=np.float32) + 0.5
    embeddings[0], embeddings[1] = 1, -1
    films = [Document("Film", "Text")] * 300
    hubness = build_semantic_index(films, embeddings, np.zeros_like(embeddings))["hubness"]
    assert hubness.argmax() == 0
    assert hubness[1] < 0


def test_semantic_search_respects_the_allowed_mask(semantic_searcher):
    allowed = np.array([film.title != "WALL·E" for film in FILMS])
    assert len(semantic_searcher.search("android", 10, allowed).rows) == 0


def test_a_term_score_matches_the_bm25f_formula():
    searcher = HybridSearcher(build_index(Corpus([Document("Shark", "shark shark boat"), Document("Boat", "storm")])))
    title, _, description, *_ = bm25.FIELDS
    tf = title.weight + 2 * description.weight / (1 - description.b + description.b * 3 / 2)
    expected = log(1 + 1.5 / 1.5) * tf / (tf + bm25.K1)
    assert searcher.bm25_index.score_terms(searcher.vocabulary.get_term_ids(["shark"])) == pytest.approx([expected, 0])


def test_a_bigram_match_ranks_above_separate_unigram_matches():
    films = [Document("One", people=["Ann Lee", "Bob Ray"]), Document("Two", people=["Ann Ray", "Bob Lee"])]
    assert HybridSearcher(build_index(Corpus(films))).search("ann ray", 2).rows.tolist() == [1, 0]


def test_the_adjacent_word_selects_between_two_corrections():
    searcher = HybridSearcher(
        build_index(Corpus([Document("One", "Harry Potter"), Document("Two", "Peter and Peter")]))
    )
    assert [searcher.search(query, 1).correction for query in ("poter", "harry poter")] == ["peter", "harry potter"]


@pytest.mark.parametrize(("query", "title"), [("et", "E.T. the Extra-Terrestrial"), ("2001", "2001: A Space Odyssey")])
def test_the_short_name_of_a_long_title_finds_it(query, title):
    films = [Document(title, year=1968, renown=6), Document("Jules et Jim", year=2001), *FILMS]
    assert HybridSearcher(build_index(Corpus(films))).search(query, 1).rows.tolist() == [0]


@given(st.lists(st.text("abcя", min_size=7, max_size=12), max_size=60), st.text("abcя", min_size=9, max_size=10))
def test_the_length_and_signature_filters_drop_no_match(strings, text):
    strings = [*strings, text[1:], text[2:], "aя" + text[2:], text[1] + text[0] + text[2:] + "b"]
    distances = {index: OSA.distance(text, string) for index, string in enumerate(strings)}
    expected = {index: distance for index, distance in distances.items() if distance <= 2}
    assert FuzzyIndex("test", FuzzyIndex.pack_arrays("test", strings)).find_matches(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("roc", ["Rocky", "Rocky II"]),
        ("spiderm", ["Spider-Man", "The Amazing Spider-Man"]),
        ("up", ["Up", "Up in the Air"]),
        ("weiss", ["Der weiße Hai"]),
        ("amelei", ["Amélie"]),
        ("", []),
    ],
)
def test_titles_are_completed_from_a_prefix(lexical_searcher, text, expected):
    assert (
        list(complete_title(text, lexical_searcher.title_index, lexical_searcher.popularity_prior, 8).values())
        == expected
    )
