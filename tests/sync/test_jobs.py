"""The sync in the background: its slices, its schedule and its admin page."""

from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import Permission

from recsite.accounts.models import SiteOptions
from recsite.catalog.models import Film
from recsite.core import locks
from recsite.jobs.models import Job, Run
from recsite.jobs.queue import call_job_function
from recsite.operations.worker import enqueue_due_jobs
from recsite.sync import runner, tasks
from recsite.sync.services import MissingContactError, enqueue_due_sync, get_sync_status, start_sync, stop_sync
from tests.support.factories import make_signed_in_client
from tests.support.loopback import Reply
from tests.sync.support import get_titles, run_sync_jobs, script_replies

pytestmark = pytest.mark.usefixtures("few_partitions")

ADMIN_URL = "/admin/sync/syncstate/"
SUNDAY = datetime(2027, 1, 3, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def short_slices(wiki, monkeypatch, settings):
    """Each job runs one round, which brings one of the three films."""
    monkeypatch.setattr(tasks, "SLICE_SECONDS", 0)
    monkeypatch.setattr(runner, "FILMS_PER_ROUND", 1)
    settings.RUN_JOBS_AFTER_REQUESTS = False
    for title in "ABC":
        wiki.add_film(title, plot="A plot.")


def count_jobs(name):
    return Job.objects.filter(name=name).count()


def test_a_slice_reports_progress_and_queues_a_recompute_and_the_next_slice():
    start_sync()
    run_sync_jobs(max_count=1)
    status = get_sync_status()
    assert (status.is_running, status.film_count, status.facts_done_count, status.plots_done_count) == (True, 3, 1, 1)
    assert Run.objects.get().message.startswith("Facts for 1 and plots for 1 of the 3 films listed so far.")
    assert (count_jobs("recompute"), count_jobs("sync_catalog")) == (1, 1)


def test_the_slices_complete_the_sync_leave_one_log_entry_and_recompute_at_the_start_and_end():
    start_sync()
    recompute_count = 0
    while run_sync_jobs(max_count=1):
        recompute_count += Job.objects.filter(name="recompute").delete()[0]
    assert (get_titles(), recompute_count, get_sync_status().is_running) == (list("ABC"), 2, False)
    assert Run.objects.get().message == "Finished. Films added: 3. Updated: 0. Descriptions written: 3."


def test_a_sync_that_changes_nothing_queues_no_recompute():
    for _ in range(2):
        Job.objects.all().delete()
        start_sync()
        run_sync_jobs()
    assert count_jobs("recompute") == 0


def test_starting_twice_queues_one_sync():
    start_sync()
    start_sync()
    run_sync_jobs(max_count=1)
    start_sync()
    assert count_jobs("sync_catalog") == 1


def test_a_stopped_sync_brings_nothing_more_until_it_is_started_again():
    start_sync()
    run_sync_jobs(max_count=1)
    stop_sync()
    call_job_function(Job(name="sync_catalog", arguments=[True]))  # as a slice that was running would queue
    assert get_titles() == ["A"]
    assert get_sync_status().summary.startswith("Stopped.")
    start_sync()
    run_sync_jobs()
    assert get_titles() == list("ABC")


@pytest.mark.parametrize("replies", [[Reply(status=503)] * 4, [Reply(status=429, headers={"Retry-After": 3600})]])
def test_after_an_outage_the_job_ends_and_the_worker_continues_it_later(wiki, clock, replies):
    script_replies(wiki, "query", replies)
    start_sync()
    run_sync_jobs()
    state = get_sync_status().state
    assert (Run.objects.get().outcome, Run.objects.get().message) == ("failed", state.error)
    enqueue_due_sync(state.resume_at - timedelta(seconds=1), is_scheduled=False)
    assert count_jobs("sync_catalog") == 0
    clock.sleep(3600)
    enqueue_due_sync(state.resume_at, is_scheduled=False)
    run_sync_jobs()
    assert (get_titles(), get_sync_status().state.error, Run.objects.get().outcome) == (list("ABC"), "", "done")


def test_a_slice_yields_to_the_command(wiki):
    start_sync()
    run_sync_jobs(max_count=1)
    with locks.acquire_lock(runner.SYNC_LOCK):
        run_sync_jobs()
    assert get_titles() == ["A"]
    assert get_sync_status().state.resume_at


@pytest.mark.parametrize(
    ("setting", "saved_options", "schedule", "expected_count"),
    [
        ("operator@example.org", {}, "0 4 * * 1", 1),
        ("operator@example.org", {}, "off", 0),
        ("", {"contact": "operator@example.org", "is_sync_enabled": True}, "0 4 * * 1", 1),
        ("", {"contact": "operator@example.org"}, "0 4 * * 1", 0),
        ("", {"is_sync_enabled": True}, "0 4 * * 1", 0),
    ],
)
def test_the_schedule_needs_a_contact_and_the_operators_consent(
    settings, setting, saved_options, schedule, expected_count
):
    settings.SYNC_CONTACT, settings.SYNC_SCHEDULE = setting, schedule
    SiteOptions.objects.update_or_create(pk=1, defaults=saved_options)
    enqueue_due_jobs(SUNDAY)
    assert count_jobs("sync_catalog") == 0
    enqueue_due_jobs(SUNDAY + timedelta(days=1))
    assert count_jobs("sync_catalog") == expected_count


def test_without_a_contact_neither_the_service_nor_a_queued_job_calls_wikimedia(wiki, settings, staff_client):
    start_sync()
    settings.SYNC_CONTACT = ""
    run_sync_jobs()
    with pytest.raises(MissingContactError):
        start_sync()
    assert "The sync needs a contact" in staff_client.post(ADMIN_URL, follow=True).text
    assert wiki.requests == []


def test_the_admins_buttons_start_and_stop_the_sync(staff_client):
    assert 'value="Sync now"' in staff_client.get(ADMIN_URL).text
    assert "A sync is waiting for the worker." in staff_client.post(ADMIN_URL, follow=True).text
    run_sync_jobs(max_count=1)
    assert 'id="facts" max="3" value="1"' in staff_client.get(ADMIN_URL).text
    assert "Stopped." in staff_client.post(ADMIN_URL, {"stop": "Stop"}, follow=True).text
    assert (count_jobs("sync_catalog"), Film.objects.count()) == (0, 1)


def test_staff_who_may_only_view_the_sync_cannot_start_it(member):
    member.is_staff = True
    member.save()
    assert make_signed_in_client(member).get(ADMIN_URL).status_code == 403
    member.user_permissions.add(Permission.objects.get(codename="view_syncstate"))
    client = make_signed_in_client(member)
    assert (client.get(ADMIN_URL).status_code, client.post(ADMIN_URL).status_code) == (200, 403)
    assert count_jobs("sync_catalog") == 0
