"""Clubs, memberships and club lists in the API."""

import pytest
from django.test import Client

from recsite.accounts.auth import issue_token
from recsite.clubs.models import Club
from tests.support.club_factories import get_roles, make_pair
from tests.support.factories import make_film


@pytest.fixture
def call_api(db):
    def call(user, method, path, body=None):
        client = Client(headers={"Authorization": f"Bearer {issue_token(user, 'phone')}"})
        return getattr(client, method)(f"/api/v1/me/{path}", body, content_type="application/json")

    return call


def test_a_club_is_founded_joined_and_left(call_api, member, other):
    responses = [call_api(member, "post", "clubs", {"name": "Noir"}) for _ in range(2)]
    body = {"invitation": responses[0].json()["invitation_url"].rpartition("=")[2]}
    responses += [call_api(other, "post", "memberships", body) for _ in range(2)]
    assert [response.status_code for response in responses] == [201, 200, 201, 200]
    club = responses[-1].json()
    assert ([row["username"] for row in club["members"]], club["invitation_url"]) == (["member", "other"], None)
    assert call_api(other, "get", "clubs").json()["clubs"] == [
        {"id": club["id"], "name": "Noir", "is_pair": False, "is_organizer": False, "member_count": 2}
    ]
    assert call_api(other, "delete", f"memberships/{club['id']}").status_code == 204
    assert call_api(other, "get", f"clubs/{club['id']}").status_code == 404


def test_an_organizer_manages_the_club(call_api, club, member, other):
    path, membership_id = f"clubs/{club.pk}", other.memberships.get().pk
    assert call_api(member, "put", path, {"name": "Noir"}).json()["name"] == "Noir"
    assert club.invitation_code not in call_api(member, "post", f"{path}/invitation").json()["invitation_url"]
    assert call_api(member, "put", f"{path}/members/{membership_id}", {"is_organizer": True}).json()["is_organizer"]
    assert call_api(member, "delete", f"{path}/members/{membership_id}").status_code == 204
    assert get_roles(club) == {"member": True}
    assert call_api(member, "delete", path).status_code == 204
    assert not Club.objects.exists()


def test_an_ordinary_member_gets_403_and_an_outsider_404(call_api, club, other, outsider):
    for user, expected in ((other, 403), (outsider, 404)):
        response = call_api(user, "delete", f"clubs/{club.pk}")
        assert (response.status_code, list(response.json())) == (expected, ["detail"])


def test_a_broken_rule_answers_422(call_api, club, member, other):
    role_path = f"clubs/{club.pk}/members/{member.memberships.get().pk}"
    assert call_api(member, "put", role_path, {"is_organizer": False}).status_code == 422
    assert call_api(member, "put", f"clubs/{make_pair(member, other).pk}", {"name": "Noir"}).status_code == 422
    assert call_api(member, "post", "clubs", {"name": " "}).status_code == 422


def test_a_pair_is_named_after_the_other_member(call_api, member, other):
    assert [call_api(member, "post", "pairs").status_code for _ in range(2)] == [201, 200]
    pair = call_api(other, "post", "memberships", {"invitation": Club.objects.get().invitation_code}).json()
    assert (pair["name"], pair["invitation_url"]) == ("You and member", None)


def test_a_club_list_is_edited_under_the_list_endpoints(call_api, club, member, other):
    list_id = call_api(other, "post", f"clubs/{club.pk}/lists", {"name": "Shelf"}).json()["id"]
    call_api(member, "put", f"lists/{list_id}/films/{make_film().pk}", {"note": "Mine."})
    [item] = call_api(other, "get", f"lists/{list_id}").json()["items"]
    assert (item["note"], item["club_notes"]) == ("", [{"username": "member", "text": "Mine."}])
    [film_list] = call_api(member, "get", f"clubs/{club.pk}/lists").json()["lists"]
    assert (film_list["club_id"], film_list["film_count"]) == (club.pk, 1)
