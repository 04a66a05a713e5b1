"""Each raw SQL query returns what its ORM equivalent returns."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.forms import model_to_dict
from django.utils import timezone

from recsite.accounts.models import User
from recsite.accounts.queries import get_active_user, get_session_data


@pytest.mark.parametrize("session_key", ["valid", "expired", "unknown", None])
def test_session_data_matches_the_orm(db, session_key):
    now = timezone.now()
    for key, minutes in (("valid", 1), ("expired", -1)):
        Session.objects.create(session_key=key, session_data=key, expire_date=now + timedelta(minutes=minutes))
    sessions = Session.objects.filter(session_key=session_key, expire_date__gt=now)
    assert get_session_data(session_key) == sessions.values_list("session_data", flat=True).first()


def test_an_active_user_matches_the_orm(member, staff):
    for user in (member, staff):
        assert model_to_dict(get_active_user(user.pk)) == model_to_dict(User.objects.get(pk=user.pk))


def test_an_inactive_or_unknown_user_is_none(member):
    User.objects.update(is_active=False)
    assert (get_active_user(member.pk), get_active_user(member.pk + 1)) == (None, None)
