import hashlib
from dataclasses import replace

import pytest
from django.core.management import call_command

from recsite.accounts.models import SiteOptions, User
from recsite.accounts.site_options import get_site_name
from recsite.catalog.models import Film, Poster
from recsite.imports import downloads, recommended
from recsite.imports.models import DataImport
from recsite.jobs.models import Job
from recsite.jobs.queue import RECOMPUTE_JOB, call_job_function
from recsite.ratings.models import Dataset
from tests.imports.files import MOVIES_CSV, RATINGS_CSV, build_zip
from tests.support.factories import make_dataset, make_film
from tests.support.loopback import Reply, serve_on_loopback

ARCHIVE = build_zip({"ml-32m/movies.csv": MOVIES_CSV, "ml-32m/ratings.csv": RATINGS_CSV})
CONTACT = "operator@example.org"


@pytest.fixture(autouse=True)
def grouplens_files(settings, monkeypatch):
    """The recommended set, on loopback, for a machine that can train it."""
    settings.RUN_JOBS_AFTER_REQUESTS = False
    files = {"/ml-32m.zip": ARCHIVE, "/ml-32m.zip.md5": hashlib.md5(ARCHIVE).hexdigest().encode()}
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(recommended, "get_memory_bytes", lambda: 8 * recommended.GIB)
    largest, smallest = recommended.RECOMMENDED_SETS
    monkeypatch.setattr(recommended, "RECOMMENDED_SETS", (replace(largest, min_disk_bytes=0), smallest))
    with serve_on_loopback(lambda request: Reply(files[request.path])) as url:
        download = replace(downloads.DOWNLOADS["ml-32m"], urls=(f"{url}/ml-32m.zip",))
        monkeypatch.setitem(downloads.DOWNLOADS, "ml-32m", download)
        yield files


@pytest.fixture
def demo(db):
    make_dataset([{make_film("Demo film"): 4}], recommended.DEMO_DATASET_NAME)


def save_setup(client, **fields):
    return client.post("/setup/", {"name": "Film club"} | fields)


def get_job_names():
    return sorted(Job.objects.values_list("name", flat=True))


def get_dataset_names():
    return sorted(Dataset.objects.values_list("name", flat=True))


def run_jobs_except_recompute():
    while job := Job.objects.exclude(name=RECOMPUTE_JOB).order_by("pk").first():
        job.delete()
        call_job_function(job)


def test_only_an_admin_can_open_or_save_the_page(client, member_client):
    User.objects.update(is_staff=True)
    assert [client.get("/setup/").status_code, save_setup(client).status_code] == [302, 302]
    assert [member_client.get("/setup/").status_code, save_setup(member_client).status_code] == [403, 403]
    assert member_client.post("/setup/", {"update_sample": ""}).status_code == 403


@pytest.mark.parametrize("path", ["/admin/", "/admin/operations/status/"])
def test_the_admin_links_to_the_page(staff_client, path):
    assert 'href="/setup/"' in staff_client.get(path).text


def test_nothing_is_chosen_by_default(staff_client):
    assert " checked" not in staff_client.get("/setup/").text
    save_setup(staff_client)
    assert get_job_names() == []


def test_the_name_shows_as_text_in_the_header_the_title_and_the_admin(staff_client):
    save_setup(staff_client, name="<Ciné>\n club")
    page = staff_client.get("/films/").text
    assert "· &lt;Ciné&gt; club</title>" in page
    assert ">&lt;Ciné&gt; club</a>" in page
    assert "&lt;Ciné&gt; club admin" in staff_client.get("/admin/").text


def test_reading_the_name_takes_no_query(staff_client, django_assert_num_queries):
    save_setup(staff_client)
    with django_assert_num_queries(0):
        assert get_site_name() == "Film club"


def test_a_restore_brings_back_the_name(transactional_db, staff_client, tmp_path, data_dir):
    (data_dir / "secret_key").write_text("key")
    save_setup(staff_client)
    call_command("backup", tmp_path / "backup.zip")
    save_setup(staff_client, name="Another name")
    call_command("restore", tmp_path / "backup.zip", "--overwrite")
    assert get_site_name() == "Film club"


@pytest.mark.parametrize(
    ("fields", "expected_error"),
    [
        ({"name": " "}, "required"),
        ({"name": "x" * 41}, "at most 40"),
        ({"contact": "the front desk"}, "must be an email address"),
        ({"is_sync_enabled": "on"}, "Wikimedia asks every client"),
        ({"are_posters_enabled": "on"}, "Wikimedia asks every client"),
    ],
)
def test_invalid_input_saves_and_starts_nothing(staff_client, fields, expected_error):
    assert expected_error in save_setup(staff_client, install_ratings="on", **fields).text
    assert (SiteOptions.objects.count(), get_job_names()) == (0, [])


