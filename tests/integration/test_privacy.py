"""Two sites that differ only in a private member's data answer everybody outside their clubs identically."""

import shutil
from datetime import date
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from recommender.algorithms.registry import METHODS
from recsite.accounts.auth import issue_token
from recsite.accounts.models import User
from recsite.clubs.services import join_club
from recsite.diary.models import Viewing
from recsite.diary.services import log_viewing
from recsite.engines.registry import ENGINES
from recsite.jobs.models import Job
from recsite.jobs.queue import call_job_function
from recsite.lists.services import add_film, create_list
from recsite.ratings.services import add_flags, rate_film, set_privacy
from tests.support.club_factories import add_club_activity, make_club
from tests.support.factories import PASSWORD, make_film, make_signed_in_client
from tests.support.responses import read_response
from tests.support.synthetic_site import FIRST_RATER, HORROR, MUSICALS, WESTERNS, rate_films
from tests.support.urls import list_site_urls

SHARED_STARS = dict(zip(HORROR[:6] + MUSICALS[:3], [5, 4.5, 5, 4, 5, 4.5, 1, 2, 1.5], strict=True))


def list_urls(film_ids, parameter_sets):
    """Each film is requested with one of `parameter_sets`."""
    urls = [
        url
        for film_id, parameters in zip(film_ids, parameter_sets, strict=True)
        for url in list_site_urls(film_id, FIRST_RATER, admin_ids={"film": film_id}, **parameters)
    ]
    urls += [f"/films/?sort={order}&page={page}" for order in ("popular", "best", "year") for page in (1, 4)]
    urls += [f"/recommendations/?method={method}&obscurity={level}" for method in METHODS for level in (0, 1)]
    urls += [f"/recommendations/working/{film_ids[0]}/?method={method}" for method in METHODS]
    urls += [f"{path}?q={query}" for path in ("/search/", "/api/v1/search") for query in ("film", "ghost", "obscure")]
    return list(dict.fromkeys(urls))


def make_api_client(user):
    return make_signed_in_client(user, headers={"Authorization": f"Bearer {issue_token(user, 'phone')}"})


def read_all_responses(clients, film_ids, parameter_sets):
    urls = list_urls(film_ids, parameter_sets)
    responses = {(name, url): read_response(client, url) for name, client in clients.items() for url in urls}
    references = [str(film_id) for film_id in film_ids]
    for method in METHODS:
        for ratings in ([], [{"film": str(film), "stars": stars} for film, stars in SHARED_STARS.items()]):
            body = {"ratings": ratings, "method": method, "films": references, "limit": 100}
            for endpoint in ("recommendations", "predictions"):
                response = Client().post(f"/api/v1/{endpoint}", body, "application/json")
                assert response.status_code == 200
                responses[endpoint, method, len(ratings)] = response.json()
    return responses


@pytest.mark.slow
def test_no_answer_depends_on_a_private_members_ratings(site, member, other, staff, data_dir, tmp_path):
    obscure_film = make_film("Obscure", description="A ghost haunts a lighthouse.")
    set_privacy(other, User.Privacy.ANONYMOUS)
    clients = {"visitor": Client()}
    for user in (other, staff):
        rate_films(user, SHARED_STARS)
        clients[user.username] = make_api_client(user)
    film_ids = [HORROR[10], obscure_film.pk]
    # A named member shares one club with the observers, and another with the private member.
    friend = User.objects.create_user("friend", privacy=User.Privacy.NAMED)
    rate_films(friend, SHARED_STARS)
    observed_club, private_club = make_club(friend, other, staff), make_club(friend, name="Private")
    parameter_sets = [
        add_club_activity(observed_club, friend, HORROR[10:12], "Observed")[0] | {"username": "friend"},
        {"club_id": private_club.pk, "username": "member"},
    ]
    shutil.copytree(data_dir / "models", tmp_path / "initial-models")

    def observe_site(private_stars):
        """Return the answers before and after a recompute, then restore the site."""
        with transaction.atomic():
            rate_films(member, private_stars)
            add_flags(member, "liked", dict.fromkeys([*private_stars, *HORROR[6 : len(private_stars)]]))
            for film_id, stars in private_stars.items():
                viewing = Viewing(film_id=film_id, watched_on=date(2024, 3, 9), stars=stars)
                viewing.review, viewing.tags = "A ghost film.", ["obscure"]
                log_viewing(member, viewing)
                add_film(create_list(member, "Ghost films", is_shared=True)[0], film_id)
            if private_stars:
                add_flags(member, "watchlist", dict.fromkeys(HORROR[11:20]))
                join_club(member, private_club.invitation_code)
                add_club_activity(private_club, member, film_ids, "Ghost night")
            before = read_all_responses(clients, film_ids, parameter_sets)
            call_command("recompute")
            after = read_all_responses(clients, film_ids, parameter_sets)
            arrays = {name: engine.model_store.version.arrays for name, engine in ENGINES.items()}
            models = {(name, key): array.tobytes() for name in arrays for key, array in arrays[name].items()}
            transaction.set_rollback(True)
        shutil.rmtree(data_dir / "models")
        shutil.copytree(tmp_path / "initial-models", data_dir / "models")
        return before, after, models

    first = observe_site({})
    second = observe_site(SHARED_STARS | dict.fromkeys(WESTERNS, 0.5) | dict.fromkeys(film_ids, 5))
    for expected, actual in zip(first, second, strict=True):
        assert [key for key in expected if expected[key] != actual[key]] == []
    assert first[0] != first[1], "the recompute must change some answer, or the comparison proves nothing"


