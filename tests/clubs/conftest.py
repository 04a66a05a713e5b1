import pytest

from tests.support.club_factories import make_club


@pytest.fixture
def club(member, other):
    """`member` organizes it, and `other` is an ordinary member."""
    return make_club(member, other)


@pytest.fixture
def outsider(django_user_model):
    return django_user_model.objects.create_user("outsider")
