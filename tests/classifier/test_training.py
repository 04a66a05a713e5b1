import re
from io import StringIO

import pytest
from django.core.management import call_command

from classifier.serving import model_store
from recsite.catalog.models import Film, Genre
from recsite.engines.registry import ENGINES
from tests.classifier.synthetic_plots import GENRES, KEYWORDS_BY_GENRE, WESTERN_PLOT, create_films, run_recompute
from tests.support.factories import get_card_ids, make_film
from tests.support.text_model import write_model


def run_evaluate():
    call_command("evaluate", "classifier", stdout=(stdout := StringIO()))
    return stdout.getvalue()


@pytest.mark.parametrize(
    "fields",
    [
        {"description_kind": Film.DescriptionKind.LEAD},
        {"genres_from": Film.GenresFrom.PREDICTED},
        {"status": Film.Status.PENDING},
        {"status": Film.Status.WITHDRAWN},
    ],
    ids=["leads", "predicted genres", "unapproved films", "withdrawn films"],
)
def test_ineligible_films_affect_neither_the_model_nor_the_report(published_model, call_api, fields):
    before = model_store.get_model().report, call_api(WESTERN_PLOT).json()
    create_films(30, seed=1, **fields)
    run_recompute()
    assert (model_store.get_model().report, call_api(WESTERN_PLOT).json()) == before


def test_the_published_model_is_trained_on_the_holdout_films_too(films, call_api):
    for number, film in enumerate(films):
        Film.objects.filter(pk=film.pk).update(description=f"{film.description} name{number}")
    run_recompute()
    assert all(call_api(f"name{number}", method="naive-bayes").json()["genres"] for number in range(len(films)))


def test_with_too_few_films_the_commands_report_it_and_the_other_engines_build(db):
    create_films(19)
    assert "too few described films" in run_recompute("classifier", "search")
    assert "too few described films" in run_evaluate()
    assert model_store.get_model() is None
    assert ENGINES["search"].model_store.get_model() is not None


def test_duplicate_descriptions_count_once(db):
    create_films(30)
    Film.objects.update(description="No overview found.")
    assert "the catalogue has 1." in run_recompute()


def test_a_rare_genre_is_excluded_and_reported_by_the_page_and_the_commands(films, client):
    Genre.objects.get(name="War").films.add(*films[:4])
    notice = "Too rare to learn, or too common: War (4 of 60 films)."
    assert notice in run_recompute()
    assert notice in run_evaluate()
    assert notice in client.get("/classify/").text
    assert model_store.get_model().report["genres"] == GENRES


def test_a_catalog_with_one_genre_has_no_trainable_genre(db, client):
    for number in range(20):
        make_film(genres=["Drama"], description=f"Story number {number}")
    assert "Drama (20 of 20 films)" in run_recompute()
    assert "Drama (20 of 20 films)" in client.get("/classify/").text


def test_evaluate_reports_both_methods_without_publishing(films):
    report = run_evaluate()
    for method in ("best", "naive-bayes"):
        assert re.search(rf"{method} +training +48 .*\n +{method} +test +12 ", report)
        assert f"Calibration on the test films: {method}" in report
    assert len(re.findall(r"Western +25(?: +[01]\.\d{3}){8}", report)) == 2
    assert model_store.get_model() is None


@pytest.fixture
def sentence_model(settings, tmp_path):
    """An encoder that embeds "lawman", which occurs in no film, near the Western keywords."""
    subjects = [f"{genre.lower()} {words}".split() for genre, words in KEYWORDS_BY_GENRE.items()]
    subjects[-1].append("lawman")
    settings.TEXT_MODEL = str(write_model(tmp_path / "encoder", subjects))


def test_a_sentence_encoder_classifies_an_out_of_vocabulary_word(films, sentence_model, call_api):
    run_recompute()
    top_genre = call_api("A lawman and his brother").json()["genres"][0]
    assert (top_genre["name"], top_genre["assigned"]) == ("Western", True)


def test_a_sentence_encoder_finds_the_nearest_films_by_embedding(films, sentence_model, client):
    run_recompute()
    nearest_ids = get_card_ids(client.post("/classify/", {"text": "A lawman and his brother"}))
    assert Film.objects.filter(pk__in=nearest_ids, genres__name="Western").count() == 6
