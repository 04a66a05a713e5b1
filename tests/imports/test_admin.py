import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.services import IMPORT_LOCK
from recsite.core import locks
from recsite.imports.admin import forms
from recsite.imports.models import DataImport
from recsite.imports.services import run_import
from recsite.imports.uploads import confirm_import
from recsite.jobs.models import Job
from recsite.jobs.queue import RECOMPUTE_JOB, call_job_function
from recsite.ratings.models import Dataset, Rating
from tests.imports.files import (
    EXPECTED_RATINGS,
    MOVIES_CSV,
    RATINGS_CSV,
    build_zip,
    get_duplicate_pairs,
    get_film_titles,
    get_published_ratings,
    import_files,
)
from tests.member_data.uploads import get_stars_by_title, import_upload, make_ratings_csv
from tests.support.factories import count_queries, make_film

IMPORTS_URL = "/admin/transfer/dataimport/"
DUPLICATES_URL = "/admin/catalog/duplicatecandidate/"
HARBOUR_CSV = "title,year,overview\nHarbour,2018,A ferryman waits.\n"
CLUB_FILES = {"movies.csv": MOVIES_CSV, "ratings.csv": RATINGS_CSV + "3,1,<b>,\n"}


@pytest.fixture(autouse=True)
def jobs_stay_queued(settings):
    settings.RUN_JOBS_AFTER_REQUESTS = False


def post_uploads(client, files):
    uploads = [
        SimpleUploadedFile(name, text.encode() if isinstance(text, str) else text) for name, text in files.items()
    ]
    return client.post(f"{IMPORTS_URL}add/", {"uploads": uploads}, follow=True)


def get_import_url():
    return f"{IMPORTS_URL}{DataImport.objects.get().pk}/change/"


def test_an_upload_is_previewed_and_changes_nothing(staff_client):
    preview = post_uploads(staff_client, {"club.zip": build_zip(CLUB_FILES)}).text
    assert all(text in preview for text in ("MovieLens films", "3 new", "3 ratings by 2 raters", "&lt;b&gt;"))
    assert not get_film_titles()


def test_confirming_queues_a_job_that_imports_and_then_queues_a_recompute(staff_client):
    post_uploads(staff_client, CLUB_FILES)
    response = staff_client.post(get_import_url(), {"confirm": ""}, follow=True)
    assert ("<progress" in response.text, response["Refresh"], get_film_titles()) == (True, "2", [])
    call_job_function(Job.objects.get())
    assert "Receipt" in staff_client.get(get_import_url()).text
    assert (get_published_ratings(), Job.objects.latest("id").name) == (EXPECTED_RATINGS, RECOMPUTE_JOB)
    assert not DataImport.objects.get().upload_directory.exists()


def test_the_rejected_rows_can_be_downloaded(staff_client):
    post_uploads(staff_client, CLUB_FILES)
    rows = staff_client.get(get_import_url().replace("change/", "refused.csv")).text.splitlines()
    assert rows[1:] == ["ratings.csv,5,the rating '<b>' is not a number,3 | 1 | <b> |"]


def test_an_option_can_be_set_without_uploading_again(staff_client):
    response = post_uploads(staff_client, CLUB_FILES | {"ratings.csv": "user,movieId,rating,date\n1,1,4,01/03/2015\n"})
    assert "the day or the month could come first" in response.text
    assert "1 rating by 1 rater." in staff_client.post(get_import_url(), {"dates": "day-first"}, follow=True).text


def test_an_upload_that_failed_its_preview_cannot_be_confirmed(staff_client):
    post_uploads(staff_client, {"notes.txt": "Nothing here."})
    staff_client.post(get_import_url(), {"confirm": ""})
    assert not Job.objects.exists()


def test_an_upload_over_the_size_limit_is_rejected(staff_client, monkeypatch):
    monkeypatch.setattr(forms, "MAX_UPLOAD_BYTES", 10)
    assert "over the limit" in post_uploads(staff_client, CLUB_FILES).text
    assert not DataImport.objects.exists()


