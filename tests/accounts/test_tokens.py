import re

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import default_token_generator
from django.utils.http import urlsafe_base64_encode

from recsite.accounts.auth import MAX_TOKENS, get_token_owner, issue_token
from recsite.accounts.models import Token, User
from tests.accounts.submissions import DOUBLE_CLICK_TIMINGS, fill_form, post_twice
from tests.support.factories import PASSWORD

TOKENS_URL = "/accounts/tokens/"
NEW_PASSWORD = "another pass phrase"
NEW_PASSWORD_FIELDS = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}


def get_token(response):
    return re.search(r"recsite_[\w-]+", response.text)[0]


@pytest.mark.parametrize("timing", DOUBLE_CLICK_TIMINGS)
def test_a_repeated_submit_makes_one_token_and_shows_it(transactional_db, member, member_client, timing):
    data = fill_form(member_client, TOKENS_URL, name="phone")
    _, response = post_twice(timing, member_client, TOKENS_URL, data)
    assert (Token.objects.count(), get_token_owner(get_token(response))) == (1, member)


def test_each_new_form_makes_a_token_up_to_the_limit(member_client):
    forms = [fill_form(member_client, TOKENS_URL, name="phone") for _ in range(MAX_TOKENS + 1)]
    issued = [get_token(member_client.post(TOKENS_URL, data)) for data in forms[:-1]]
    assert len(set(issued)) == MAX_TOKENS
    assert "Revoke one first" in member_client.post(TOKENS_URL, forms[-1]).text
    assert get_token(member_client.post(TOKENS_URL, forms[-2])) == issued[-1]


def test_a_resubmitted_form_does_not_restore_a_revoked_token(member_client):
    data = fill_form(member_client, TOKENS_URL, name="phone")
    member_client.post(TOKENS_URL, data)
    member_client.post(f"{TOKENS_URL}{Token.objects.get().pk}/revoke/")
    assert "this form made is revoked" in member_client.post(TOKENS_URL, data).text
    assert not Token.objects.exists()


@pytest.mark.parametrize("url", ["/accounts/password/", "/admin/password_change/"])
def test_a_password_change_revokes_only_that_members_tokens(staff, staff_client, other, url):
    issued = [issue_token(user, "phone") for user in (staff, other)]
    assert "revokes your API tokens" in staff_client.get(url).text
    staff_client.post(url, {"old_password": PASSWORD, **NEW_PASSWORD_FIELDS})
    assert [get_token_owner(token) for token in issued] == [None, other]


def test_a_password_reset_revokes_tokens(client, member):
    token = issue_token(member, "phone")
    encoded_id = urlsafe_base64_encode(str(member.pk).encode())
    url = client.get(f"/accounts/reset/{encoded_id}/{default_token_generator.make_token(member)}/").url
    assert "API tokens are revoked" in client.post(url, NEW_PASSWORD_FIELDS, follow=True).text
    assert get_token_owner(token) is None


@pytest.mark.parametrize(
    "data", [{"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}, {"usable_password": "false", "unset-password": ""}]
)
def test_a_password_that_an_admin_sets_or_disables_revokes_tokens(staff_client, member, data):
    token, url = issue_token(member, "phone"), f"/admin/accounts/user/{member.pk}/password/"
    assert "revokes their API tokens" in staff_client.get(url).text
    staff_client.post(url, data)
    assert get_token_owner(token) is None


def test_tokens_survive_a_sign_in_that_upgrades_the_password_hash(client, member):
    token, outdated_hash = issue_token(member, "phone"), make_password(PASSWORD, hasher="argon2")
    User.objects.update(password=outdated_hash)
    client.post("/accounts/login/", {"username": "member", "password": PASSWORD})
    assert User.objects.get().password != outdated_hash
    assert get_token_owner(token) == member
