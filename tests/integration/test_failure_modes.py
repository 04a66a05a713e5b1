"""The real engines and importer, under concurrent writes, sparse data and SIGKILL."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
from django.core.management import call_command
from django.db import connection

from recsite.imports.datasets import writer
from recsite.ratings.models import Dataset, Rating
from tests.support.factories import make_film
from tests.support.site_process import wait_for_exit, wait_until


def write_dataset(output_directory, film_count, rater_count):
    """Write a MovieLens dataset in which each film has two ratings."""
    rng = random.Random(1)
    output_directory.mkdir()
    film_lines = (f"{film},Film {film} ({1950 + film % 70}),Drama\n" for film in range(1, film_count + 1))
    (output_directory / "movies.csv").write_text("movieId,title,genres\n" + "".join(film_lines))
    ratings = (
        f"{rater},{film},{rng.randint(1, 5)},{10**9 + film}\n"
        for film in range(1, film_count + 1)
        for rater in rng.sample(range(1, rater_count + 1), 2)
    )
    (output_directory / "ratings.csv").write_text("userId,movieId,rating,timestamp\n" + "".join(ratings))
    return output_directory


def test_a_member_rates_in_the_middle_of_an_import(transactional_db, member_client, tmp_path, monkeypatch):
    film, write_original = make_film(), writer.write_dataset

    def post_rating():
        assert not Dataset.objects.get().published
        member_client.post(f"/films/{film.pk}/rate/", {"stars": 4.5})
        connection.close()

    def rate_on_another_connection(_):
        with ThreadPoolExecutor() as pool:
            pool.submit(post_rating).result()

    monkeypatch.setattr(writer, "write_dataset", lambda dataset, _: write_original(dataset, rate_on_another_connection))
    call_command("import_data", write_dataset(tmp_path / "dataset", film_count=50, rater_count=10))
    assert Rating.objects.get(rater__member__isnull=False).stars == 4.5
    assert Rating.objects.count() == 101


@pytest.mark.parametrize("film_count", [500, 90_000])
@pytest.mark.slow
def test_a_sparse_catalog_is_built_in_bounded_memory_and_its_model_survives_a_kill(film_count, new_site, tmp_path):
    new_site.check_output("migrate")
    new_site.check_output("import_data", write_dataset(tmp_path / "dataset", film_count, rater_count=film_count // 18))
    _, status, usage = os.wait4(new_site.spawn_command("recompute", "recommender").pid, 0)
    assert status == 0
    assert usage.ru_maxrss < 2 * 2**20  # kibibytes; a dense matrix of 90,000 films by 90,000 would take 30 GiB

    killed_process = new_site.spawn_command("recompute", "recommender")
    wait_until(lambda: any(new_site.data_directory.glob("locks/run-*")))
    killed_process.kill()
    wait_for_exit(killed_process)
    new_site.start_server("serve")
    body = json.dumps({"ratings": [{"film": "movielens:1", "stars": 5}], "limit": 10})
    with closing(HTTPConnection("127.0.0.1", new_site.port)) as http_connection:
        http_connection.request("POST", "/api/v1/recommendations", body, {"Content-Type": "application/json"})
        films = json.load(http_connection.getresponse())["films"]
    assert [film["predicted"] is not None for film in films] == [True] * 10
