import pytest

from tests.nights.support import make_screening, plan_night
from tests.support.club_factories import make_club
from tests.support.factories import make_film, make_signed_in_client


@pytest.fixture
def third(django_user_model):
    return django_user_model.objects.create_user("third")


@pytest.fixture
def third_client(third):
    return make_signed_in_client(third)


@pytest.fixture
def club(member, other, third):
    """`member` organizes it. All three are private."""
    return make_club(member, other, third)


@pytest.fixture
def film_ids(db):
    return [make_film(title).pk for title in ("Heat", "Casino", "Se7en")]


@pytest.fixture
def night(club, other, film_ids):
    """An open vote that `other` created, with everybody attending."""
    return plan_night(club, other, film_ids)


@pytest.fixture
def screening(club, other, film_ids):
    return make_screening(club, other, film_ids[0])