def test_saving_twice_starts_each_task_once(staff_client, settings, demo):
    settings.WIKIMEDIA_IMAGE_HOSTS = ["images.example"]
    for _ in range(2):
        save_setup(staff_client, contact=CONTACT, is_sync_enabled="on", are_posters_enabled="on", install_ratings="on")
    assert get_job_names() == ["refresh_posters", "run_import", "sync_catalog"]
    page = staff_client.get("/setup/").text
    assert "A sync is waiting for the worker." in page
    assert "The worker is not running" in page


def test_turning_the_sync_off_stops_it(staff_client):
    save_setup(staff_client, contact=CONTACT, is_sync_enabled="on")
    save_setup(staff_client, contact=CONTACT)
    assert get_job_names() == []


def test_turning_posters_off_keeps_only_those_of_the_settings_hosts(staff_client, settings):
    settings.WIKIMEDIA_IMAGE_HOSTS, settings.POSTER_HOSTS = ["images.example"], ["own.example"]
    save_setup(staff_client, contact=CONTACT, are_posters_enabled="on")
    for host in ("images.example", "own.example"):
        Poster.objects.create(source_url=f"https://{host}/heat.jpg", key="a" * 32)
    save_setup(staff_client)
    assert Poster.objects.get().source_url == "https://own.example/heat.jpg"


def test_the_contact_setting_is_shown_but_neither_changed_nor_saved(staff_client, settings):
    settings.SYNC_CONTACT = CONTACT
    assert CONTACT in staff_client.get("/setup/").text
    save_setup(staff_client, contact="other@example.org")
    assert (SiteOptions.objects.get().contact, get_job_names()) == ("", ["sync_catalog"])


def test_the_page_states_the_terms_of_posters_and_ratings(staff_client):
    page = staff_client.get("/setup/").text
    assert all(text in page for text in ("posters are copyrighted", "commercial use needs", "240 MB"))


def test_the_recommended_set_replaces_the_demo_once_it_is_in(staff_client, demo):
    save_setup(staff_client, install_ratings="on")
    assert get_dataset_names() == ["MovieLens demo"]
    run_jobs_except_recompute()
    assert (get_dataset_names(), get_job_names()) == (["ml-32m"], ["recompute"])
    assert "ml-32m) is installed" in staff_client.get("/setup/").text
    save_setup(staff_client, install_ratings="on")
    assert DataImport.objects.count() == 1


def test_a_failed_download_keeps_the_demo_and_can_be_retried(staff_client, demo, grouplens_files):
    grouplens_files["/ml-32m.zip"] = b"corrupt"
    save_setup(staff_client, install_ratings="on")
    run_jobs_except_recompute()
    assert get_dataset_names() == ["MovieLens demo"]
    assert "does not match its published checksum" in staff_client.get("/setup/").text
    grouplens_files["/ml-32m.zip"] = ARCHIVE
    save_setup(staff_client, install_ratings="on")
    run_jobs_except_recompute()
    assert get_dataset_names() == ["ml-32m"]


def test_a_set_that_is_in_already_is_not_downloaded_again(staff_client, demo):
    make_dataset([{Film.objects.get(): 3}], "ml-32m")
    save_setup(staff_client, install_ratings="on")
    run_jobs_except_recompute()
    assert (get_dataset_names(), DataImport.objects.count()) == (["ml-32m"], 0)


def test_a_small_machine_is_offered_a_set_that_it_can_train(staff_client, monkeypatch):
    monkeypatch.setattr(recommended, "get_memory_bytes", lambda: 2 * recommended.GIB)
    assert "Import MovieLens (ml-latest-small)" in staff_client.get("/setup/").text


def test_the_set_is_refused_without_enough_disk_space(staff_client, monkeypatch):
    oversized_set = replace(recommended.RECOMMENDED_SETS[0], min_disk_bytes=2**62)
    monkeypatch.setattr(recommended, "RECOMMENDED_SETS", (oversized_set,))
    assert "of disk space, and" in save_setup(staff_client, install_ratings="on").text
    assert get_job_names() == []


def test_the_sample_button_queues_one_update_and_shows_its_result(staff_client, settings, tmp_path):
    settings.ASSETS_DIR = tmp_path
    (tmp_path / "fixtures").mkdir()
    (tmp_path / "fixtures" / "films.csv").write_text("title,year,genres_by\nHeat,1995,model\nFog,1980,model\n")
    for _ in range(2):
        staff_client.post("/setup/", {"update_sample": ""})
    assert get_job_names() == ["update_sample"]
    run_jobs_except_recompute()
    assert "Films: 2 new, 0 updated" in staff_client.get("/setup/").text
    assert get_job_names() == ["recompute"]
