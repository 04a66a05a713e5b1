"""The films that a member's import or search missed."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from recsite.accounts.models import SiteOptions
from recsite.catalog.models import Film
from recsite.jobs.models import Job, Run
from recsite.ratings.queries import get_history
from recsite.sync import runner
from recsite.sync.lookups import DECOY_COUNT
from recsite.sync.services import get_sync_status, start_sync
from tests.sync.support import get_film, get_titles, run_command, run_sync_jobs

pytestmark = pytest.mark.usefixtures("few_partitions")

HISTORY_CSV = b"Title,Year,Rating\nQuiet Harbour,1990,4.5\nConfidential Home Video,1999,2\n"


@pytest.fixture(autouse=True)
def obscure_film(wiki, settings):
    settings.RUN_JOBS_AFTER_REQUESTS = False
    wiki.add_film("Famous", sitelinks=90)
    for number in range(30):
        wiki.add_film(f"Peer {number}", sitelinks=2)
        wiki.add_film(f"Better known {number}", sitelinks=5)
    return wiki.add_film("Quiet Harbour", article_title="Quiet Harbour (1990 film)", sitelinks=2, plot="A plot.")


def import_history(client):
    preview_url = client.post("/import/", {"file": SimpleUploadedFile("history.csv", HISTORY_CSV)}).url
    client.post(f"{preview_url}confirm/")


@pytest.mark.parametrize("has_synced", [False, True])
def test_an_unmatched_row_is_looked_up_and_then_matched(member, member_client, obscure_film, has_synced):
    if has_synced:
        run_command("--limit", "1")
    import_history(member_client)
    run_sync_jobs()
    film = get_film(obscure_film)
    assert (get_history(member).stars, film.description) == ({film.pk: 4.5}, "A plot.")
    assert Film.objects.count() == has_synced + 1 + DECOY_COUNT


def test_a_sync_brings_a_waiting_rows_film_before_better_known_ones(member_client, monkeypatch):
    monkeypatch.setattr(runner, "FILMS_PER_ROUND", 10)
    import_history(member_client)
    Job.objects.all().delete()
    run_command()
    assert get_titles().index("Quiet Harbour") < get_titles().index("Better known 0")


def test_a_full_sync_can_be_started_during_a_lookups_listing(member_client, wiki):
    import_history(member_client)
    run_sync_jobs(max_count=1)
    start_sync()
    run_sync_jobs()
    assert Film.objects.count() == len(wiki.films)


@pytest.mark.parametrize("query", ["quiet harbour", "Quiet Harbour (1990)", "Quiet Harbour 1990"])
def test_a_title_that_a_members_search_missed_is_looked_up(member_client, query):
    run_command("--limit", "1")
    member_client.get("/search/", {"q": query})
    member_client.get("/search/", {"q": query})
    run_sync_jobs()
    assert "Quiet Harbour" in member_client.get("/search/", {"q": "quiet"}).text
    assert Film.objects.count() == 2 + DECOY_COUNT


def test_a_visitors_search_or_one_that_names_no_listed_film_queues_nothing(client, member_client):
    run_command("--limit", "1")
    client.get("/search/", {"q": "quiet harbour"})
    for query in ("my neighbour's secret", "famous", "nul\0"):
        member_client.get("/search/", {"q": query})
    assert not Job.objects.exists()


def test_nothing_is_looked_up_while_the_sync_is_off(member_client, settings):
    run_command("--limit", "1")
    settings.SYNC_CONTACT = ""
    SiteOptions.objects.update_or_create(pk=1, defaults={"contact": "operator@example.org"})
    import_history(member_client)
    member_client.get("/search/", {"q": "quiet harbour"})
    run_sync_jobs()
    assert get_titles() == ["Famous"]


def test_a_lookup_sends_no_members_text_and_hides_the_film_among_equally_known_ones(member_client, wiki):
    run_command("--limit", "1")
    wiki.requests.clear()
    import_history(member_client)
    run_sync_jobs()
    assert not any(word in str(wiki.requests) for word in ("Confidential", "member"))
    ids = [int(key[1:]) for key in wiki.requests[0].parameters["ids"].split("|")]
    assert ids == sorted(ids)
    assert [wiki.films[item_id].sitelinks for item_id in ids] == [2] * (1 + DECOY_COUNT)


def test_a_lookup_leaves_no_trace_in_the_run_log_or_the_syncs_status(member_client):
    run_command("--limit", "1")
    before = get_sync_status().summary, list(Run.objects.values())
    import_history(member_client)
    run_sync_jobs(max_count=1)
    assert not get_sync_status().is_running
    run_sync_jobs()
    assert (get_sync_status().summary, list(Run.objects.values())) == before