def test_an_import_whose_process_exited_is_shown_as_interrupted(staff_client):
    DataImport.objects.create(name="club", state="writing")
    assert "was interrupted" in staff_client.get(get_import_url()).text
    with locks.acquire_lock(IMPORT_LOCK):  # held by another import
        assert "was interrupted" in staff_client.get(get_import_url()).text


@pytest.mark.parametrize("entry_point", ["admin", "command"])
def test_a_running_import_keeps_refreshing_until_its_report_is_stored(
    staff_client, member, monkeypatch, tmp_path, entry_point
):
    import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    responses, update_fields = [], DataImport.update_fields

    def get_page_and_update_fields(data_import, **fields):
        if fields.get("state") == "done":
            responses.append(staff_client.get(get_import_url()))
        update_fields(data_import, **fields)

    monkeypatch.setattr(DataImport, "update_fields", get_page_and_update_fields)
    if entry_point == "admin":
        post_uploads(staff_client, {"films.csv": HARBOUR_CSV})
        staff_client.post(get_import_url(), {"confirm": ""})
        call_job_function(Job.objects.get())
    else:
        (path := tmp_path / "films.csv").write_text(HARBOUR_CSV)
        call_command("import_data", path, stdout=io.StringIO())
    assert [("was interrupted" in response.text, "Refresh" in response) for response in responses] == [(False, True)]
    assert "Receipt" in staff_client.get(get_import_url()).text


def test_an_import_that_finishes_during_the_request_shows_its_report(staff_client, monkeypatch):
    DataImport.objects.create(name="club", state="writing")
    is_lock_held = locks.is_lock_held

    def finish_import_and_check_lock(lock_name):
        DataImport.objects.update(state="done")
        return is_lock_held(lock_name)

    monkeypatch.setattr(locks, "is_lock_held", finish_import_and_check_lock)
    assert "Receipt" in staff_client.get(get_import_url()).text


def test_a_concurrent_second_confirmation_does_not_queue_the_import_again(staff_client):
    post_uploads(staff_client, CLUB_FILES)
    stale_import = DataImport.objects.get()
    staff_client.post(get_import_url(), {"confirm": ""})
    run_import(stale_import.pk)
    confirm_import(stale_import)
    assert DataImport.objects.get().state == "done"


@pytest.mark.parametrize("action", ["import", "save", "approve"])
def test_waiting_rows_are_retried_by_a_job(staff_client, member, action):
    import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    if action == "import":
        post_uploads(staff_client, {"films.csv": HARBOUR_CSV})
        staff_client.post(get_import_url(), {"confirm": ""})
        call_job_function(Job.objects.get())
    elif action == "save":
        inlines = {
            f"{name}-{count}_FORMS": 0 for name in ("titles", "credits", "keywords") for count in ("TOTAL", "INITIAL")
        }
        fields = {"title": "Harbour", "year": 2018, "status": "listed", "description_kind": "plot"}
        staff_client.post("/admin/catalog/film/add/", fields | inlines)
    else:
        film = make_film("Harbour", 2018, status="pending")
        staff_client.post("/admin/catalog/film/", {"action": "approve", "_selected_action": film.pk})
    assert get_stars_by_title(member) == {}
    call_job_function(Job.objects.get(name="retry_waiting_rows"))
    assert get_stars_by_title(member) == {"Harbour": 4}


def test_the_command_retries_waiting_rows_without_a_worker(member, tmp_path):
    import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    (path := tmp_path / "films.csv").write_text(HARBOUR_CSV)
    call_command("import_data", path, stdout=io.StringIO())
    assert get_stars_by_title(member) == {"Harbour": 4}


def test_staff_without_the_permission_can_neither_import_nor_merge(staff_client, other, other_client):
    post_uploads(staff_client, CLUB_FILES)
    pair = DuplicateCandidate.objects.create(other=make_film(), film=make_film())
    other.is_staff = True
    other.save()
    for url in (
        f"{IMPORTS_URL}add/",
        get_import_url(),
        get_import_url().replace("change/", "refused.csv"),
        f"{DUPLICATES_URL}{pair.pk}/decide/",
    ):
        assert other_client.post(url, {"confirm": "", "keep": pair.film_id}).status_code == 403


