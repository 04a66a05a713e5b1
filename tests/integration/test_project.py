import csv
import re

import pytest
from django.core.management import call_command

from recsite.catalog.cells import parse_tags
from recsite.catalog.genres import GENRES


@pytest.mark.django_db
def test_no_migration_is_missing(capsys):
    call_command("makemigrations", dry_run=True)
    assert capsys.readouterr().out == "No changes detected\n"


def test_the_sample_has_four_thousand_whole_films_whose_synopses_name_no_genre(settings):
    with (settings.ASSETS_DIR / "fixtures" / "films.csv").open(encoding="utf-8") as file:
        films = list(csv.DictReader(file))
    assert (
        len({(film["title"], film["year"]) for film in films})
        == len({film["overview"] for film in films})
        == len(films)
    )
    assert len(films) >= 4000
    for film in films:
        assert film["director"]
        assert 5 <= len(parse_tags(film["site_tags"])) <= 12, film["title"]
        assert {film["renown"], film["acclaim"]} <= set("123456789"), film["title"]
        assert bool(film["series"]) == bool(film["series_position"]), film["title"]
        assert set(film["genres"].split("|")) <= set(GENRES)
        assert 30 <= len(film["overview"].split()) <= 60
        assert not re.search(rf"\b({film['genres'].lower()})\b", film["overview"]), film["title"]
