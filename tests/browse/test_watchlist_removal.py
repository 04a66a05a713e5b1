"""A rating takes its film off the watchlist, and Undo restores it."""

import re

import pytest

from recsite.accounts.auth import issue_token
from recsite.ratings.queries import get_history
from recsite.ratings.services import TimestampedRating, add_flags, save_ratings
from tests.support.factories import make_film


@pytest.fixture
def film(member):
    film = make_film()
    add_flags(member, "watchlist", {film.pk: 1234})
    return film


def rate(client, film, **fields):
    return client.post(f"/films/{film.pk}/rate/", {"stars": 4, **fields}, headers={"HX-Request": "true"})


def undo(client, response):
    client.post(re.search(r'formaction="([^"]*/undo/[^"]*)"', response.text)[1], {"previous": ""})


def test_undo_restores_the_flag_with_its_time(member, member_client, film):
    response = rate(member_client, film)
    assert "Taken off your watchlist" in response.text
    assert not get_history(member).watchlist
    undo(member_client, response)
    assert (member.film_flags.get().timestamp, get_history(member).stars) == (1234, {})


def test_undo_after_a_repeated_submit_restores_the_flag(member, member_client, film):
    assert 'name="displayed_watchlist"' in member_client.get("/you/watchlist/").text
    responses = [rate(member_client, film, displayed="", displayed_watchlist="") for _ in range(2)]
    undo(member_client, responses[1])
    assert get_history(member).watchlist == {film.pk}


def test_undo_adds_no_flag_that_was_not_there(member, member_client):
    undo(member_client, rate(member_client, make_film()))
    assert not get_history(member).watchlist


def test_a_rating_through_the_api_removes_the_flag(member, client, film):
    headers = {"Authorization": f"Bearer {issue_token(member, 'phone')}"}
    client.put(f"/api/v1/me/ratings/{film.pk}", {"stars": 4}, "application/json", headers=headers)
    assert not get_history(member).watchlist


def test_a_bulk_save_keeps_the_flag(member, film):
    save_ratings(member, {film.pk: TimestampedRating(4, None)})
    assert get_history(member).watchlist == {film.pk}
