"""Data set loading, model validation, evaluation, and the `recommend` command."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from recommender import dataset
from recommender.algorithms import evaluation, popularity
from recommender.algorithms.popularity import PopularityScorer
from recommender.algorithms.registry import METHODS
from recommender.dataset import load_dataset
from recommender.serving import model_store
from recsite.catalog.models import Film
from recsite.core.progress_bars import open_progress_bars
from recsite.ratings.models import Rating
from recsite.ratings.queries import get_history
from recsite.ratings.services import TimestampedRating, save_rating, set_privacy
from tests.support.factories import make_film
from tests.support.synthetic_data import ignore_step, make_star_table, make_synthetic_data, run_serially
from tests.support.synthetic_site import FIRST_RATER, recompute_recommender

ADMIN_URL = "/admin/recommender/evaluation/"


def load_training_ratings():
    with open_progress_bars() as progress:
        return load_dataset(progress).data.ratings


def test_every_rating_of_a_listed_film_is_read(community, monkeypatch):
    monkeypatch.setattr(dataset, "RATERS_PER_QUERY", 7)
    Film.objects.filter(pk__in=[5, 90]).update(status="withdrawn")
    assert (load_training_ratings().stars.toarray() == np.delete(make_star_table(), [4, 89], axis=1)).all()


def test_an_unpublished_data_set_is_not_read(community):
    community.published = False
    community.save()
    assert load_training_ratings().stars.nnz == 0


def test_missing_and_out_of_range_timestamps_load_as_zero(catalog, member):
    set_privacy(member, "anonymous")
    for film_id, timestamp in enumerate([4_000_000_000, None, -5, 10**11], 1):
        save_rating(member, film_id, TimestampedRating(5, timestamp))
    ratings = load_training_ratings()
    assert ratings.timestamps.tolist() == [4_000_000_000, 0, 0, 0]


@pytest.mark.parametrize(("scores", "message"), [(np.nan, "not finite"), (None, "clearly worse than the most popular")])
def test_a_model_that_fails_validation_is_not_published(site, monkeypatch, scores, message):
    def fit(data, run, progress):
        # Equal scores put the first ten films, which nobody has rated, at the top.
        return popularity.fit(data, run, progress) | {"scores": np.full(data.film_count, scores or 0.0)}

    Rating.objects.filter(film_id__lte=10).delete()
    published_model = model_store.get_model()
    monkeypatch.setitem(METHODS, "best", replace(METHODS["best"], fit=fit, scorer=PopularityScorer))
    with pytest.raises(CommandError, match=message):
        recompute_recommender()
    assert model_store.get_model() is published_model


def test_evaluate_prints_a_row_for_every_method(community, capsys):
    call_command("evaluate", "recommender")
    rows = {cells[0]: cells[1:] for cells in map(str.split, capsys.readouterr().out.splitlines()) if cells}
    assert set(METHODS) <= set(rows)
    assert float(rows["best"][0]) > float(rows["popular"][0])
    assert float(rows["best"][1]) < float(rows["popular"][1])


def test_new_films_are_held_out_with_all_their_ratings(monkeypatch):
    monkeypatch.setattr(evaluation, "NEW_FILM_FRACTION", 0.4)
    report = evaluation.evaluate_on_holdout(
        [METHODS["content"], METHODS["item-cosine"]], make_synthetic_data(), run_serially, ignore_step
    )
    content, item_cosine, baseline = (result.new_film_ndcg for result in report.results)
    assert item_cosine == 0
    assert min(content, baseline) > 0.4


def test_staff_can_run_an_evaluation_and_see_its_table_and_chart(community, staff_client):
    page = staff_client.post(ADMIN_URL, follow=True).text
    assert page.count('<th scope="row">') >= len(METHODS)
    assert '<rect width="100%"' in page


def test_the_admin_page_reports_insufficient_data(catalog, staff_client):
    assert "at least four people" in staff_client.post(ADMIN_URL, follow=True).text


def test_a_member_cannot_start_an_evaluation(member_client):
    assert member_client.post(ADMIN_URL).url.startswith("/admin/login/")


@pytest.mark.parametrize("arguments", [("--member", "member"), ("--rater", str(FIRST_RATER), "--method", "pearson")])
def test_recommend_prints_the_list_of_a_member_or_rater(site, horror_fan, capsys, arguments):
    call_command("recommend", *arguments, "--limit", "3")
    lines = capsys.readouterr().out.splitlines()
    assert [int(line.split()[2].removeprefix("Film")) <= 30 for line in lines] == [True] * 3


def test_recommend_cites_rated_films_by_title(site, horror_fan, capsys):
    call_command("recommend", "--member", "member", "--limit", "1")
    cited_titles = capsys.readouterr().out.partition("  (because of ")[2].removesuffix(")\n").split("; ")
    assert set(cited_titles) <= {str(film) for film in Film.objects.filter(pk__in=get_history(horror_fan).stars)}


def test_recommend_rejects_a_members_rater_id(member):
    with pytest.raises(CommandError, match="no imported rater"):
        call_command("recommend", "--rater", str(member.rater.pk))


def test_recommend_names_an_unknown_member(db):
    with pytest.raises(CommandError, match="no member named nobody"):
        call_command("recommend", "--member", "nobody")


def test_a_model_that_lacks_a_registered_method_is_not_loaded(site, horror_fan, member_client, monkeypatch):
    # Methods with the same `fit` share their arrays, so the new method needs a distinct callable.
    content = METHODS["content"]
    monkeypatch.setitem(METHODS, "new", replace(content, name="new", fit=partial(content.fit)))
    assert "Personal lists are not ready yet" in member_client.get("/recommendations/").text
    recompute_recommender()
    assert model_store.get_model().scorers.keys() == METHODS.keys()


def test_a_keyword_entered_twice_counts_once(db):
    for keywords in (["heist", "train"], ["heist", "heist", "train"], ["desert"], ["desert"], ["ocean"]):
        film = make_film(description="")
        for keyword in keywords:
            film.keywords.create(name=keyword)
    with open_progress_bars() as progress:
        unique, duplicated = load_dataset(progress).data.features.text_tfidf.toarray()[:2]
    assert np.count_nonzero(unique) == 2
    assert duplicated == pytest.approx(unique)
