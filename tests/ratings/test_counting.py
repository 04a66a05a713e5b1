import random

import pytest

from recsite.ratings import counting
from recsite.ratings.models import Rating
from tests.support.factories import make_dataset, make_film


@pytest.mark.parametrize("ids_per_query", [1, 7, 1000])
def test_a_scan_counts_each_selected_rating_once_whatever_the_batch_size(db, monkeypatch, ids_per_query):
    monkeypatch.setattr(counting, "IDS_PER_QUERY", ids_per_query)
    rng, films = random.Random(0), [make_film(f"Film {index}") for index in range(6)]
    make_dataset([{film: rng.randint(1, 10) / 2 for film in rng.sample(films, 3)} for _ in range(12)])
    ratings = Rating.objects.exclude(film=films[2])
    expected = {}
    for rating in ratings:
        expected.setdefault(rating.film_id, [0] * 10)[rating.half_stars - 1] += 1
    assert counting.scan_histograms(ratings) == expected


def test_an_empty_table_has_no_histograms(db):
    assert counting.scan_histograms(Rating.objects.all()) == {}
