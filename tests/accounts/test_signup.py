from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.utils import timezone

from recsite.accounts.auth import get_first_admin_path
from recsite.accounts.models import Invitation, User
from tests.accounts.submissions import DOUBLE_CLICK_TIMINGS, fill_form, post_concurrently, post_twice
from tests.support.factories import PASSWORD

pytestmark = pytest.mark.django_db


def sign_up(username, url="/accounts/signup/", **fields):
    client = Client()
    return client, client.post(url, {"username": username, "password1": PASSWORD, "password2": PASSWORD, **fields})


def test_signing_up_signs_the_member_in_with_private_ratings():
    client, response = sign_up("newcomer")
    assert response.url == "/welcome/"
    assert client.get("/accounts/").status_code == 200
    member = User.objects.get()
    assert (member.shares_ratings, member.is_staff) == (False, False)


def test_sharing_is_offered_at_sign_up():
    sign_up("newcomer", privacy="anonymous")
    assert User.objects.get().shares_ratings


def test_a_username_that_differs_only_in_case_is_taken(member):
    assert "already exists" in sign_up("MEMBER")[1].text


@pytest.mark.parametrize(
    ("next_url", "expected_url"),
    [("/films/7/", "/films/7/"), ("//elsewhere.example/", "/welcome/"), ("login", "/welcome/")],
)
def test_signup_redirects_only_to_a_local_next_url(next_url, expected_url):
    assert sign_up("newcomer", f"/accounts/signup/?next={next_url}")[1].url == expected_url


def test_signing_in_returns_to_the_film(client, member):
    response = client.post("/accounts/login/?next=/films/7/", {"username": "member", "password": PASSWORD})
    assert response.url == "/films/7/"


@pytest.mark.parametrize("access", ["invite", "private"])
def test_an_invitation_allows_as_many_signups_as_it_has_uses(settings, access):
    settings.ACCESS = access
    link = Invitation.objects.create(remaining_uses=2).get_absolute_url()
    assert sign_up("uninvited")[1].status_code == 403
    assert [sign_up(f"guest{number}", link)[1].status_code for number in range(3)] == [302, 302, 403]


def test_an_expired_invitation_is_rejected(settings):
    settings.ACCESS = "invite"
    link = Invitation.objects.create(expires_at=timezone.now() - timedelta(seconds=1)).get_absolute_url()
    assert sign_up("guest", link)[1].status_code == 403


def test_the_first_admin_link_works_once(settings):
    settings.ACCESS = "private"
    link = get_first_admin_path()
    assert sign_up("guesser", f"/accounts/first-admin/{'0' * 32}/")[1].status_code == 404
    assert sign_up("first", link)[0].get("/admin/").status_code == 200
    assert sign_up("second", link)[1].status_code == 404
    assert get_first_admin_path() is None


def test_the_first_admin_link_stays_invalid_without_an_admin():
    link = get_first_admin_path()
    sign_up("first", link)
    User.objects.all().delete()
    assert (get_first_admin_path(), sign_up("second", link)[1].status_code) == (None, 404)


def test_a_superuser_from_the_command_line_invalidates_the_link():
    User.objects.create_superuser("operator").delete()
    assert get_first_admin_path() is None


def test_two_people_cannot_both_use_the_first_admin_link(transactional_db):
    link, passwords = get_first_admin_path(), {"password1": PASSWORD, "password2": PASSWORD}
    responses = post_concurrently(*((Client(), link, {"username": name, **passwords}) for name in ("ann", "bob")))
    assert (sorted(response.status_code for response in responses), User.objects.count()) == ([302, 404], 1)


@pytest.mark.parametrize(
    ("flags", "is_invalidated"), [({"is_superuser": True}, True), ({"is_staff": True}, True), ({}, False)]
)
def test_an_upgrade_invalidates_the_link_if_there_has_been_an_admin(transactional_db, flags, is_invalidated):
    executor = MigrationExecutor(connection)
    state = executor.migrate([("accounts", "0002_privacy_levels")])
    state.apps.get_model("accounts", "User").objects.create(username="existing", **flags)
    MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())
    User.objects.update(is_superuser=False, is_staff=False)
    assert (get_first_admin_path() is None) == is_invalidated


@pytest.mark.parametrize("timing", DOUBLE_CLICK_TIMINGS)
@pytest.mark.parametrize("signup_route", ["open", "invitation", "first admin"])
def test_a_double_click_makes_one_account_and_signs_in(
    transactional_db, rate_limits_enabled, settings, signup_route, timing
):
    settings.ACCESS = "open" if signup_route == "open" else "private"
    url, expected_url = {
        "open": ("/accounts/signup/", "/welcome/"),
        "invitation": (Invitation.objects.create(remaining_uses=1).get_absolute_url(), "/welcome/"),
        "first admin": (get_first_admin_path(), "/setup/"),
    }[signup_route]
    client = Client(enforce_csrf_checks=True)
    data = fill_form(client, url, username="newcomer", password1=PASSWORD, password2=PASSWORD)
    client, response = post_twice(timing, client, url, data)
    assert (response.status_code, response.url, User.objects.count()) == (302, expected_url, 1)
    assert "You are newcomer," in client.get("/accounts/").text


def test_a_double_click_uses_an_invitation_once(transactional_db, settings):
    settings.ACCESS = "invite"
    client, url = Client(), Invitation.objects.create(remaining_uses=3).get_absolute_url()
    data = fill_form(client, url, username="newcomer", password1=PASSWORD, password2=PASSWORD)
    post_twice("concurrent", client, url, data)
    assert Invitation.objects.get().remaining_uses == 2


def test_a_double_click_on_sign_in_is_not_an_expired_form(member):
    client, url = Client(enforce_csrf_checks=True), "/accounts/login/?next=/films/7/"
    data = fill_form(client, url, username="member", password=PASSWORD)
    assert post_twice("after the response", client, url, data)[1].url == "/films/7/"
    assert client.post(url, data | {"username": "other"}).status_code == 403
    assert client.post("/accounts/", data).status_code == 403


def test_sign_up_checks_no_password_of_an_established_account(rate_limits_enabled, member):
    User.objects.update(date_joined=timezone.now() - timedelta(minutes=2))
    client, response = sign_up("member")
    assert ("already exists" in response.text, client.get("/accounts/").status_code) == (True, 302)


def test_sign_up_shares_the_lockout_of_sign_in(rate_limits_enabled):
    sign_up("newcomer")
    guesses = [sign_up("newcomer", password1="a wrong guess", password2="a wrong guess")[1] for _ in range(5)]
    assert [response.status_code for response in guesses] == [200] * 4 + [429]
    assert "already exists" in guesses[0].text
    assert "guess" not in AccessAttempt.objects.get().post_data
    client, response = sign_up("newcomer")
    assert (response.status_code, client.get("/accounts/").status_code) == (429, 302)
    assert client.post("/accounts/login/", {"username": "newcomer", "password": PASSWORD}).status_code == 429


def test_a_username_with_a_null_character_is_a_form_error():
    assert "Null characters" in sign_up("new\0comer")[1].text
