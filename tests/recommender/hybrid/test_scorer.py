"""The hybrid method's rankings, with a trained reranker and with the fixed weights."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.algorithms.hybrid import item_weights
from recommender.algorithms.hybrid.reranker import LAYER_NAMES
from tests.recommender.hybrid.support import (
    UNRATED_FILMS,
    fit_hybrid,
    get_top_films,
    make_dated_data,
    make_dated_profile,
    score_films,
)
from tests.support.synthetic_data import FILM_COUNT, GENRE_BY_FILM, get_unrated_mask, make_profile, make_training_data

HORROR_RATINGS = {3: 5, 8: 4.5, 12: 5, 17: 4, 21: 4.5, 40: 2, 70: 1.5}
MUSICAL_RATINGS = {(film + 30) % FILM_COUNT: stars for film, stars in HORROR_RATINGS.items()}
histories = st.dictionaries(st.integers(0, FILM_COUNT - 1), st.integers(1, 10).map(lambda half_stars: half_stars / 2))
for_each_data_size = pytest.mark.parametrize(
    "fixture_name", ["hybrid_scorer", "small_data_scorer", "no_ratings_scorer"]
)


@pytest.fixture(scope="module")
def small_data_scorer():
    """Fitted on 8 raters and about 200 ratings."""
    return fit_hybrid(make_dated_data(8))


@pytest.fixture(scope="module")
def no_ratings_scorer():
    return fit_hybrid(make_dated_data(0))


def test_the_reranker_is_trained_only_with_enough_raters(hybrid_scorer, small_data_scorer):
    assert LAYER_NAMES[0] in hybrid_scorer.model
    assert LAYER_NAMES[0] not in small_data_scorer.model


@for_each_data_size
def test_the_top_films_are_of_the_preferred_genre(fixture_name, request):
    scorer = request.getfixturevalue(fixture_name)
    for genre, ratings in enumerate([HORROR_RATINGS, MUSICAL_RATINGS]):
        assert GENRE_BY_FILM[get_top_films(scorer, make_profile(ratings))].tolist() == [genre] * 10


@for_each_data_size
def test_the_top_films_exclude_a_disliked_genre(fixture_name, request):
    profile = make_profile(dict.fromkeys(range(5), 1) | {35: 4})
    assert 0 not in GENRE_BY_FILM[get_top_films(request.getfixturevalue(fixture_name), profile)]


def test_an_empty_profile_ranks_the_popular_liked_film_first():
    table = np.zeros((8, 6))
    table[:, 4], table[:2, 1], table[:, 2] = 4.5, 4.5, 1.5
    member_scorer = fit_hybrid(make_training_data(table)).fold_in(make_profile({}))
    assert member_scorer.rank(np.ones(6, bool), 2).films.tolist() == [4, 1]


def test_the_ranking_continues_the_sequence_of_the_newest_ratings(hybrid_scorer):
    history = dict.fromkeys([10, 11, 13, 14, 16, 17], 4.5)
    dated_scores = score_films(hybrid_scorer, make_dated_profile(history))
    undated_scores = score_films(hybrid_scorer, make_profile(history))
    assert set(list(dated_scores)[:3]) <= set(range(18, 25))
    assert dated_scores[18] - dated_scores[9] > undated_scores[18] - undated_scores[9] + 0.5


def test_ratings_with_one_timestamp_score_as_undated_ones(hybrid_scorer):
    undated = make_profile(HORROR_RATINGS)
    imported = replace(undated, timestamps=np.full(len(undated), 10**9))
    assert score_films(hybrid_scorer, imported) == score_films(hybrid_scorer, undated)


def test_scores_do_not_depend_on_the_order_of_the_profile(hybrid_scorer):
    profile = make_dated_profile(HORROR_RATINGS)
    profile = replace(profile, timestamps=profile.timestamps // 200_000)
    reversed_profile = profile.select_ratings(np.arange(len(profile))[::-1])
    assert score_films(hybrid_scorer, reversed_profile) == pytest.approx(score_films(hybrid_scorer, profile), abs=1e-4)


@pytest.mark.parametrize("fixture_name", ["hybrid_scorer", "small_data_scorer"])
def test_cold_start_films_are_ranked_by_content(fixture_name, request):
    scorer, is_new = request.getfixturevalue(fixture_name), np.isin(np.arange(FILM_COUNT), UNRATED_FILMS)
    for genre, ratings in enumerate([HORROR_RATINGS, MUSICAL_RATINGS]):
        assert next(iter(score_films(scorer, make_profile(ratings), is_new))) == UNRATED_FILMS[genre]


def test_long_tail_films_affect_the_ranking_and_appear_in_it(monkeypatch):
    monkeypatch.setattr(item_weights, "MAX_HEAD_SIZE", 10)
    scorer = fit_hybrid(make_dated_data(60))
    tail_films = np.setdiff1d(np.arange(30), scorer.model["head_films"])
    top_films = get_top_films(scorer, make_profile(dict.fromkeys(tail_films[:4], 5)))
    assert GENRE_BY_FILM[top_films].tolist() == [0] * 10
    assert set(top_films) & set(tail_films)


def test_a_ranking_of_several_tiers_has_a_stable_prefix_and_non_increasing_scores(hybrid_scorer, monkeypatch):
    monkeypatch.setattr("recommender.algorithms.hybrid.scorer.TIER_SIZE", 16)
    profile = make_dated_profile(HORROR_RATINGS)
    allowed = get_unrated_mask(profile)
    full_ranking = hybrid_scorer.fold_in(profile).rank(allowed, FILM_COUNT)
    assert sorted(full_ranking.films) == np.flatnonzero(allowed).tolist()
    assert (np.diff(full_ranking.scores) <= 0).all()
    for limit in 1, 16, 17, 40:
        assert hybrid_scorer.fold_in(profile).rank(allowed, limit).films.tolist() == full_ranking.films[:limit].tolist()


@settings(max_examples=25)
@given(history=histories, profile_factory=st.sampled_from([make_profile, make_dated_profile]))
def test_every_unrated_film_has_a_finite_score(hybrid_scorer, history, profile_factory):
    scores = score_films(hybrid_scorer, profile_factory(history))
    assert len(scores) == FILM_COUNT - len(history)
    assert np.isfinite(list(scores.values())).all()


@for_each_data_size
@pytest.mark.parametrize("profile_factory", [make_profile, make_dated_profile])
def test_removing_a_rating_in_the_explanation_lowers_the_score(fixture_name, profile_factory, request):
    scorer, profile = request.getfixturevalue(fixture_name), profile_factory(HORROR_RATINGS)
    scores_before, top_films = score_films(scorer, profile), get_top_films(scorer, profile)
    explanations = scorer.fold_in(profile).explain_scores(np.array(top_films))
    assert all(explanations[:5])
    for film, rated_films in zip(top_films, explanations, strict=True):
        for rated_film in rated_films:
            assert HORROR_RATINGS[rated_film] >= 3
            assert score_films(scorer, profile.select_ratings(profile.films != rated_film))[film] < scores_before[film]


def test_similar_films_have_the_same_genre_and_exclude_the_query_film(hybrid_scorer):
    films = np.array([4, 44, 74])
    for film, neighbors in zip(films, hybrid_scorer.find_similar_films(films, 8), strict=True):
        assert GENRE_BY_FILM[neighbors].tolist() == [GENRE_BY_FILM[film]] * 8
        assert film not in neighbors
