"""The synthetic data set as a site: its films, its imported ratings and its model."""

import shutil

import numpy as np
import pytest
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection

from recsite.catalog.models import Film, Genre
from recsite.core import sql
from recsite.ratings.models import Dataset, Rater
from recsite.ratings.services import rate_film
from tests.support.synthetic_data import GENRE_BY_FILM, THEMES, make_descriptions, make_star_table

FIRST_RATER = 100_001
HORROR, MUSICALS, WESTERNS = (list(range(start, start + 30)) for start in (1, 31, 61))


def recompute_recommender():
    call_command("recompute", "recommender")


def rate_films(user, stars_by_film):
    for film_id, stars in stars_by_film.items():
        rate_film(user, film_id, stars)


@pytest.fixture
def catalog(db):
    """The synthetic films, with ids from 1 and years from 1951."""
    genre_ids = [Genre.objects.get(name=name).pk for name in THEMES]
    Film.objects.bulk_create(
        Film(id=row + 1, title=f"Film{row + 1}", year=1951 + row % 30, description=text, movielens_id=row + 501)
        for row, text in enumerate(make_descriptions())
    )
    links = Film.genres.through
    links.objects.bulk_create(links(film_id=row + 1, genre_id=genre_ids[n]) for row, n in enumerate(GENRE_BY_FILM))
    _reset_id_sequence(Film)


@pytest.fixture
def community(catalog):
    table = make_star_table()
    dataset = Dataset.objects.create(id=FIRST_RATER, name="community", digest="synthetic", published=True)
    Rater.objects.bulk_create(Rater(id=FIRST_RATER + row, dataset=dataset) for row in range(len(table)))
    raters, films = table.nonzero()
    # Hundreds of tests insert these rows, and `bulk_create` takes many times as long.
    sql.execute_many(
        "INSERT INTO ratings_rating (rater_id, film_id, half_stars) VALUES (%s, %s, %s)",
        np.column_stack([FIRST_RATER + raters, films + 1, 2 * table[raters, films]]).astype(int).tolist(),
    )
    return dataset


@pytest.fixture(scope="session")
def cached_models_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("first-build") / "models"


@pytest.fixture
def site(community, data_dir, cached_models_directory):
    """The synthetic site with its recommender model. The ids are fixed, so one build serves every test."""
    if cached_models_directory.exists():
        shutil.copytree(cached_models_directory, data_dir / "models")
    else:
        recompute_recommender()
        shutil.copytree(data_dir / "models", cached_models_directory)


@pytest.fixture
def horror_fan(member):
    rate_films(member, dict(zip(HORROR[:6] + MUSICALS[:3], [5, 4.5, 5, 4, 5, 4.5, 1, 2, 1.5], strict=True)))
    return member


def _reset_id_sequence(model):
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
