import re
from io import StringIO

import numpy as np
import pytest
from django.core.management import call_command

from classifier.algorithms.tagger import Evidence, Tagger, TagInputs
from classifier.serving import model_store
from classifier.tags.index import MIN_GIVEN_RELEVANCE
from recommender.moods.parser import parse_mood
from recsite.catalog.models import Facet, Film
from recsite.catalog.tags import find_keyword_tag
from recsite.engines.fingerprints import compute_catalog_digest
from tests.classifier.synthetic_plots import WESTERN_PLOT, generate_plots, run_recompute
from tests.support.factories import make_film
from tests.support.text_model import write_model

TAG_BY_GENRE = {"Comedy": "funny", "Horror": "scary", "Western": "revenge"}


@pytest.fixture
def tagged_films(films):
    Facet.objects.bulk_create(
        Facet(film_id=film_id, kind="tag", name=TAG_BY_GENRE[genre])
        for film_id, genre in Film.objects.values_list("id", "genres__name")
    )


@pytest.fixture
def untagged_western(tagged_films):
    return make_film("Dust", genres=["Western"], description=WESTERN_PLOT)


def get_predicted_tags(client, film):
    return client.get(f"/api/v1/films/{film.pk}").json()["predicted_tags"]


def make_inputs(count, seed):
    descriptions, labels = generate_plots(count, seed)
    no_features = np.zeros((count, 0), np.float32)
    return TagInputs(no_features, [text.split() for text in descriptions], no_features, labels)


def test_the_tagger_learns_from_words_alone():
    test = make_inputs(100, seed=1)
    probabilities = Tagger(make_inputs(200, seed=0)).predict_tags(test, Evidence.DESCRIPTION)
    assert ((probabilities > 0.5) == test.labels).mean() > 0.9


def test_a_tag_is_not_predicted_from_its_own_label():
    tagger, test = Tagger(make_inputs(200, seed=0)), make_inputs(20, seed=1)
    before = tagger.predict_tags(test, Evidence.TAGS)[:, 0]
    test.labels[:, 0] ^= True
    assert tagger.predict_tags(test, Evidence.TAGS)[:, 0] == pytest.approx(before, abs=1e-5)


def test_a_predicted_tag_is_on_the_page_in_the_api_and_in_the_filter(untagged_western, client):
    run_recompute()
    assert get_predicted_tags(client, untagged_western) == ["revenge"]
    assert (
        'Predicted tags</dt><dd><a href="/films/?tag=revenge">' in client.get(untagged_western.get_absolute_url()).text
    )
    assert untagged_western.pk in [
        film["id"] for film in client.get("/api/v1/films?tag=revenge&limit=99").json()["films"]
    ]


def test_a_prediction_ranks_below_every_given_tag(untagged_western):
    run_recompute()
    index = model_store.get_model().tag_index
    relevances = dict(zip(index.film_ids.tolist(), index.get_relevances("revenge"), strict=True))
    given_ids = Facet.objects.filter(kind="tag", name="revenge").values_list("film", flat=True)
    assert MIN_GIVEN_RELEVANCE / 2 < relevances[untagged_western.pk] < min(relevances[pk] for pk in given_ids)


def test_given_tags_replace_the_predictions_at_the_next_recompute(untagged_western, client):
    run_recompute()
    untagged_western.facets.create(kind="tag", name="slow")
    run_recompute()
    assert get_predicted_tags(client, untagged_western) == []


def test_storing_predictions_does_not_call_for_another_recompute(untagged_western):
    digest = compute_catalog_digest()
    run_recompute()
    assert compute_catalog_digest() == digest


def test_a_keyword_that_is_a_synonym_counts_as_its_tag_without_any_training(films, client):
    film = make_film("Loop")
    film.keywords.create(name="Time-loop films")
    run_recompute()
    assert get_predicted_tags(client, film) == ["time travel"]


def test_keywords_map_to_tags_by_whole_phrases():
    expected = {"Cozy": "cosy", "heist film": "heist", "spy thriller": "spies", "Al Gore": None, "film": None, "": None}
    assert {keyword: find_keyword_tag(keyword) for keyword in expected} == expected


def test_a_word_outside_the_vocabulary_maps_to_its_nearest_tag(tagged_films, settings, tmp_path):
    settings.TEXT_MODEL = str(write_model(tmp_path / "encoder", [["vendetta", "grudge"], ["funny"]]))
    run_recompute()
    assert [part.label for part in parse_mood("grudge").parts] == ["“grudge” (revenge)"]


def test_evaluate_reports_the_tags_on_held_out_films(tagged_films):
    call_command("evaluate", "classifier", stdout=(stdout := StringIO()))
    assert float(re.search(r"and description +12 +([\d.]+)", stdout.getvalue())[1]) > 0.9
    assert re.search(r"revenge +\d+ +[\d.]+", stdout.getvalue())
