"""`other` is named, and `member` is the viewer."""

import pytest

from recsite.accounts.auth import issue_token
from recsite.accounts.models import User
from recsite.clubs.models import Club
from recsite.ratings.services import set_privacy
from tests.support.factories import make_film


@pytest.fixture
def other(other):
    set_privacy(other, User.Privacy.NAMED)
    return other


@pytest.fixture
def film(db):
    return make_film()


@pytest.fixture
def make_member(db):
    def make_member(username, privacy=User.Privacy.NAMED):
        return User.objects.create_user(username, privacy=privacy)

    return make_member


@pytest.fixture
def club(member, other):
    club = Club.objects.create(name="Fridays")
    for user in (member, other):
        club.memberships.create(member=user)
    return club


@pytest.fixture
def get_api(client, member):
    headers = {"Authorization": f"Bearer {issue_token(member, 'phone')}"}
    return lambda path: client.get(f"/api/v1/{path}", headers=headers)
