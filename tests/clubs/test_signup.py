"""A visitor's way from a club's link through signing in or signing up, in each access mode."""

import html
import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from recsite.accounts.models import User
from recsite.clubs import models, services, signups
from recsite.clubs.models import Club, SignUpQuota
from tests.accounts.submissions import post_concurrently
from tests.support.club_factories import get_roles, make_club, make_pair
from tests.support.factories import PASSWORD


@pytest.fixture(autouse=True)
def invitation_only(settings):
    settings.ACCESS, settings.CLUB_SIGNUPS = "invite", "all"


def find_link(response, text):
    return html.unescape(re.findall(rf'href="([^"]+)">{text}<', response.text)[-1])


def build_submission(club, username="newcomer"):
    url = f"/accounts/signup/?next={club.get_invitation_url()}"
    return url, {"username": username, "password1": PASSWORD, "password2": PASSWORD}


def is_admitted(club, username="newcomer"):
    Client().post(*build_submission(club, username))
    return User.objects.filter(username=username).exists()


@pytest.mark.parametrize("access", ["open", "invite", "private"])
def test_a_visitor_signs_up_returns_to_the_link_and_joins(club, client, settings, access):
    settings.ACCESS = access
    sign_up_url = find_link(client.get(club.get_invitation_url()), "Create an account")
    assert client.post(sign_up_url, build_submission(club)[1]).url == club.get_invitation_url()
    assert "newcomer" not in get_roles(club)
    assert "Rate a few films" in client.post(club.get_invitation_url(), follow=True).text


def test_a_visitor_signs_in_and_returns_to_the_link(member, other, client):
    url = make_club(member).get_invitation_url()
    sign_in_url = find_link(client.get(url), "I have an account")
    assert client.post(sign_in_url, {"username": "other", "password": PASSWORD}).url == url


def test_the_invitation_survives_a_detour_through_the_sign_in_page(club, client):
    page = client.get(club.get_invitation_url())
    for text in ("Sign up", "Sign in", "Sign up"):
        page = client.get(find_link(page, text))
        assert page.status_code == 200


@pytest.mark.parametrize(
    ("policy", "expected"), [("all", [True, True]), ("staff", [False, True]), ("off", [False, False])]
)
def test_the_operator_decides_whose_links_admit(club, staff, settings, policy, expected):
    settings.CLUB_SIGNUPS = policy
    assert [is_admitted(club, "first"), is_admitted(make_club(staff), "second")] == expected


@pytest.mark.parametrize("obstacle", ["pair", "replaced", "expired", "full", "deactivated organizer"])
def test_some_links_create_no_account(club, member, monkeypatch, obstacle):
    match obstacle:
        case "pair":
            club = make_pair(member)
        case "replaced":
            services.reset_invitation(Club.objects.get())
        case "expired":
            Club.objects.update(invitation_issued_at=timezone.now() - timedelta(days=15))
        case "full":
            monkeypatch.setattr(models, "MAX_MEMBERS_PER_CLUB", 2)
        case "deactivated organizer":
            User.objects.filter(pk=member.pk).update(is_active=False)
    assert not is_admitted(club)
    assert "Create an account" not in Client().get(club.get_invitation_url()).text


def test_the_weekly_quota_is_shared_by_all_clubs_and_renews(club, other, member_client, monkeypatch):
    monkeypatch.setattr(signups, "MAX_SIGN_UPS_PER_WEEK", 1)
    assert "create an account on this site" in member_client.get(club.get_absolute_url()).text
    assert [is_admitted(club, "first"), is_admitted(make_club(other), "second")] == [True, False]
    assert "again on Monday" in member_client.get(club.get_absolute_url()).text
    SignUpQuota.objects.update(week_start=timezone.localdate() - timedelta(days=7))
    assert is_admitted(club, "third")


@pytest.mark.django_db(transaction=True)
def test_concurrent_sign_ups_do_not_exceed_the_quota(club, monkeypatch):
    monkeypatch.setattr(signups, "MAX_SIGN_UPS_PER_WEEK", 2)
    responses = post_concurrently(*((Client(), *build_submission(club, f"newcomer{index}")) for index in range(4)))
    assert sorted(response.status_code for response in responses) == [302, 302, 403, 403]


def test_the_code_is_neither_stored_with_a_failed_sign_in_nor_sent_to_other_sites(club, client, settings):
    settings.AXES_ENABLED = True
    page = client.get(club.get_invitation_url())
    client.post(find_link(page, "I have an account"), {"username": "other", "password": "wrong"})
    assert club.invitation_code not in str(AccessAttempt.objects.values().get())
    assert page["Referrer-Policy"] == "same-origin"
