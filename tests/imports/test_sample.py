"""`update_sample` on a site that loaded an older sample."""

import pytest

from recsite.catalog.models import Film
from recsite.jobs.models import Job
from tests.catalog.admin_forms import submit_film_form
from tests.imports.files import get_duplicate_pairs, get_film_titles, run_command, write_files

OLD_SAMPLE = """movieId,title,year,genres,genres_by,director,overview
1,"Port, The (1999)",1999,Drama,MovieLens,Ann Lee,Dockers strike.
2,Tide (1982),1982,Drama,MovieLens,Bo Park,The sea rises.
,Harbour Lights,2019,Romance,model,Cy Young,A keeper waits.
"""
NEW_SAMPLE = """movieId,title,year,genres,genres_by,director,runtime,site_tags,renown,overview
1,The Old Port,1999,Drama,MovieLens,Ann Lee,101,gritty,4,Dockers strike all winter.
2,Tide,1982,Drama,MovieLens,Bo Park,88,slow,3,The sea rises again.
,Harbour Lights,2019,Romance,model,Cy Young,95,cosy,6,A keeper waits.
,Undertow,2024,Thriller,model,Cy Young,110,tense,7,A diver vanishes.
"""


@pytest.fixture
def update_sample(db, settings, tmp_path):
    settings.ASSETS_DIR = tmp_path

    def run_update(table, *options):
        write_files(tmp_path, {"fixtures/films.csv": table})
        return run_command("update_sample", *options)

    run_update(OLD_SAMPLE)
    return run_update


def test_the_new_sample_adds_films_and_facts_without_a_duplicate(update_sample):
    Job.objects.all().delete()
    update_sample(NEW_SAMPLE)
    assert get_film_titles() == ["Harbour Lights (2019)", "The Old Port (1999)", "Tide (1982)", "Undertow (2024)"]
    assert list(Film.objects.order_by("year").values_list("runtime", "renown")) == [
        (88, 3),
        (101, 4),
        (95, 6),
        (110, 7),
    ]
    assert (get_duplicate_pairs(), Job.objects.filter(name="recompute").exists()) == ([], True)
    assert "0 new, 0 updated, 4 unchanged" in update_sample(NEW_SAMPLE)


def test_staff_edits_survive_the_update(update_sample, staff_client):
    film = Film.objects.get(title="Tide")
    submit_film_form(staff_client, film, description="Our own words.", status="withdrawn")
    update_sample(NEW_SAMPLE)
    film.refresh_from_db()
    assert (film.description, film.status, film.runtime) == ("Our own words.", "withdrawn", 88)


def test_a_dry_run_changes_nothing(update_sample):
    assert "1 new, 3 updated" in update_sample(NEW_SAMPLE, "--dry-run")
    assert Film.objects.count() == 3
