"""Founding, joining, roles and leaving, through the pages."""

import pytest

from recsite.accounts.models import User
from recsite.clubs import models, services
from recsite.clubs.models import Club
from tests.support.club_factories import get_roles, make_club
from tests.support.factories import PASSWORD, count_queries, make_signed_in_client


def get_membership_url(club, member):
    return f"/clubs/{club.pk}/members/{club.memberships.get(member=member).pk}/"


def test_a_repeated_founding_makes_one_club_with_its_founder_as_organizer(member_client):
    urls = {member_client.post("/clubs/new/", {"name": name}).url for name in ("Noir", " Noir ")}
    assert urls == {Club.objects.get().get_absolute_url()}
    assert get_roles(Club.objects.get()) == {"member": True}


@pytest.mark.parametrize("name", ["", " ", "\x07", "x" * 81])
def test_an_invalid_name_is_rejected(member_client, name):
    assert "error" in member_client.post("/clubs/new/", {"name": name}).text
    assert not Club.objects.exists()


def test_a_club_name_is_escaped_on_every_page(member, member_client, client):
    club = make_club(member, name="<i>Noir</i>")
    pages = [member_client.get(f"/clubs/{club.pk}/{path}") for path in ("", "edit/", "delete/", "leave/")]
    for page in (*pages, member_client.get("/clubs/"), client.get(club.get_invitation_url())):
        assert "&lt;i&gt;Noir" in page.text
        assert "<i>Noir" not in page.text


def test_the_join_page_states_the_terms_and_only_a_post_joins(club, outsider):
    client = make_signed_in_client(outsider)
    page = client.get(club.get_invitation_url()).text
    assert all(term in page for term in ("ratings, watchlist and seen films", "your username", "stay hidden"))
    assert "outsider" not in get_roles(club)
    assert {client.post(club.get_invitation_url()).url for _ in range(2)} == {club.get_absolute_url()}
    assert get_roles(club) == {"member": True, "other": False, "outsider": False}


def test_only_an_organizer_sees_the_link(club, member_client, other_client):
    assert club.invitation_code in member_client.get(club.get_absolute_url()).text
    assert club.invitation_code not in other_client.get(club.get_absolute_url()).text


def test_a_replaced_link_stops_working(club, member_client, outsider):
    member_client.post(f"/clubs/{club.pk}/invitation/")
    client = make_signed_in_client(outsider)
    assert client.post(club.get_invitation_url()).status_code == 404
    assert client.post(Club.objects.get().get_invitation_url()).status_code == 303


@pytest.mark.parametrize("query", ["", "?invitation=", "?invitation=%00", "?invitation=unknown"])
def test_an_unknown_link_says_so(club, client, query):
    response = client.get(f"/clubs/join/{query}")
    assert (response.status_code, "no longer works" in response.text) == (404, True)


def test_a_removed_member_loses_access_and_cannot_rejoin_by_the_old_link(club, other, member_client, other_client):
    url = get_membership_url(club, other)
    assert [member_client.post(url, {"remove": ""}).status_code for _ in range(2)] == [303, 303]
    assert other_client.get(club.get_absolute_url()).status_code == 404
    assert other_client.post(club.get_invitation_url()).status_code == 404


def test_an_ordinary_member_cannot_manage_the_club(club, member, other_client):
    urls = [f"/clubs/{club.pk}/{path}/" for path in ("edit", "delete", "invitation")]
    for url in (*urls, get_membership_url(club, member)):
        assert other_client.post(url, {"name": "Mine", "remove": ""}).status_code == 403
    assert Club.objects.filter(name=club.name, invitation_code=club.invitation_code).exists()
    assert get_roles(club) == {"member": True, "other": False}


def test_an_organizer_cannot_manage_a_membership_of_another_club(club, other, outsider):
    own_club, membership = make_club(outsider), club.memberships.get(member=other)
    make_signed_in_client(outsider).post(f"/clubs/{own_club.pk}/members/{membership.pk}/", {"remove": ""})
    assert "other" in get_roles(club)


