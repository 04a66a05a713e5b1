from datetime import date

import pytest

from recsite.diary.models import Viewing
from recsite.diary.services import create_viewings
from tests.support.factories import make_film


@pytest.fixture
def film(db):
    return make_film()


@pytest.fixture
def make_viewing(member):
    """Insert a viewing as an import does, without changing a rating."""

    def make_viewing(film=None, watched_on="2024-03-09", owner=member, **fields):
        viewing = Viewing(film=film, watched_on=watched_on and date.fromisoformat(watched_on), **fields)
        return create_viewings(owner, [viewing])[0]

    return make_viewing
