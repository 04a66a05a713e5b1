"""The order, scope and cost of a sync, and its resumption."""

import os
import signal
import threading
import time

import pytest
from django.core.management.base import CommandError

from recsite.catalog.models import Film
from recsite.jobs.models import Job, Run
from recsite.sync import runner
from tests.support.site_process import wait_for_exit
from tests.sync.stand_in import get_endpoint_settings, get_request_kind
from tests.sync.support import get_film, get_start_times, get_titles, run_command


def test_films_arrive_best_known_first_across_all_years(wiki):
    sitelinks_and_years = [(3, 2020), (90, 1940), (9, 1925), (20, 2024), (45, 2001), (1, 2000)]
    for sitelinks, year in sitelinks_and_years:
        wiki.add_film(str(sitelinks), sitelinks=sitelinks, years=(year,))
    run_command()
    assert get_titles() == ["90", "45", "20", "9", "3", "1"]


def test_the_first_plot_arrives_before_the_second_query(wiki):
    wiki.add_film("Salt", plot="A plot.")
    run_command()
    assert get_start_times(wiki, "article")[0] < get_start_times(wiki, "query")[1]


def test_every_finished_film_with_an_english_article_is_brought(wiki):
    wiki.add_film("Undated", years=(), sitelinks=2)
    wiki.add_film("Short documentary", classes=(24862, 93204), sitelinks=2)
    wiki.add_film("Rereleased & 100% «restored»?", years=(1950, 2020), sitelinks=2)
    wiki.add_film("Announced", years=(2095,), sitelinks=2)
    wiki.add_film("No article", article_title=None)
    wiki.add_film("Unfinished", classes=(11424, 18011172))
    wiki.add_film("Novel", classes=(571,))
    run_command()
    assert get_titles() == ["Undated", "Short documentary", "Rereleased & 100% «restored»?", "Announced"]
    assert not Film.objects.filter(description="").exists()


def test_limit_selects_the_same_best_known_films_each_time(wiki):
    for sitelinks in (2, 60, 20, 5):
        wiki.add_film(str(sitelinks), sitelinks=sitelinks)
    run_command("--limit", "3")
    run_command("--limit", "3")
    assert get_titles() == ["60", "20", "5"]
    run_command()
    assert (len(get_titles()), wiki.request_counts["article"]) == (4, 4)


@pytest.mark.parametrize("sitelinks", [2, 60])
def test_since_goes_by_the_first_release(wiki, sitelinks):
    for title, years in {"Old": (2016,), "Rereleased": (1950, 2020), "Undated": (), "New": (2017,)}.items():
        wiki.add_film(title, years=years, sitelinks=sitelinks)
    run_command("--since", "2017")
    assert get_titles() == ["New"]


@pytest.mark.parametrize("arguments", [("--limit", "0"), ("--limit", "9" * 30), ("--since", "17")])
def test_an_invalid_argument_is_refused_before_any_request(wiki, arguments):
    with pytest.raises(CommandError, match=f"{arguments[0]} is {arguments[1]}, but must be"):
        run_command(*arguments)
    assert wiki.requests == []


def test_without_a_contact_nothing_is_requested(wiki, settings):
    settings.SYNC_CONTACT = ""
    with pytest.raises(CommandError, match="RECSITE_SYNC_CONTACT"):
        run_command()
    assert wiki.requests == []


def test_the_command_is_logged_and_does_not_recompute(wiki):
    wiki.add_film("Salt")
    output = run_command()
    assert list(Run.objects.values_list("task", "outcome", "message")) == [("sync", "done", output.strip())]
    assert not Job.objects.exists()


def test_a_second_sync_reads_only_what_changed(wiki):
    films = [wiki.add_film(f"Film {number}", directors=[f"Director {number}"], plot="Old.") for number in range(60)]
    run_command()
    wiki.request_counts.clear()
    wiki.edit_film(films[3], runtime=99)
    wiki.edit_plot(films[7], "New.")
    assert run_command() == "Finished. Films added: 0. Updated: 1. Descriptions written: 1.\n"
    del wiki.request_counts["query"]
    assert wiki.request_counts == {"entities": 1, "article check": 2, "article": 1}
    assert (get_film(films[3]).runtime, get_film(films[7]).description) == (99, "New.")


def test_changes_are_found_when_the_query_service_has_no_revisions(wiki):
    wiki.has_listed_revisions = False
    film = wiki.add_film("Salt")
    run_command()
    wiki.edit_film(film, runtime=99)
    run_command()
    assert (get_film(film).runtime, wiki.request_counts["article"]) == (99, 1)


@pytest.mark.parametrize("kind", ["query", "entities", "labels", "article"])
def test_an_interrupted_sync_resumes_without_repeating_earlier_rounds(wiki, clock, monkeypatch, kind):
    monkeypatch.setattr(runner, "FILMS_PER_ROUND", 2)
    for number in range(6):
        wiki.add_film(f"Film {number}", directors=[f"Director {number}"], plot="A plot.")
    sleep = clock.sleep

    def interrupt_after_two_requests(seconds):
        if wiki.request_counts[kind] == 2:
            raise KeyboardInterrupt
        sleep(seconds)

    clock.sleep = interrupt_after_two_requests
    with pytest.raises(KeyboardInterrupt):
        run_command()
    clock.sleep = sleep
    run_command()
    assert Film.objects.count() == Film.objects.filter(description="A plot.", credits__role="director").count() == 6
    queries = [request.parameters["query"] for request in wiki.requests if request.path == "/sparql"]
    assert len(queries) == len(set(queries))
    assert wiki.request_counts["article"] == 6
    assert wiki.request_counts["entities"] <= 4


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_sync_that_is_killed_resumes(wiki, site_process, clock):
    for number in range(3):
        wiki.add_film(f"Film {number}", plot="A plot.")
    environment = {f"RECSITE_{name}": url for name, url in get_endpoint_settings(wiki.url).items()}
    has_reached_plots = threading.Event()
    wiki.intercept = lambda request: has_reached_plots.set() if get_request_kind(request) == "article" else None
    process = site_process.spawn_command("sync_catalog", RECSITE_SYNC_CONTACT="operator@example.org", **environment)
    assert has_reached_plots.wait(120)
    os.kill(process.pid, signal.SIGKILL)
    wait_for_exit(process)
    clock.now = time.time() + 3600
    run_command()
    assert list(Film.objects.values_list("description", flat=True)) == ["A plot."] * 3
    assert wiki.request_counts["entities"] == 1