def test_a_named_member_shows_only_shared_data_and_only_to_those_signed_in(site, member, other):
    set_privacy(member, User.Privacy.ANONYMOUS)
    for user in (member, other):
        rate_films(user, SHARED_STARS)
    log_viewing(member, Viewing(film_id=HORROR[0], watched_on=date(2024, 3, 9), review="A shared review."))
    shared_list, _ = create_list(member, "A shared list", is_shared=True)
    private_list, _ = create_list(member, "A private list")
    urls = [*list_site_urls(HORROR[0], member.rater.pk, list_id=shared_list.pk), private_list.get_absolute_url()]
    visitor, signed_in = Client(), make_api_client(other)

    def read_pages(client):
        return {url: read_response(client, url) for url in urls}

    def list_changed_urls(client, expected):
        return [url for url, response in read_pages(client).items() if response != expected[url]]

    visitor_pages = read_pages(visitor)
    set_privacy(member, User.Privacy.NAMED)
    signed_in_pages = read_pages(signed_in)
    for text in ("A shared review.", "A shared list"):
        assert any(text in page for _, page in signed_in_pages.values())

    for film_id in (HORROR[0], HORROR[20]):
        log_viewing(member, Viewing(film_id=film_id, watched_on=date(2024, 4, 1), review="Secret.", is_private=True))
        add_film(private_list, film_id)
    for kind, film_id in (("watchlist", HORROR[21]), ("seen", HORROR[22]), ("hidden", HORROR[23])):
        add_flags(member, kind, {film_id: None})
    make_club(member, name="A private club")
    assert list_changed_urls(signed_in, signed_in_pages) == []
    assert list_changed_urls(visitor, visitor_pages) == []


@pytest.mark.parametrize("action", ["go private", "delete the account"])
def test_withdrawn_ratings_leave_every_model_version(community, member, member_client, data_dir, settings, action):
    def read_models():
        return {
            (path.parts[-3], path.name): path.read_bytes() for path in sorted(data_dir.glob("models/*/*/*.npy"))
        }, sum(len(list(data_dir.glob(f"models/{name}/*/manifest.json"))) for name in engine_names)

    engine_names = [name for name, engine in ENGINES.items() if engine.uses_aggregates]
    call_command("recompute")
    never_shared = read_models()
    set_privacy(member, User.Privacy.ANONYMOUS)
    rate_films(member, SHARED_STARS)
    for _ in range(2):
        call_command("recompute")
    assert read_models()[0] != never_shared[0]
    assert read_models()[1] == 2 * len(engine_names)

    settings.RUN_JOBS_AFTER_REQUESTS = False
    if action == "go private":
        member_client.post("/accounts/", {"privacy": "private"})
    else:
        member_client.post("/accounts/delete/", {"password": PASSWORD})
    job = Job.objects.get(name__contains="recompute")
    call_job_function(job)
    assert read_models() == never_shared


def test_a_deleted_members_name_is_in_no_database_file(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL manages its own files")

    def read_database_files():
        database = Path(connection.settings_dict["NAME"])
        return b"".join(path.read_bytes() for path in database.parent.glob(f"{database.name}*"))

    user = User.objects.create_user("unmistakable-name", password=PASSWORD)
    rate_film(user, make_film().pk, 4)
    client = Client()
    client.post("/accounts/login/", {"username": user.username, "password": PASSWORD})
    assert b"unmistakable-name" in read_database_files()
    client.post("/accounts/delete/", {"password": PASSWORD})
    assert b"unmistakable-name" not in read_database_files()
