"""A worked example of three films, with a = ln 3 = 1.0986 and b = ln 1.5 = 0.4055:

film           shark    boat     storm    island   norm
Shark          2/3 a    1/3 b                      0.7448
Storm                   1/2 b    1/2 b             0.2867
Island                           1/4 b    3/4 a    0.8302
"shark boat"   1/2 a    1/2 b                      0.5855
"""

import numpy as np
import pytest

from search.algorithms.protocol import Corpus, Document
from search.algorithms.tfidf import TfIdfSearcher, build_index

FILMS = [
    Document("Shark", "The sharks and a boat."),
    Document("Storm", "A boat."),
    Document("Island", "Storms on the island of islands."),
]


@pytest.fixture(scope="module")
def searcher():
    return TfIdfSearcher(build_index(Corpus(FILMS)))


def test_scores_match_the_worked_example(searcher):
    hits = searcher.search("shark boat", 10)
    assert hits.rows.tolist() == [0, 1]
    assert hits.scores == pytest.approx([0.9854, 0.2448], abs=1e-4)


def test_a_one_word_match_is_normalized_by_all_terms_of_the_film(searcher):
    assert searcher.search("storm", 10).scores == pytest.approx([0.7071, 0.1221], abs=1e-4)


def test_the_explanation_has_the_tf_idf_and_contribution_of_each_term(searcher):
    shark, island = searcher.explain_scores("shark boat", np.array([0, 2]))
    assert [entry.term for entry in shark] == ["shark", "boat"]
    assert [entry[1:] for entry in shark] == [
        pytest.approx((2 / 3, 1.0986, 0.9226), abs=1e-4),
        pytest.approx((1 / 3, 0.4055, 0.0628), abs=1e-4),
    ]
    assert island == []
