"""`recompute --if-changed` updates the model, unless a rule requires a full training."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command

from recommender import retraining
from recommender.algorithms.data import WarmStart
from recommender.algorithms.hybrid import training
from recommender.services import predict_stars
from recommender.serving import model_store
from recsite.jobs.run_log import get_last_run
from recsite.ratings.models import Rating
from recsite.ratings.queries import get_history
from recsite.ratings.services import set_privacy
from tests.recommender.hybrid.support import fit_hybrid, make_dated_data, make_dense_ratings
from tests.support.factories import make_film
from tests.support.synthetic_site import HORROR, MUSICALS, rate_films, recompute_recommender


@pytest.fixture
def trained_site(community, horror_fan, monkeypatch):
    """A model with a small reranker, trained with one member's ratings."""
    for name, value in {"MIN_TRAINING_RATERS": 20, "MIN_EXAMPLES": 50, "MAX_EXAMPLES": 150, "FOLD_COUNT": 2}.items():
        monkeypatch.setattr(training, name, value)
    set_privacy(horror_fan, "anonymous")
    recompute_recommender()


def recompute_if_changed():
    call_command("recompute", "recommender", "--if-changed")
    return get_last_run("recompute recommender").message


def get_reranker_layer():
    return np.array(model_store.get_model().scorers["best"].model["layer_0"])


def test_a_small_change_keeps_the_reranker_and_adds_the_new_film(trained_site, horror_fan):
    layer, film = get_reranker_layer(), make_film()
    rate_films(horror_fan, {film.pk: 5})
    assert "Updated from the previous model" in recompute_if_changed()
    assert (get_reranker_layer() == layer).all()
    stars = predict_stars(get_history(horror_fan), [HORROR[20], MUSICALS[20], film.pk])
    assert stars[HORROR[20]] > stars[MUSICALS[20]] + 1
    assert film.pk in stars


@pytest.mark.parametrize("withdraw", [lambda member: set_privacy(member, "private"), lambda member: member.delete()])
def test_after_a_withdrawal_the_model_equals_one_that_never_had_the_member(trained_site, horror_fan, withdraw):
    rate_films(horror_fan, {HORROR[20]: 5})
    assert "Updated" in recompute_if_changed()
    withdraw(horror_fan)
    assert "ratings were withdrawn" in recompute_if_changed()
    arrays = {name: np.array(array) for name, array in model_store.get_version().arrays.items()}
    recompute_recommender()
    for name, expected in model_store.get_version().arrays.items():
        np.testing.assert_array_equal(arrays[name], expected, name)


def test_small_changes_add_up_to_a_full_training(trained_site):
    messages = []
    for _ in range(2):
        for _ in range(10):
            make_film()
        messages.append(recompute_if_changed())
    assert "Updated" in messages[0]
    assert "the number of films has changed by over 20%" in messages[1]


def test_an_old_model_is_trained_in_full(trained_site, horror_fan, monkeypatch):
    monkeypatch.setattr(retraining, "MAX_AGE", timedelta(0))
    Rating.objects.filter(rater__member=horror_fan, film=HORROR[0]).delete()
    assert "the last full training was over" in recompute_if_changed()


def test_a_model_without_a_reranker_is_trained_in_full(site):
    make_film()
    assert "no trained reranker" in recompute_if_changed()


def test_ten_updates_predict_as_well_as_a_full_training(hybrid_scorer):
    data, scorer, stars = make_dated_data(), hybrid_scorer, make_dense_ratings(300)[0]
    for _ in range(10):
        scorer = fit_hybrid(replace(data, warm_start=WarmStart(scorer.model, np.arange(data.film_count))))

    def compute_rmse(scorer):
        films = np.arange(data.film_count)
        predictions = [scorer.fold_in(data.ratings.get_profile(row)).predict(films).stars for row in range(60)]
        return np.sqrt(np.mean((predictions - stars[:60])[data.ratings.stars[:60].toarray() == 0] ** 2))

    assert compute_rmse(scorer) < 1.01 * compute_rmse(hybrid_scorer)
