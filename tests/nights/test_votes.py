import pytest
from django.db import IntegrityError

from recsite.nights.models import Ballot
from tests.accounts.submissions import post_concurrently
from tests.nights.support import (
    STARTS_AT,
    build_plan_form,
    cast_ballot,
    expire_vote,
    get_details,
    get_totals,
    make_api_client,
)
from tests.support.factories import make_film, make_signed_in_client
from tests.support.responses import read_response


@pytest.mark.parametrize(
    ("ballots", "winner_index", "expected_text"),
    [
        ([([0, 1], None), ([1], None), ([2], None)], 1, "It won the vote"),
        ([([0, 2], None), ([0], None), ([], 0)], 2, "It won the vote"),
        ([([2], None), ([1], None)], 1, "It won a tie"),
        ([([0, 1], 0)], 1, "It won the vote"),
        ([([1], 0), ([2], 1), ([0], 2)], None, "Every one was vetoed"),
        ([([0], None), ([], 0)], None, "No film had an approval and no veto"),
        ([], None, "No film had an approval and no veto"),
    ],
    ids=["most approvals", "veto", "tie", "own veto", "all vetoed", "only approved film vetoed", "no ballots"],
)
def test_the_result_follows_the_stated_rule(
    night, film_ids, member, other, third, member_client, ballots, winner_index, expected_text
):
    for voter, (approved_indices, vetoed_index) in zip((member, other, third), ballots, strict=False):
        vetoed_id = None if vetoed_index is None else film_ids[vetoed_index]
        cast_ballot(night, voter, [film_ids[index] for index in approved_indices], vetoed_id)
    expire_vote(night)
    winner = get_details(night).chosen_film
    assert (winner and film_ids.index(winner.id)) == winner_index
    assert expected_text in member_client.get(night.get_absolute_url()).text


def test_a_later_ballot_replaces_the_earlier_one(night, film_ids, member_client):
    first, second, last = film_ids
    member_client.post(f"/nights/{night.pk}/ballot/", {"approved": [first, second], "veto": last})
    member_client.post(f"/nights/{night.pk}/ballot/", {"approved": [last, last], "veto": ""})
    expire_vote(night)
    assert get_totals(night) == {first: (0, 0), second: (0, 0), last: (1, 0)}


def test_simultaneous_and_repeated_ballots_count_once(transactional_db, night, film_ids, member, other, third):
    form = {"approved": film_ids[:2], "veto": film_ids[2]}
    voters = [member, other, third] * 3
    responses = post_concurrently(
        *((make_signed_in_client(voter), f"/nights/{night.pk}/ballot/", form) for voter in voters)
    )
    assert {response.status_code for response in responses} == {302}
    expire_vote(night)
    assert list(get_totals(night).values()) == [(3, 0), (3, 0), (0, 3)]


def test_the_database_refuses_a_second_ballot(night, member):
    cast_ballot(night, member, [])
    with pytest.raises(IntegrityError):
        Ballot.objects.create(attendance=Ballot.objects.get().attendance)


@pytest.mark.parametrize("ending", ["clock", "close", "cancel"])
def test_a_late_ballot_is_refused_with_a_message(night, film_ids, member_client, ending):
    if ending == "clock":
        expire_vote(night)
    else:
        member_client.post(f"/nights/{night.pk}/{ending}/")
    response = member_client.post(f"/nights/{night.pk}/ballot/", {"approved": film_ids}, follow=True)
    assert "your ballot was not counted" in response.text
    assert not Ballot.objects.exists()


def test_an_invalid_ballot_keeps_the_stored_one(night, film_ids, member, member_client):
    cast_ballot(night, member, film_ids[:1])
    foreign_id = make_film("Ran").pk
    for form in ({"approved": foreign_id}, {"veto": foreign_id}, {"veto": film_ids}, {"approved": "x"}):
        assert member_client.post(f"/nights/{night.pk}/ballot/", form).status_code in (302, 400)
    expire_vote(night)
    assert list(get_totals(night).values()) == [(1, 0), (0, 0), (0, 0)]


def test_withdrawing_deletes_the_ballot_and_the_right_to_vote(night, film_ids, third, third_client):
    cast_ballot(night, third, film_ids)
    third_client.post(f"/nights/{night.pk}/attendance/", {"withdraw": ""})
    assert third_client.post(f"/nights/{night.pk}/ballot/", {"approved": film_ids}).status_code == 403
    assert not Ballot.objects.exists()
    third_client.post(f"/nights/{night.pk}/attendance/")
    third_client.post(f"/nights/{night.pk}/ballot/", {"approved": film_ids})
    assert Ballot.objects.count() == 1


def test_nothing_shows_a_ballot_or_a_total_while_the_vote_is_open(night, film_ids, member, third):
    client = make_api_client(member)
    urls = ["/", night.get_absolute_url(), night.club.get_absolute_url(), f"/api/v1/me/nights/{night.pk}"]
    cast_ballot(night, third, film_ids[:1], film_ids[1])
    before = [read_response(client, url) for url in urls]
    cast_ballot(night, third, film_ids[1:])
    assert [read_response(client, url) for url in urls] == before


def test_home_asks_for_a_ballot_until_it_is_cast(night, member, member_client):
    assert "time to vote" in member_client.get("/").text
    cast_ballot(night, member, [])
    assert "time to vote" not in member_client.get("/").text


def test_home_stops_asking_once_the_vote_closes(night, member_client):
    expire_vote(night)
    assert "time to vote" not in member_client.get("/").text


def test_an_edit_keeps_a_closed_vote_closed(night, film_ids, member, third, member_client):
    cast_ballot(night, third, film_ids[1:])
    member_client.post(f"/nights/{night.pk}/close/")
    attendee_ids = [member.pk, night.creator.member_id]
    form = build_plan_form(night.club, film_ids[::-1], location="Loft", attendees=attendee_ids)
    assert member_client.post(f"/nights/{night.pk}/edit/", form).status_code == 302
    assert get_details(night).chosen_film.id == film_ids[1]


def test_other_films_need_a_reopened_vote_which_keeps_the_ballots(night, film_ids, member, member_client):
    cast_ballot(night, member, film_ids[:1], film_ids[2])
    member_client.post(f"/nights/{night.pk}/close/")
    new_ids = [*film_ids[:2], make_film("Ran").pk]
    form = build_plan_form(night.club, new_ids)
    assert "needs a closing time in the future" in member_client.post(f"/nights/{night.pk}/edit/", form).text
    member_client.post(f"/nights/{night.pk}/edit/", form | {"closes_at": STARTS_AT})
    cast_ballot(night, night.creator.member, new_ids)
    expire_vote(night)
    assert get_totals(night) == dict(zip(new_ids, [(2, 0), (1, 0), (1, 0)], strict=True))
