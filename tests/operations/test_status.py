import pytest
from django.contrib.auth.models import Permission
from django.core.management import CommandError, call_command
from django.utils import timezone

from recsite.core import locks
from recsite.jobs.models import Run
from recsite.operations import worker
from tests.support.factories import count_queries, make_film
from tests.support.fake_engines import Behavior, get_call_pids, set_behavior
from tests.support.fake_models import first_store

pytestmark = pytest.mark.usefixtures("fake_engines")
STATUS_URL = "/admin/operations/status/"


def test_each_model_shows_its_age_size_and_summary(staff_client):
    call_command("recompute", "first")
    page = staff_client.get(STATUS_URL).text
    assert all(text in page for text in ("0\xa0minutes", "800\xa0bytes", "Build 1", "No model."))


def test_the_next_run_and_the_films_without_a_description_are_shown(staff_client):
    make_film("Heat")
    make_film("Jaws", description="A shark closes the beach.")
    page = staff_client.get(STATUS_URL).text
    assert "03:30 UTC" in page
    assert "1 of 2" in page


def test_the_worker_is_alive_while_it_has_a_recent_heartbeat_and_holds_its_lock(staff_client):
    with locks.acquire_lock(worker.WORKER_LOCK):
        assert "The worker is not running" in staff_client.get(STATUS_URL).text
        worker.enqueue_due_jobs(timezone.now())
        assert "The worker is not running" not in staff_client.get(STATUS_URL).text
    assert "The worker is not running" in staff_client.get(STATUS_URL).text


def test_a_failure_is_shown_until_its_task_succeeds(staff_client):
    set_behavior("first", Behavior.RAISE)
    with pytest.raises(CommandError):
        call_command("recompute", "first")
    assert "Recompute first: Unexpected ZeroDivisionError" in staff_client.get(STATUS_URL).text
    assert "Traceback" in staff_client.get(f"{STATUS_URL}{Run.objects.get().pk}/change/").text
    set_behavior("first", Behavior.SUCCEED)
    call_command("recompute", "first")
    assert "Recompute first: Unexpected" not in staff_client.get(STATUS_URL).text


def test_a_damaged_model_is_explained_and_does_not_fail_the_health_check(staff_client):
    call_command("recompute")
    next(first_store.directory.glob("*/numbers.npy")).write_bytes(b"")
    assert "The first model cannot be used" in staff_client.get(STATUS_URL).text
    assert staff_client.get("/healthz").status_code == 200


def test_a_missing_sentence_model_is_explained(staff_client):
    set_behavior("first", Behavior.TEXT_MODEL_ERROR)
    call_command("recompute")
    assert "The hub is unreachable." in staff_client.get(STATUS_URL).text


def test_recompute_now_rebuilds_though_nothing_changed(staff_client):
    call_command("recompute")
    assert staff_client.post(STATUS_URL).status_code == 302
    assert len(get_call_pids("first")) == 2


def test_members_neither_see_the_page_nor_recompute(member_client):
    assert member_client.get(STATUS_URL).url.startswith("/admin/login/")
    member_client.post(STATUS_URL)
    assert not get_call_pids("first")


def test_staff_with_only_the_view_permission_cannot_recompute(other, other_client):
    other.is_staff = True
    other.save()
    other.user_permissions.add(Permission.objects.get(codename="view_status"))
    assert other_client.get(STATUS_URL).status_code == 200
    assert other_client.post(STATUS_URL).status_code == 403


def test_a_longer_run_log_takes_no_more_queries(staff_client):
    call_command("recompute")
    staff_client.get(STATUS_URL)
    initial_query_count = count_queries(staff_client, STATUS_URL)
    call_command("recompute")
    assert count_queries(staff_client, STATUS_URL) == initial_query_count