def test_the_only_organizer_steps_down_only_after_promoting_another(club, member, other, member_client):
    assert "needs an organiser" in member_client.post(get_membership_url(club, member), {"role": "member"}).text
    member_client.post(get_membership_url(club, other), {"role": "organizer"})
    member_client.post(get_membership_url(club, member), {"role": "member"})
    assert get_roles(club) == {"member": False, "other": True}


def test_an_organizer_renames_the_club(club, member_client, other_client):
    member_client.post(f"/clubs/{club.pk}/edit/", {"name": "Sunday Matinee"})
    assert "Sunday Matinee" in other_client.get("/clubs/").text


def test_deletion_asks_first_and_can_be_repeated(club, member_client):
    url = f"/clubs/{club.pk}/delete/"
    assert "cannot be undone" in member_client.get(url).text
    assert Club.objects.exists()
    assert [member_client.post(url).url for _ in range(2)] == ["/clubs/", "/clubs/"]
    assert not Club.objects.exists()


@pytest.mark.parametrize("route", ["leaving", "account page", "admin", "admin action", "queryset"])
def test_the_longest_standing_member_succeeds_the_organizer(club, member, outsider, member_client, staff_client, route):
    services.join_club(outsider, club.invitation_code)
    action = {"action": "delete_selected", "_selected_action": member.pk, "post": "yes"}
    {
        "leaving": lambda: member_client.post(f"/clubs/{club.pk}/leave/"),
        "account page": lambda: member_client.post("/accounts/delete/", {"password": PASSWORD}),
        "admin": lambda: staff_client.post(f"/admin/accounts/user/{member.pk}/delete/", {"post": "yes"}),
        "admin action": lambda: staff_client.post("/admin/accounts/user/", action),
        "queryset": User.objects.filter(pk=member.pk).delete,
    }[route]()
    assert get_roles(club) == {"other": True, "outsider": False}


def test_a_deactivated_member_is_passed_over_as_successor(club, member, outsider):
    services.join_club(outsider, club.invitation_code)
    User.objects.filter(username="other").update(is_active=False)
    member.delete()
    assert get_roles(club) == {"other": False, "outsider": True}


def test_a_bulk_deletion_promotes_a_survivor_and_deletes_an_emptied_club(club, member, other, outsider):
    services.join_club(outsider, club.invitation_code)
    make_club(other, member, name="Emptied")
    User.objects.exclude(pk=outsider.pk).delete()
    assert get_roles(Club.objects.get()) == {"outsider": True}


def test_the_last_member_to_leave_deletes_the_club(club, member_client, other_client):
    for client in (member_client, member_client, other_client):
        assert client.post(f"/clubs/{club.pk}/leave/").url == "/clubs/"
    assert not Club.objects.exists()


def test_a_full_club_admits_nobody(club, outsider, monkeypatch):
    monkeypatch.setattr(models, "MAX_MEMBERS_PER_CLUB", 2)
    assert "can have 2 members" in make_signed_in_client(outsider).post(club.get_invitation_url()).text
    assert "outsider" not in get_roles(club)


def test_a_member_at_the_club_limit_neither_founds_nor_joins(club, outsider, member_client, monkeypatch):
    monkeypatch.setattr(services, "MAX_CLUBS_PER_MEMBER", 1)
    for url in ("/clubs/new/", "/clubs/pair/", make_club(outsider).get_invitation_url()):
        assert "Leave one first" in member_client.post(url, {"name": "Second"}, follow=True).text
    assert Club.objects.count() == 2


def test_more_clubs_and_members_add_no_queries(club, member, member_client):
    urls = ["/clubs/", club.get_absolute_url()]
    query_counts = [count_queries(member_client, url) for url in urls]
    for index in range(3):
        newcomer = User.objects.create_user(f"newcomer{index}")
        services.join_club(newcomer, club.invitation_code)
        services.join_club(member, services.create_pair(newcomer)[0].invitation_code)
    assert [count_queries(member_client, url) for url in urls] == query_counts