def test_deleting_a_dataset_unpublishes_it_and_queues_the_removal_of_its_ratings(staff_client, tmp_path):
    import_files(tmp_path / "club", CLUB_FILES)
    staff_client.post(f"/admin/ratings/dataset/{Dataset.objects.get().pk}/delete/", {"post": "yes"})
    assert (get_published_ratings(), Rating.objects.count()) == ([], 3)
    assert Job.objects.get().name == "remove_datasets"
    call_job_function(Job.objects.get())
    assert (Rating.objects.count(), len(get_film_titles()), Job.objects.latest("id").name) == (0, 3, RECOMPUTE_JOB)


@pytest.fixture
def pair(db, tmp_path):
    make_film("Emma", 1997)
    import_files(tmp_path / "plots", {"plots.csv": "title,year,plot\nEmma,1996,A matchmaker.\n"})
    return DuplicateCandidate.objects.get()


def test_a_merged_pair_stays_merged_after_another_import(staff_client, pair, tmp_path):
    staff_client.post(f"{DUPLICATES_URL}{pair.pk}/decide/", {"keep": pair.other_id, "confirmed": "Merge"})
    import_files(tmp_path / "plots", {})
    assert (len(get_film_titles()), get_duplicate_pairs(), Film.objects.listed().get().description) == (
        1,
        [],
        "A matchmaker.",
    )


def test_a_dismissed_pair_stays_dismissed_after_another_import(staff_client, pair, tmp_path):
    staff_client.post(f"{DUPLICATES_URL}{pair.pk}/decide/", {"keep": "both"})
    import_files(tmp_path / "plots", {})
    assert (len(get_film_titles()), get_duplicate_pairs()) == (2, [])


def test_selected_pairs_are_merged_into_the_older_film(staff_client, pair):
    staff_client.post(DUPLICATES_URL, {"action": "merge_into_older", "_selected_action": pair.pk, "confirmed": "Merge"})
    assert get_film_titles() == ["Emma (1997)"]


def test_a_merge_is_rejected_while_the_import_lock_is_held(staff_client, pair, monkeypatch):
    monkeypatch.setattr(locks, "SHORT_TIMEOUT_SECONDS", 0)
    with locks.acquire_lock(IMPORT_LOCK):
        response = staff_client.post(
            f"{DUPLICATES_URL}{pair.pk}/decide/", {"keep": pair.other_id, "confirmed": "Merge"}, follow=True
        )
    assert ("An import is running" in response.text, len(get_film_titles())) == (True, 2)


def test_staff_can_add_a_duplicate_candidate(staff_client):
    staff_client.post(f"{DUPLICATES_URL}add/", {"film": make_film("Heat").pk, "other": make_film("Hot").pk})
    assert get_duplicate_pairs() == [("Heat (1995)", "Hot (1995)")]


@pytest.mark.parametrize("url", [IMPORTS_URL, DUPLICATES_URL])
def test_more_rows_add_no_queries(staff_client, url):
    def add_rows_and_count_queries():
        DuplicateCandidate.objects.create(other=make_film(), film=make_film())
        DataImport.objects.create(name="club", state="done")
        return count_queries(staff_client, url)

    add_rows_and_count_queries()
    assert add_rows_and_count_queries() == add_rows_and_count_queries()


def test_a_non_numeric_film_id_gives_a_form_error(staff_client):
    html = staff_client.post(f"{DUPLICATES_URL}add/", {"film": "x", "other": make_film().pk}).text
    assert "Select a valid choice" in html
    assert not DuplicateCandidate.objects.exists()


def test_a_merge_waits_for_confirmation(staff_client, pair):
    requests = [
        (f"{DUPLICATES_URL}{pair.pk}/decide/", {"keep": pair.other_id}),
        (DUPLICATES_URL, {"action": "merge_into_older", "_selected_action": pair.pk}),
    ]
    for url, data in requests:
        page = staff_client.post(url, data).text
        assert "Keep <strong>Emma (1997)</strong>" in page
        assert all(f'name="{name}" value="{value}"' in page for name, value in data.items())
    assert len(get_film_titles()) == 2
