"""Backward compatibility: each released backup is restored, which runs every later migration on it."""

import pytest
from django.contrib.sessions.models import Session
from django.core.management import call_command

from recsite.accounts.models import Invitation, User
from recsite.catalog.models import Film
from recsite.jobs.models import Job
from recsite.jobs.queue import call_job_function
from recsite.member_data.models import HistoryImport
from recsite.ratings.models import FilmFlag, Rating
from recsite.ratings.queries import get_history
from recsite.ratings.services import set_privacy
from tests.operations import dump
from tests.support.factories import PASSWORD, make_film

RELEASED_BACKUPS = {path.stem: path for path in sorted(dump.FORMATS_DIRECTORY.glob("*.zip"))}
VERSIONS = [*RELEASED_BACKUPS, "unreleased"]
# The 0.1.0 backup holds only films, ratings and one member.
complete_backups = pytest.mark.parametrize("version", [version for version in VERSIONS if version != "0.1.0"])


@pytest.fixture(autouse=True)
def restored_backup(version, transactional_db, tmp_path, settings, data_dir):
    path = RELEASED_BACKUPS.get(version, tmp_path / "unreleased.zip")
    if version not in RELEASED_BACKUPS:
        dump.write_backup(path)
    call_command("restore", path, "--overwrite")
    call_command("migrate", "--check")
    if (secret_key_path := data_dir / "secret_key").exists():
        settings.SECRET_KEY = secret_key_path.read_text()


def get_stars_by_title(username):
    stars = get_history(User.objects.get(username=username)).stars
    return {Film.objects.get(pk=film_id).title: value for film_id, value in stars.items()}


@pytest.mark.parametrize(
    "version", [VERSIONS[0], *(pytest.param(version, marks=pytest.mark.slow) for version in VERSIONS[1:])]
)
def test_films_ratings_lists_and_passwords_are_intact(client):
    rating = Rating.objects.get(rater__member__username="member")
    assert (rating.film.title, rating.stars, rating.timestamp) == ("Heat", 4.5, 1425168000)
    assert Rating.objects.filter(rater__dataset__published=True).count() == 10
    assert FilmFlag.objects.get(kind="watchlist").film.title == "Amélie"
    assert client.post("/accounts/login/", {"username": "member", "password": PASSWORD}).status_code == 302
    assert "Michael Mann" in client.get(Film.objects.get(title="Heat").get_absolute_url()).text


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.slow
def test_only_members_who_opted_in_count_in_an_average(version):
    sharing_members = [user.username for user in User.objects.all() if user.shares_ratings]
    assert sharing_members == ([] if version == "0.1.0" else ["sharing"])
    heat = Film.objects.get(title="Heat")
    stars = [3, 3.5, 4, 4.5, 5] + [3] * len(sharing_members)
    assert (heat.rating_count, heat.rating_mean) == (len(stars), pytest.approx(sum(stars) / len(stars)))
    set_privacy(User.objects.get(username="member"), User.Privacy.ANONYMOUS)
    heat.refresh_from_db()
    assert heat.rating_mean == pytest.approx((sum(stars) + 4.5) / (len(stars) + 1))


@complete_backups
@pytest.mark.slow
def test_the_session_token_and_invitation_still_work(client, settings):
    settings.ACCESS = "private"
    assert client.get(Invitation.objects.get().get_absolute_url()).status_code == 200
    ratings = client.get("/api/v1/me/ratings", headers={"Authorization": f"Bearer {dump.TOKEN}"}).json()["ratings"]
    assert {rating["film"]["title"]: rating["stars"] for rating in ratings} == {"Heat": 3, "Amélie": 5}
    client.cookies["sessionid"] = Session.objects.get().session_key
    assert "You are sharing," in client.get("/accounts/").text
    assert client.get(Film.objects.get(title="Harbour Lights").get_absolute_url()).status_code == 200


@complete_backups
@pytest.mark.slow
def test_every_queued_job_runs():
    jobs = list(Job.objects.order_by("pk"))
    assert len(jobs) >= 8
    make_film("Stalker", 1979)
    for job in jobs:
        call_job_function(job)
    assert get_stars_by_title("sharing")["Stalker"] == 4.5


@complete_backups
@pytest.mark.slow
def test_an_import_keeps_its_waiting_rows_and_can_be_undone(client):
    upload = HistoryImport.objects.get()
    assert {entry.title: entry.outcome for entry in upload.rows.waiting()} == {
        "Solaris": "doubtful",
        "Stalker": "unmatched",
    }
    client.force_login(upload.member)
    client.post(f"{upload.get_absolute_url()}undo/")
    assert get_stars_by_title("sharing") == {"Heat": 2}
