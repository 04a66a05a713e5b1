from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from recsite.catalog.models import Film, Keyword
from recsite.core import locks
from recsite.engines.recompute import RECOMPUTE_LOCK
from recsite.engines.registry import ENGINES
from recsite.jobs.models import Run
from recsite.jobs.run_log import KILLED_MESSAGE, get_last_run
from recsite.ratings.models import Rating
from recsite.ratings.services import TimestampedRating, rate_film, save_rating, set_privacy
from tests.support.factories import make_dataset, make_film
from tests.support.fake_engines import Behavior, get_call_pids, set_behavior
from tests.support.fake_models import first_store, second_store
from tests.support.site_process import wait_for_exit, wait_until

pytestmark = pytest.mark.usefixtures("fake_engines")


def get_engines_rebuilt_after(apply_change):
    call_command("recompute")
    apply_change()
    call_command("recompute", "--if-changed")
    return [name for name in ("first", "second") if len(get_call_pids(name)) == 2]


def test_unchanged_inputs_are_skipped():
    make_dataset([{make_film(): 4}])
    assert get_engines_rebuilt_after(lambda: None) == []
    assert get_last_run("recompute first").outcome == Run.Outcome.SKIPPED


def test_a_changed_rating_rebuilds_only_the_engine_that_uses_ratings(member):
    set_privacy(member, "anonymous")
    film = make_film()
    save_rating(member, film.pk, TimestampedRating(4, None))
    assert get_engines_rebuilt_after(lambda: save_rating(member, film.pk, TimestampedRating(2, None))) == ["first"]


def test_a_member_who_stops_sharing_rebuilds_every_engine(member, django_user_model):
    django_user_model.objects.update(privacy="anonymous")
    assert get_engines_rebuilt_after(lambda: django_user_model.objects.update(privacy="private")) == ["first", "second"]


def test_a_private_rating_rebuilds_no_engine(member):
    film = make_film()
    assert get_engines_rebuilt_after(lambda: rate_film(member, film.pk, 2)) == []


@pytest.mark.parametrize(
    "apply_change",
    [
        lambda film: Film.objects.update(description="A thief plans one last job."),
        lambda film: Film.objects.update(status=Film.Status.WITHDRAWN),
        lambda film: film.genres.clear(),
        lambda film: Keyword.objects.create(film=film, name="heist"),
        lambda film: make_dataset([{film: 4}]),
    ],
)
def test_a_change_to_the_catalog_or_the_datasets_rebuilds_every_engine(apply_change):
    film = make_film(genres=["Crime"])
    assert get_engines_rebuilt_after(lambda: apply_change(film)) == ["first", "second"]


def test_an_engine_that_uses_no_aggregates_is_rebuilt_for_films_but_not_for_ratings(member):
    ENGINES["second"] = replace(ENGINES["second"], uses_aggregates=False)
    film = make_film()
    assert get_engines_rebuilt_after(lambda: (make_dataset([{film: 4}]), set_privacy(member, "anonymous"))) == ["first"]
    make_film("Thief")
    call_command("recompute", "--if-changed")
    assert len(get_call_pids("second")) == 2


def test_a_damaged_model_is_rebuilt_though_nothing_changed():
    assert get_engines_rebuilt_after(lambda: (second_store.directory / "current").write_text("lost")) == ["second"]


def test_a_failed_sentence_model_download_is_retried(settings):
    settings.TEXT_MODEL = "some/model"
    set_behavior("second", Behavior.TEXT_MODEL_ERROR)
    assert get_engines_rebuilt_after(lambda: None) == ["second"]


def test_one_engine_that_crashes_does_not_stop_the_next():
    set_behavior("first", Behavior.RAISE)
    with pytest.raises(CommandError, match="first: Unexpected ZeroDivisionError: injected"):
        call_command("recompute")
    assert second_store.get_model() == "Build 1"
    assert "fake_engines.py" in get_last_run("recompute first").traceback


def test_insufficient_data_is_not_a_failure(capsys):
    set_behavior("first", Behavior.INSUFFICIENT_DATA)
    call_command("recompute")
    assert "first: There are no films." in capsys.readouterr().err


def test_under_cron_a_recompute_prints_nothing(site_process):
    result = site_process.run_command("recompute")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert first_store.get_model() == "Build 1"


@pytest.mark.slow
def test_a_running_recompute_allows_ratings_and_rejects_a_second_recompute(site_process, member_client):
    film = make_film()
    set_behavior("first", Behavior.BLOCK)
    process = site_process.spawn_command("recompute")
    wait_until(lambda: get_call_pids("first"))
    member_client.post(f"/films/{film.pk}/rate/", {"stars": 4.5})
    with pytest.raises(CommandError, match="Another recompute is running"):
        call_command("recompute")
    set_behavior("first", Behavior.SUCCEED)
    assert wait_for_exit(process).returncode == 0
    assert Rating.objects.get().stars == 4.5


def test_a_killed_recompute_frees_the_lock_and_leaves_the_previous_model(site_process, staff_client):
    call_command("recompute")
    set_behavior("first", Behavior.SIGKILL)
    site_process.run_command("recompute")
    wait_until(lambda: not locks.is_lock_held(RECOMPUTE_LOCK))
    assert first_store.get_model() == "Build 1"
    assert f"Recompute first: {KILLED_MESSAGE}" in staff_client.get("/admin/operations/status/").text


@pytest.mark.slow
def test_an_engine_that_kills_the_process_goes_last_next_time(site_process):
    set_behavior("first", Behavior.SIGKILL)
    site_process.run_command("recompute")
    assert second_store.get_model() is None
    site_process.run_command("recompute")
    assert second_store.get_model() == "Build 1"


@pytest.mark.slow
def test_a_model_that_does_not_fit_on_the_disk_leaves_its_previous_version_and_other_engines_intact(site_process):
    call_command("recompute")
    set_behavior("first", Behavior.DISK_FULL)
    result = site_process.run_command("recompute")
    assert (result.returncode, result.stderr) == (1, "CommandError: first: File too large.\n")
    assert (first_store.get_model(), second_store.get_model()) == ("Build 1", "Build 2")
    assert sorted(path.name for path in first_store.directory.iterdir()) == [
        first_store.version.directory.name,
        "current",
    ]
