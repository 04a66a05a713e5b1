"""The contract that every registered method must satisfy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.algorithms.protocol import Corpus, Document
from search.algorithms.registry import METHODS
from tests.search.films import FILMS

WORDS = sorted({word for film in FILMS for word in f"{film.title} {film.description}".split()})
QUERIES = st.lists(st.sampled_from(WORDS) | st.text(st.characters(exclude_categories=())), max_size=9).map(" ".join)


@pytest.fixture(scope="module", params=METHODS.values(), ids=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def searcher(method, tmp_path_factory):
    """Saved to disk and memory-mapped read-only, as in a web worker."""
    directory, arrays = tmp_path_factory.mktemp(method.name), method.fit(Corpus(FILMS))
    for name, array in arrays.items():
        np.save(directory / name, array, allow_pickle=False)
    return method.load_searcher({name: np.load(directory / f"{name}.npy", mmap_mode="r") for name in arrays}, None)


def test_a_plot_finds_its_film(searcher):
    [row] = searcher.search("the old widower with a balloon house", 1).rows
    assert FILMS[row].title == "Up"


@pytest.mark.parametrize("query", ["", " ", '"', "xqzzy blorft", "the xqzzy", "\0"])
def test_nonsense_matches_nothing(searcher, query):
    assert len(searcher.search(query, 10).rows) == 0


@given(QUERIES)
def test_any_query_returns_distinct_rows_with_finite_descending_scores(searcher, query):
    rows, scores, *_ = searcher.search(query, 10)
    assert len(set(rows.tolist())) == len(rows) == len(scores) <= 10
    assert np.isfinite(scores).all()
    assert (np.diff(scores) <= 0).all()


@given(QUERIES)
def test_a_shorter_result_list_is_a_prefix_of_a_longer_one(searcher, query):
    assert searcher.search(query, 3).rows.tolist() == searcher.search(query, 30).rows[:3].tolist()


@given(QUERIES)
def test_the_allowed_mask_removes_rows_and_preserves_their_order(searcher, query):
    allowed = np.arange(len(FILMS)) % 2 == 0
    assert searcher.search(query, 40, allowed).rows.tolist() == [
        row for row in searcher.search(query, 40).rows if allowed[row]
    ]


@pytest.mark.parametrize("titles", [["?"], ["The"], ["Solo"], ["Solo", "Solo"]])
def test_minimal_catalogs_can_be_indexed_and_searched(method, titles):
    searcher = method.load_searcher(method.fit(Corpus([Document(title) for title in titles])), None)
    assert np.isfinite(searcher.search("the solo flight 1990", 5).scores).all()


def test_no_two_methods_share_an_array_name():
    names = [name for method in METHODS.values() for name in method.fit(Corpus(FILMS))]
    assert len(names) == len(set(names))
