import os
import re
import signal
import stat
import zipfile
from argparse import ArgumentTypeError

import pytest
from django.core.management import CommandError, call_command
from django.http.request import validate_host

from recsite.catalog.models import Film
from recsite.engines.recompute import recompute_engines
from recsite.jobs.models import Heartbeat, Job
from recsite.jobs.queue import RECOMPUTE_JOB
from recsite.jobs.run_log import log_run
from recsite.operations.server.bind_address import BindAddress
from recsite.operations.startup import SAMPLE_RUN_NAME, load_initial_data
from tests.support.factories import make_film
from tests.support.fake_engines import Behavior, get_call_pids, set_behavior
from tests.support.fake_models import first_store
from tests.support.jobs import run_queued_jobs
from tests.support.site_process import wait_for_exit, wait_until


@pytest.mark.slow
def test_a_first_start_creates_a_private_directory_and_prints_the_first_admin_url(new_site):
    process = new_site.start_server("start", "--empty")
    banner = "".join(process.stdout.readline() for _ in range(4))
    assert f"http://127.0.0.1:{new_site.port}/\n" in banner
    assert str(new_site.data_directory) in banner
    assert new_site.get_status_code(re.search(r"/accounts/first-admin/\S+", banner)[0]) == 200
    assert stat.S_IMODE(new_site.data_directory.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("send_signal", "signal_number", "expected_code"),
    [
        pytest.param(os.killpg, signal.SIGINT, 0, marks=pytest.mark.slow),
        (os.kill, signal.SIGTERM, 0),
        pytest.param(os.kill, signal.SIGKILL, -signal.SIGKILL, marks=pytest.mark.slow),
    ],
)
def test_no_child_process_outlives_a_stop(site_process, send_signal, signal_number, expected_code):
    process = site_process.start_server("start", "--empty")
    wait_until(Heartbeat.objects.exists)
    send_signal(process.pid, signal_number)
    result = wait_for_exit(process)
    assert (result.returncode, result.stderr) == (expected_code, "")
    assert site_process.get_status_code("/healthz") is None


@pytest.mark.slow
def test_a_port_in_use_raises_an_error_that_names_it(site_process):
    site_process.start_server("serve")
    with pytest.raises(CommandError, match=f"127.0.0.1:{site_process.port}: Address already in use"):
        call_command("start", "--bind", f"127.0.0.1:{site_process.port}")


@pytest.mark.slow
def test_the_bind_address_is_an_allowed_host(site_process):
    site_process.start_server("serve", host="127.0.0.2")
    assert site_process.get_status_code("/films/", "127.0.0.2") == 200
    assert site_process.get_status_code("/films/", "127.0.0.2", {"Host": "elsewhere.example"}) == 400


def test_a_wildcard_bind_address_allows_any_ip_address_but_no_other_domain():
    patterns = BindAddress.parse("0.0.0.0:8000").get_allowed_hosts()
    assert validate_host("192.168.1.20", patterns)
    assert not validate_host("192.168.1.20.elsewhere.example", patterns)


@pytest.mark.parametrize("text", ["8000", "localhost", ":8000", "localhost:99999", "http://localhost:80", "[::1:80"])
def test_an_invalid_bind_address_is_rejected_with_an_example(text):
    with pytest.raises(ArgumentTypeError, match="must look like"):
        BindAddress.parse(text)


@pytest.mark.slow
def test_the_health_check_succeeds_on_a_private_https_site_with_no_models(site_process):
    site_process.start_server("serve", RECSITE_URL="https://films.example.org", RECSITE_ACCESS="private")
    assert site_process.get_status_code("/healthz", headers={"Host": "any.example"}) == 200
    assert site_process.get_status_code("/films/") != 200


def test_missing_models_are_preliminary_until_the_queued_recompute_has_run(fake_engines, queue, staff_client):
    make_film()
    load_initial_data(with_sample=True)
    assert first_store.get_version().metadata["preliminary"] is True
    assert "The fully trained one is on its way." in staff_client.get("/admin/operations/status/").text
    run_queued_jobs()
    assert first_store.get_version().metadata["preliminary"] is False
    assert "preliminary" not in staff_client.get("/admin/operations/status/").text


def test_a_preliminary_model_without_a_queued_recompute_gets_one_at_the_next_start(fake_engines, queue):
    make_film()
    load_initial_data(with_sample=True)
    Job.objects.all().delete()
    load_initial_data(with_sample=True)
    assert (Job.objects.get().name, len(get_call_pids("first"))) == (RECOMPUTE_JOB, 1)


def test_a_preliminary_model_never_replaces_a_trained_one(fake_engines, progress):
    call_command("recompute")
    recompute_engines(["first"], progress, preliminary=True)
    assert not first_store.get_version().is_preliminary


@pytest.mark.slow
def test_pages_are_served_while_the_first_models_are_built(site_process):
    make_film()
    set_behavior("first", Behavior.BLOCK)
    site_process.start_server("start")
    assert (site_process.get_status_code("/films/"), first_store.get_model()) == (200, None)


def test_a_site_with_films_and_models_is_not_modified(fake_engines):
    make_film()
    call_command("recompute")
    load_initial_data(with_sample=True)
    assert (Film.objects.count(), len(get_call_pids("first"))) == (1, 1)


@pytest.mark.slow
def test_an_interrupted_sample_load_is_retried(fake_engines):
    with pytest.raises(KeyboardInterrupt), log_run(SAMPLE_RUN_NAME):  # noqa: PT012
        make_film()
        raise KeyboardInterrupt
    load_initial_data(with_sample=True)
    assert Film.objects.count() >= 200
    assert first_store.get_model() == "Build 1"


@pytest.mark.slow
def test_start_backs_up_an_older_database_before_it_migrates(new_site):
    new_site.check_output("migrate", "catalog")
    assert "Run `recsite migrate`" in new_site.run_command("serve", "--bind", f"127.0.0.1:{new_site.port}").stderr
    new_site.start_server("start", "--empty")
    [backup_path] = (new_site.data_directory / "backups").glob("before-migration-*.zip")
    with zipfile.ZipFile(backup_path) as archive:
        assert "tables/accounts_user.jsonl" in archive.namelist()
        assert "tables/ratings_rating.jsonl" not in archive.namelist()
    assert new_site.get_status_code("/films/") == 200
