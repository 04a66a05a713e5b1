"""The contract that every registered method must satisfy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.algorithms.data import Text
from classifier.algorithms.evaluation import compute_metrics
from classifier.algorithms.registry import METHODS
from tests.classifier.synthetic_plots import GENRES, WESTERN_PLOT, generate_plots, make_examples


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return METHODS[request.param]


@pytest.fixture(scope="module")
def model(method, tmp_path_factory):
    """Saved to disk and memory-mapped read-only, as in a web worker."""
    directory = tmp_path_factory.mktemp("arrays")
    for name, array in method.fit(make_examples(*generate_plots(240))).items():
        np.save(directory / name, array, allow_pickle=False)
    return method.load_model({file.stem: np.load(file, mmap_mode="r") for file in directory.iterdir()})


def test_unseen_synthetic_plots_are_classified_accurately(model):
    test_examples = make_examples(*generate_plots(120, seed=1))
    metrics = compute_metrics(model.predict_genres(test_examples.texts), test_examples.labels)
    assert metrics["top1_accuracy"] > 0.95
    assert metrics["micro_f1"] > 0.85


def test_a_plot_can_have_two_genres(model):
    predictions = model.predict_genres([Text.from_string("ghost vampire coffin curse sheriff ranch saloon cattle")])
    assert predictions.assigned.tolist() == [[False, True, True]]


def test_genres_are_ranked_correctly_for_a_text_of_five_thousand_words(model):
    predictions = model.predict_genres([Text.from_string("sheriff ranch outlaw saloon ghost " * 1000)])
    assert np.isfinite(predictions.log_odds).all()
    assert [GENRES[column] for column in predictions.ranked_columns[0]] == ["Western", "Horror", "Comedy"]


def test_predictions_are_independent_of_the_batch(model):
    texts = [Text.from_string(text) for text in ("a ghost man", "", WESTERN_PLOT, "night clown")]
    unbatched_log_odds = np.vstack([model.predict_genres([text]).log_odds for text in texts])
    assert model.predict_genres(texts).log_odds == pytest.approx(unbatched_log_odds, abs=1e-4)


def test_a_genre_keyword_has_the_largest_contribution_to_its_genre(model):
    attribution = model.attribute_terms(Text.from_string("A doctor meets the sheriff, a ghost and a clown"))
    assert [attribution.terms[row] for row in attribution.contributions.argmax(axis=0)] == ["clown", "ghost", "sheriff"]


@given(st.text(st.characters()))
def test_any_text_gets_finite_log_odds(model, text):
    assert np.isfinite(model.predict_genres([Text.from_string(text)]).log_odds).all()


def test_training_is_deterministic(method):
    first, second = (method.fit(make_examples(*generate_plots(30))) for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.filterwarnings("error", "ignore:numpy.isfortran is deprecated:DeprecationWarning:scipy.linalg._misc")
@pytest.mark.parametrize("description", ["word{}", "the {}", "ghost ghost {0} {0}"])
def test_training_handles_minimal_descriptions_and_empty_classes(method, description):
    labels = np.array([[number % 2 == 0, False, True] for number in range(16)])
    arrays = method.fit(make_examples([description.format(number) for number in range(16)], labels))
    assert all(np.isfinite(array).all() for array in arrays.values())
    assert method.load_model(arrays).predict_genres([Text.from_string("the ghost")]).ranked_columns[0].tolist() == [
        2,
        0,
        1,
    ]
