"""Contract tests for every method in the registry."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.algorithms.registry import METHODS
from tests.support.synthetic_data import (
    FILM_COUNT,
    GENRE_BY_FILM,
    PERSONALIZED_METHODS,
    fit_scorers,
    get_unrated_mask,
    ignore_step,
    make_profile,
    make_synthetic_data,
    make_training_data,
    run_serially,
)

HORROR_RATINGS = {0: 5, 1: 4.5, 2: 5, 3: 4, 4: 5, 30: 1, 31: 2, 60: 1.5}
HORROR_PROFILE = make_profile(HORROR_RATINGS)
UNRATED_MASK = get_unrated_mask(HORROR_PROFILE)
histories = st.dictionaries(st.integers(0, FILM_COUNT - 1), st.integers(1, 10).map(lambda half_stars: half_stars / 2))
for_each_method = pytest.mark.parametrize("method", METHODS)
for_each_personalized_method = pytest.mark.parametrize("method", PERSONALIZED_METHODS)


@pytest.fixture(scope="module")
def scorers():
    return fit_scorers(make_synthetic_data())


def assert_valid_results(scorer, profile, film_count):
    member_scorer, allowed = scorer.fold_in(profile), get_unrated_mask(profile, film_count)
    films, scores = member_scorer.rank(allowed, 20)
    assert np.isfinite(scores).all()
    assert allowed[films].all()
    assert len(set(films)) == len(films) <= 20
    stars, low, high = member_scorer.predict(np.arange(film_count))
    has_prediction = ~np.isnan(stars)
    assert ((low >= 0.5) & (low <= stars) & (stars <= high) & (high <= 5))[has_prediction].all()
    for rated_films in member_scorer.explain_scores(films) if len(films) else []:
        assert len(rated_films) <= 3
        assert set(rated_films) <= set(profile.films)


@for_each_method
@settings(max_examples=15)
@given(history=histories)
def test_results_are_valid_for_any_history(scorers, method, history):
    assert_valid_results(scorers[method], make_profile(history), FILM_COUNT)


@for_each_method
@pytest.mark.parametrize("history", [{}, dict.fromkeys(range(20), 3), dict.fromkeys(range(FILM_COUNT), 5)], ids=len)
def test_results_are_valid_for_an_empty_constant_or_complete_history(scorers, method, history):
    assert_valid_results(scorers[method], make_profile(history), FILM_COUNT)


@for_each_method
@pytest.mark.parametrize("table", [np.zeros((0, 1)), np.zeros((0, 4)), [[1, 0], [5, 0]], np.full((6, 3), 3)])
def test_results_are_valid_for_minimal_data_without_text(method, table):
    data = make_training_data(table)
    assert_valid_results(fit_scorers(data, method)[method], make_profile({0: 5}), data.film_count)


@for_each_personalized_method
def test_the_preferred_genre_is_recovered(scorers, method):
    member_scorer = scorers[method].fold_in(HORROR_PROFILE)
    assert (GENRE_BY_FILM[member_scorer.rank(UNRATED_MASK, 10).films] == 0).sum() >= 9
    stars = member_scorer.predict(np.arange(FILM_COUNT)).stars
    assert np.nanmean(stars[5:30]) > np.nanmean(stars[32:60]) + 0.3


@for_each_method
def test_the_allowed_mask_applies_before_the_limit(scorers, method):
    westerns = UNRATED_MASK & (GENRE_BY_FILM == 2)
    assert GENRE_BY_FILM[scorers[method].fold_in(HORROR_PROFILE).rank(westerns, 10).films].tolist() == [2] * 10


@for_each_method
def test_a_short_ranking_is_a_prefix_of_a_long_one(scorers, method):
    short, long = (scorers[method].fold_in(HORROR_PROFILE).rank(UNRATED_MASK, limit).films for limit in (7, 60))
    assert short.tolist() == long[:7].tolist()


@for_each_method
def test_predictions_are_in_the_requested_order(scorers, method):
    member_scorer, films = scorers[method].fold_in(HORROR_PROFILE), np.array([40, 7, 40, 12])
    all_stars = member_scorer.predict(np.arange(FILM_COUNT)).stars
    assert member_scorer.predict(films).stars == pytest.approx(all_stars[films], abs=1e-4, nan_ok=True)


@for_each_personalized_method
def test_removing_a_rating_in_the_explanation_lowers_the_score(scorers, method):
    def score_films(profile):
        return dict(zip(*scorers[method].fold_in(profile).rank(UNRATED_MASK, FILM_COUNT), strict=True))

    scores_before = score_films(HORROR_PROFILE)
    top_films = np.array(list(scores_before)[:5])
    explanations = scorers[method].fold_in(HORROR_PROFILE).explain_scores(top_films)
    for film, rated_films in zip(top_films, explanations, strict=True):
        assert rated_films or METHODS[method].has_score_breakdown
        for rated_film in rated_films:
            reduced_profile = HORROR_PROFILE.select_ratings(HORROR_PROFILE.films != rated_film)
            assert score_films(reduced_profile)[film] < scores_before[film]


@for_each_method
def test_one_five_star_rating_ranks_below_two_hundred_high_ones(method):
    table = np.zeros((200, 5))
    table[:, :3] = [5, 3, 1]
    table[:, 4] = np.resize([4.5, 4.5, 4.5, 4.5, 4], 200)
    table[0, 3] = 5
    profile = make_profile({0: 5, 1: 3, 2: 1})
    member_scorer = fit_scorers(make_training_data(table), method)[method].fold_in(profile)
    assert member_scorer.rank(get_unrated_mask(profile, 5), 2).films[0] == 4


@for_each_method
def test_a_reloaded_model_returns_the_same_ranking(scorers, method, tmp_path):
    for name, array in METHODS[method].fit(make_synthetic_data(), run_serially, ignore_step).items():
        np.save(tmp_path / f"{name}.npy", array, allow_pickle=False)
    reloaded = METHODS[method].scorer({path.stem: np.load(path, mmap_mode="r") for path in tmp_path.glob("*.npy")})
    expected, actual = (scorer.fold_in(HORROR_PROFILE).rank(UNRATED_MASK, 20) for scorer in (scorers[method], reloaded))
    assert actual.films.tolist() == expected.films.tolist()


def test_inference_imports_no_training_only_modules():
    code = "import sys; from recommender.algorithms import catalog_index, elicitation, registry; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True).split()
    training_only = {"sklearn", "scipy.linalg", "scipy.sparse.csgraph", "recommender.algorithms.hybrid.training"}
    assert not training_only.intersection(imported)
