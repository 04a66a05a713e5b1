"""Films without ratings compete with the others, through their priors and attributes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from recommender.algorithms.eras import assign_eras, calibrate_eras
from recommender.algorithms.hybrid.attribute_model import AttributeScorer
from recommender.algorithms.protocol import Ranking
from tests.support.synthetic_data import (
    FILM_COUNT,
    GENRE_BY_FILM,
    THEMES,
    fit_scorers,
    get_unrated_mask,
    make_descriptions,
    make_facts,
    make_profile,
    make_star_table,
    make_training_data,
)

ROWS = np.arange(FILM_COUNT)
# Every second film is recent, and has no ratings.
IS_NEW = ROWS % 2 == 1
DIRECTORS = ROWS % 9


@pytest.fixture(scope="module")
def scorers():
    data = make_training_data(
        make_star_table() * ~IS_NEW, make_descriptions(), np.eye(len(THEMES), dtype=bool)[GENRE_BY_FILM]
    )
    renown, acclaim = np.full(FILM_COUNT, 5), np.full(FILM_COUNT, 5)
    renown[[87, 89]], acclaim[[87, 89]] = 9, [9, 1]
    facts = make_facts(FILM_COUNT, renown, acclaim, director=DIRECTORS, tag=GENRE_BY_FILM)
    features = replace(data.features, years=np.where(IS_NEW, 2024, 1995).astype(np.float32))
    return fit_scorers(replace(data, features=features, facts=facts), "best", "popular")


def rank_films(scorer, stars_by_film, limit=10):
    profile = make_profile(stars_by_film)
    return scorer.fold_in(profile).rank(get_unrated_mask(profile), limit).films


def test_ratings_of_unrated_films_alone_give_a_personal_list(scorers):
    films = rank_films(scorers["best"], {1: 5, 3: 5, 5: 4.5, 7: 5, 9: 4.5, 31: 1, 33: 1.5, 61: 2})
    assert (GENRE_BY_FILM[films] == 0).sum() >= 8
    assert IS_NEW[films].sum() >= 5


def test_a_favorite_directors_films_rise_and_a_disliked_directors_fall(scorers):
    ranks = np.argsort(rank_films(scorers["best"], {1: 5, 37: 5, 73: 5, 3: 1, 39: 1, 75: 1}, FILM_COUNT))
    films = np.setdiff1d(ROWS, [1, 37, 73, 3, 39, 75])
    mean_ranks = [ranks[DIRECTORS[films] == director].mean() for director in (1, 5, 3)]
    assert mean_ranks == sorted(mean_ranks)


@pytest.mark.parametrize("method", ["best", "popular"])
def test_an_acclaimed_famous_film_leads_without_any_rating(scorers, method):
    films = rank_films(scorers[method], {}).tolist()
    assert films[0] == 87


@seed(0)
@settings(max_examples=25)
@given(st.dictionaries(st.integers(0, FILM_COUNT - 1), st.sampled_from([1, 2.5, 3.5, 4, 5]), min_size=2, max_size=30))
def test_the_attribute_effects_equal_the_change_in_score_without_each_rating(scorers, history):
    model, profile = scorers["best"].attribute_model, make_profile(history)
    scorer, indices = AttributeScorer(model, profile), np.flatnonzero(profile.is_favorite)
    for index, effects in zip(indices, scorer.compute_effects(ROWS, indices).T, strict=True):
        without = AttributeScorer(model, profile.select_ratings(np.arange(len(profile)) != index))
        assert effects == pytest.approx(scorer.compute_scores() - without.compute_scores(), abs=1e-4)


def test_a_cited_rating_raises_the_blended_score(scorers):
    history = {0: 5, 1: 4.5, 3: 5, 4: 4, 5: 5, 30: 1, 31: 2, 61: 1.5}
    films = rank_films(scorers["best"], history)
    member_scorer = scorers["best"].fold_in(make_profile(history))
    explanations = member_scorer.explain_scores(films)
    assert sum(map(bool, explanations)) >= 8
    for index, cited_films in enumerate(explanations):
        for cited_film in cited_films:
            without = scorers["best"].fold_in(make_profile({k: v for k, v in history.items() if k != cited_film}))
            assert without.score_films(films)[index] < member_scorer.score_films(films)[index]


@pytest.mark.parametrize("recent_count", [10, 30, 50])
def test_a_page_approaches_the_members_mix_of_eras(recent_count):
    eras = assign_eras(np.repeat([1990.0, 2024.0], 100), np.ones(200))
    rated_films = np.r_[: 60 - recent_count, 100 : 100 + recent_count]
    ranking = Ranking(np.r_[60:100, 160:200], np.linspace(0.2, 0, 80))
    page = calibrate_eras(ranking, eras, rated_films)[:24]
    assert (page >= 100).mean() == pytest.approx(recent_count / 60, abs=0.07)
