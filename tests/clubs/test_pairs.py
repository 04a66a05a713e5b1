"""Two members who choose together without founding a club."""

import re

import pytest

from recsite.clubs.models import Club
from tests.accounts.submissions import post_concurrently
from tests.support.club_factories import get_roles, make_pair
from tests.support.factories import make_signed_in_client


def read_pair_form(client):
    return {"last_known_club_id": re.search(r'"last_known_club_id" value="(\d+)"', client.get("/clubs/").text)[1]}


def test_a_double_click_makes_one_link_and_a_later_click_another(member_client):
    form = read_pair_form(member_client)
    assert len({member_client.post("/clubs/pair/", form).url for _ in range(2)}) == 1
    member_client.post("/clubs/pair/", read_pair_form(member_client))
    assert Club.objects.count() == 2


def test_the_link_is_dead_once_accepted_except_to_the_pair(member, other_client, outsider, client):
    pair = make_pair(member)
    assert {other_client.post(pair.get_invitation_url()).url for _ in range(2)} == {pair.get_absolute_url()}
    assert make_signed_in_client(outsider).post(pair.get_invitation_url()).status_code == 404
    assert client.get(pair.get_invitation_url()).status_code == 404
    assert pair.invitation_code not in other_client.get(pair.get_absolute_url()).text


@pytest.mark.django_db(transaction=True)
def test_of_concurrent_accepts_only_one_succeeds(member, other, outsider, staff):
    pair = make_pair(member)
    submissions = [(make_signed_in_client(user), pair.get_invitation_url(), {}) for user in (other, outsider, staff)]
    assert sorted(response.status_code for response in post_concurrently(*submissions)) == [303, 404, 404]
    assert pair.memberships.count() == 2


def test_two_members_are_never_paired_twice(member, other, member_client):
    pair = make_pair(member, other)
    assert member_client.post(make_pair(other).get_invitation_url()).url == pair.get_absolute_url()


@pytest.mark.parametrize("deletes_account", [False, True])
def test_either_member_ends_the_pair(member, other, other_client, deletes_account):
    pair = make_pair(member, other)
    member.delete() if deletes_account else other_client.post(f"/clubs/{pair.pk}/leave/")
    assert not Club.objects.exists()


def test_a_pair_has_no_name_and_no_roles_to_change(member, other, member_client):
    pair = make_pair(member, other)
    member_client.post(f"/clubs/{pair.pk}/edit/", {"name": "A club"})
    member_client.post(f"/clubs/{pair.pk}/members/{other.memberships.get().pk}/", {"role": "member"})
    assert (Club.objects.get().name, get_roles(pair)) == ("", {"member": True, "other": True})


def test_the_pages_speak_of_the_other_person_and_not_of_a_club(member, other_client):
    pair = make_pair(member)
    pages = [other_client.get(pair.get_invitation_url())]
    other_client.post(pair.get_invitation_url())
    pages += [other_client.get(f"/clubs/{pair.pk}/{path}") for path in ("", "leave/")]
    for page in pages:
        text = re.sub(r"<[^>]+>", " ", re.search(r"<h1.*</main>", page.text, re.DOTALL)[0]).lower()
        assert "member" in text
        assert not re.search("club|organiser", text)
