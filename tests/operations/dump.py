"""Write a release's backup fixture to formats/: `python -m tests.operations.dump NAME`."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.test import Client, override_settings

FORMATS_DIRECTORY = Path(__file__).with_name("formats")
# Public test values. The archive holds only the token's hash, and a session that this key signed.
SECRET_KEY = "the secret key of the released test backups"
TOKEN = "recsite_token-of-the-released-test-backups"
HISTORY_CSV = """Title,Year,Rating,Date
Heat,1995,3,2020-01-01
Amélie,2001,5,2020-01-02
Solaris,,4,2020-01-03
Stalker,1979,4.5,2020-01-04
"""


def write_backup(path):
    """Fill an empty database with one of each kind of stored object, and back it up to `path`."""
    with override_settings(SECRET_KEY=SECRET_KEY, RUN_JOBS_AFTER_REQUESTS=False, ALLOWED_HOSTS=["testserver"]):
        Path(settings.DATA_DIR, "secret_key").write_text(SECRET_KEY)
        heat = create_ratings()
        queue_every_job(create_sharing_member(heat))
        call_command("backup", path)


def create_ratings():
    from recsite.accounts.models import User
    from recsite.ratings.services import TimestampedRating, add_flag, save_rating
    from tests.support.factories import PASSWORD, make_dataset, make_film

    heat = make_film("Heat", 1995, ["Crime"], "Michael Mann", description="A detective closes in on a crew of thieves.")
    amelie = make_film("Amélie", 2001, ["Comedy", "Romance"])
    member = User.objects.create_user("member", password=PASSWORD)
    save_rating(member, heat.pk, TimestampedRating(4.5, 1425168000))
    add_flag(member, "watchlist", amelie.pk)
    make_dataset([{heat: stars, amelie: 4} for stars in (3, 3.5, 4, 4.5, 5)])
    return heat


def create_sharing_member(heat):
    """With a session, a token, a film awaiting approval, and an import with replaced, ambiguous and unmatched rows."""
    from django.contrib.sessions.models import Session
    from django.core.files.uploadedfile import SimpleUploadedFile

    from recsite.accounts.auth import hash_token
    from recsite.accounts.models import Invitation, User
    from recsite.ratings.aggregates import refresh_aggregates
    from recsite.ratings.services import TimestampedRating, save_rating
    from tests.support.factories import PASSWORD, make_film

    make_film("Solaris", 1972)
    make_film("Solaris", 2002)
    member = User.objects.create_user("sharing", "sharing@example.org", PASSWORD, privacy="anonymous")
    member.tokens.create(name="phone", digest=hash_token(TOKEN))
    save_rating(member, heat.pk, TimestampedRating(2, 1425168000))
    client = Client()
    client.post("/accounts/login/", {"username": "sharing", "password": PASSWORD})
    Session.objects.update(expire_date=datetime(2100, 1, 1, tzinfo=UTC))
    preview_url = client.post("/import/", {"file": SimpleUploadedFile("history.csv", HISTORY_CSV.encode())}).url
    client.post(f"{preview_url}confirm/")
    client.post("/films/add/", {"title": "Harbour Lights", "year": 2018})
    Invitation.objects.create(note="club", remaining_uses=3, expires_at=datetime(2100, 1, 1, tzinfo=UTC))
    refresh_aggregates()
    return member


def queue_every_job(member):
    from recommender.models import Evaluation
    from recsite.imports.models import DataImport
    from recsite.jobs.models import Job

    arguments_by_name = {
        "delete_expired_rows": [],
        "delete_orphaned_films": [],
        "evaluate_recommender": [Evaluation.objects.create().pk],
        "follow_feeds": [],
        "look_up_waiting_rows": [],
        "nightly_backup": [],
        "recompute": [True],
        "refresh_posters": [],
        "remove_datasets": [],
        "retry_waiting_rows": [],
        "run_import": [DataImport.objects.create(name="films.csv", state="done").pk],
        "send_password_reset": [member.pk],
        "sync_catalog": [],
        "update_sample": [],
    }
    for name, arguments in arguments_by_name.items():
        Job.objects.create(name=name, arguments=arguments)


if __name__ == "__main__":
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", TEST_DATABASE_URL="")
    django.setup()
    settings.PASSWORD_HASHERS = settings.PASSWORD_HASHERS[1:]  # production's, without the tests' fast one
    call_command("migrate", verbosity=0)
    write_backup(FORMATS_DIRECTORY / f"{sys.argv[1]}.zip")
