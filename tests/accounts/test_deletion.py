import pytest
from axes.models import AccessAttempt
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.test import Client

from recsite.accounts.counters import increment_counter
from recsite.accounts.models import User
from tests.support.factories import PASSWORD, make_signed_in_client


@pytest.mark.django_db(transaction=True)  # so that the cleanup job reaches its WAL checkpoint
@pytest.mark.parametrize("route", ["account page", "admin page", "admin action"])
def test_a_deletion_leaves_no_record_of_that_member(rate_limits_enabled, staff, staff_client, member, other, route):
    for user in (member, other):
        make_signed_in_client(user).get("/api/v1/films")
        for username in (user.username, user.username.upper()):
            Client(REMOTE_ADDR="127.0.0.2").post("/accounts/login/", {"username": username, "password": "a guess"})
        LogEntry.objects.log_actions(staff.pk, [user], CHANGE)
    client, url, data = {
        "account page": (make_signed_in_client(member), "/accounts/delete/", {"password": PASSWORD}),
        "admin page": (staff_client, f"/admin/accounts/user/{member.pk}/delete/", {"post": "yes"}),
        "admin action": (
            staff_client,
            "/admin/accounts/user/",
            {"action": "delete_selected", "_selected_action": member.pk, "post": "yes"},
        ),
    }[route]
    assert client.post(url, data).status_code == 302

    assert set(User.objects.all()) == {staff, other}
    assert {int(session.get_decoded()[SESSION_KEY]) for session in Session.objects.all()} == {staff.pk, other.pk}
    assert {attempt.username for attempt in AccessAttempt.objects.all()} == {"other", "OTHER"}
    assert [entry.object_repr for entry in LogEntry.objects.all()] == ["other"]
    assert [increment_counter("api", user.pk, 60)[0] for user in (member, other)] == [1, 2]
