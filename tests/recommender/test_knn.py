"""The k-NN methods against textbook values and a reference implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from recommender.algorithms.knn import rating_matrix
from tests.support.synthetic_data import (
    FILM_COUNT,
    KNN_METHODS,
    fit_scorers,
    get_unrated_mask,
    make_profile,
    make_synthetic_data,
    make_training_data,
)

# The critics' table of Segaran, Programming Collective Intelligence (2007), chapter 2. Toby has rater id 7.
LADY, SNAKES, LUCK, SUPERMAN, DUPREE, LISTENER = range(6)
CRITICS = [
    [2.5, 3.5, 3.0, 3.5, 2.5, 3.0],
    [3.0, 3.5, 1.5, 5.0, 3.5, 3.0],
    [2.5, 3.0, 0.0, 3.5, 0.0, 4.0],
    [0.0, 3.5, 3.0, 4.0, 2.5, 4.5],
    [3.0, 4.0, 2.0, 3.0, 2.0, 3.0],
    [3.0, 4.0, 0.0, 5.0, 3.5, 3.0],
    [0.0, 4.5, 0.0, 4.0, 1.0, 0.0],
]
TOBY = make_profile({SNAKES: 4.5, SUPERMAN: 4.0, DUPREE: 1.0}, [7])
HORROR_PROFILE = make_profile({0: 5, 1: 4.5, 2: 3, 30: 1, 31: 2})


def fit_member_scorer(method, table, profile):
    return fit_scorers(make_training_data(table), method)[method].fold_in(profile)


def compute_reference_similarity(method, left, right):
    co_rated = (left > 0) & (right > 0)
    if not co_rated.any():
        return 0
    if method == "euclidean":
        return 1 / (1 + np.linalg.norm((left - right)[co_rated]))
    if method == "pearson":
        left, right = left[co_rated], right[co_rated]
        return np.corrcoef(left, right)[0, 1] if left.std() and right.std() else 0
    return left @ right / np.linalg.norm(left) / np.linalg.norm(right)


def compute_reference_prediction(method, table, member_stars, film):
    is_mean_centered = method == "user-cosine"
    if method == "item-cosine":
        terms = [
            (compute_reference_similarity(method, table[:, film], table[:, rated_film]), member_stars[rated_film])
            for rated_film in np.flatnonzero(member_stars)
        ]
    else:
        terms = [
            (
                compute_reference_similarity(method, member_stars, row),
                row[film] - is_mean_centered * row[row > 0].mean(),
            )
            for row in table[table[:, film] > 0]
        ]
    terms = [(weight, stars) for weight, stars in terms if weight > 1e-6]
    if len(terms) < (1 if method == "item-cosine" else 3):
        return np.nan
    weights, stars = zip(*terms, strict=True)
    offset = member_stars[member_stars > 0].mean() if is_mean_centered else 0
    return np.clip(offset + np.average(stars, weights=weights), 0.5, 5)


def test_pearson_matches_the_textbook_predictions():
    stars = fit_member_scorer("pearson", CRITICS, TOBY).predict(np.array([LISTENER, LADY, LUCK])).stars
    assert stars == pytest.approx([3.348, 2.833, 2.531], abs=5e-4)


def test_pearson_matches_the_textbook_ranking():
    ranking = fit_member_scorer("pearson", CRITICS, TOBY).rank(get_unrated_mask(TOBY, 6), 3)
    assert ranking.films.tolist() == [LISTENER, LADY, LUCK]


def test_euclidean_matches_the_textbook_similarity():
    breakdown = fit_member_scorer("euclidean", [[4, 1, 3]], make_profile({0: 5, 1: 4})).get_score_breakdown(2)
    assert breakdown.similarities == pytest.approx([0.24025], abs=1e-5)


@pytest.mark.parametrize("method", KNN_METHODS)
@given(table=arrays(float, (9, 6), elements=st.sampled_from([0, 0, 0.5, 2, 3.5, 4, 5]), fill=st.nothing()))
def test_predictions_match_the_reference_without_the_members_own_row(method, table):
    member_stars = table[0]
    profile = make_profile({film: member_stars[film] for film in np.flatnonzero(member_stars)}, [1])
    expected = [compute_reference_prediction(method, table[1:], member_stars, film) for film in range(6)]
    actual = fit_member_scorer(method, table, profile).predict(np.arange(6)).stars
    assert actual == pytest.approx(expected, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("method", KNN_METHODS)
def test_the_score_breakdown_sums_to_the_prediction(method):
    member_scorer = fit_member_scorer(method, CRITICS, TOBY)
    breakdown = member_scorer.get_score_breakdown(LISTENER)
    total = breakdown.member_mean + breakdown.products.sum() / breakdown.similarities.sum()
    assert total == pytest.approx(member_scorer.predict(np.array([LISTENER])).stars[0], abs=1e-4)


@pytest.mark.parametrize("method", KNN_METHODS)
def test_predictions_do_not_depend_on_the_batch_size(method, monkeypatch):
    scorer = fit_scorers(make_synthetic_data(), method)[method]
    expected = scorer.fold_in(HORROR_PROFILE).predict(np.arange(FILM_COUNT)).stars
    monkeypatch.setattr(rating_matrix, "RATINGS_PER_BATCH", 40)
    actual = scorer.fold_in(HORROR_PROFILE).predict(np.arange(FILM_COUNT)).stars
    assert actual == pytest.approx(expected, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("method", ["pearson", "item-cosine"])
def test_threads_change_neither_the_ranking_nor_its_explanations(method, monkeypatch):
    def rank_and_explain():
        member_scorer = fit_scorers(make_synthetic_data(), method)[method].fold_in(HORROR_PROFILE)
        films = member_scorer.rank(get_unrated_mask(HORROR_PROFILE), 10).films
        return films.tolist(), member_scorer.explain_scores(films)

    expected = rank_and_explain()
    monkeypatch.setattr(rating_matrix, "MIN_THREADED_RATINGS", 0)
    assert rank_and_explain() == expected


def test_a_nearest_rater_needs_five_co_rated_films():
    table = [[5, 4, 3, 2, 1], [5, 4, 3, 2, 0], [1, 0, 0, 0, 0]]
    member_scorer = fit_member_scorer("pearson", table, make_profile({0: 5, 1: 4, 2: 3, 3: 2, 4: 1}))
    assert member_scorer.find_nearest_raters(10) == [1]
