import html
import re

import pytest

from recsite.clubs.services import leave_club
from recsite.ratings.services import add_flag, set_privacy
from tests.nights.support import make_api_client, make_screening
from tests.support.club_factories import make_pair
from tests.support.factories import get_card_ids
from tests.support.responses import read_response
from tests.support.synthetic_site import HORROR, MUSICALS, WESTERNS, rate_films

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture
def url(site, club, horror_fan, other, third):
    rate_films(other, dict.fromkeys(HORROR[6:10], 5) | dict.fromkeys(MUSICALS[3:6], 1))
    rate_films(third, dict.fromkeys(HORROR[10:14], 4.5) | dict.fromkeys(WESTERNS[:3], 2))
    return f"/clubs/{club.pk}/shortlist/"


@pytest.fixture
def make_list(club):
    def make_list(film_ids):
        film_list = club.film_lists.create(name="On the shelf")
        for position, film_id in enumerate(film_ids):
            film_list.items.create(film_id=film_id, position=position)
        return film_list.pk

    return make_list


def test_the_picks_are_unseen_by_all_and_suit_them(url, member_client):
    film_ids = get_card_ids(member_client.get(url))
    assert set(film_ids[:3]) <= set(HORROR[14:])
    assert not set(film_ids) & {*HORROR[:14], *MUSICALS[:6], *WESTERNS[:3]}


def test_only_the_ticked_members_count(url, member, other, member_client, make_list):
    parameters = {"list": make_list([HORROR[6], HORROR[10], HORROR[20]]), "attendees": [member.pk, other.pk]}
    assert set(get_card_ids(member_client.get(url, parameters))) == {HORROR[10], HORROR[20]}


def test_rewatches_allow_seen_and_screened_films(url, club, member, member_client, make_list):
    make_screening(club, member, HORROR[20])
    parameters = {"list": make_list([HORROR[6], HORROR[20]])}
    assert "No film is left" in member_client.get(url, parameters).text
    assert set(get_card_ids(member_client.get(url, parameters | {"rewatches": "on"}))) == {HORROR[6], HORROR[20]}


def test_a_pick_counts_the_attendees_watchlists(url, other, third, member_client):
    for member in (other, third):
        add_flag(member, "watchlist", WESTERNS[20])
    response = member_client.get(url, {"watchlist": "on"})
    assert get_card_ids(response) == [WESTERNS[20]]
    assert "On 2 of your watchlists" in response.text


def test_removing_a_mood_chip_keeps_the_other_options(url, member, other, member_client):
    parameters = {"attendees": [member.pk, other.pk], "rewatches": "on", "mood": "western", "year_from": 1960}
    response = member_client.get(url, parameters)
    assert set(get_card_ids(response)) <= set(WESTERNS[9:])
    chip_url = html.unescape(re.search(r'was read"><li><a class="chip removable" href="(.*?)"', response.text)[1])
    assert chip_url == f"?attendees={member.pk}&attendees={other.pk}&rewatches=on&year_from=1960"


def test_fewer_than_two_attendees_get_an_error_beside_the_checkboxes(url, member, staff, member_client):
    for attendee_ids in ([""], [member.pk], [member.pk, staff.pk]):
        response = member_client.get(url, {"attendees": attendee_ids})
        assert ("Choose at least two people" in response.text, get_card_ids(response)) == (True, [])


def test_a_link_outlives_an_attendees_leaving(url, club, member, other, third, member_client):
    leave_club(third, club.pk)
    response = member_client.get(url, {"attendees": [member.pk, other.pk, third.pk]})
    assert get_card_ids(response) == get_card_ids(member_client.get(url)) != []


def test_a_large_club_is_asked_to_tick_fewer(url, club, member_client, django_user_model):
    for number in range(28):
        club.memberships.create(member=django_user_model.objects.create(username=f"new{number}"))
    assert "at most 30 people" in member_client.get(url).text


def test_a_pair_has_a_shortlist_once_accepted(member, other, member_client):
    assert "It takes two" in member_client.get(f"/clubs/{make_pair(member).pk}/shortlist/").text
    assert get_card_ids(member_client.get(f"/clubs/{make_pair(member, other).pk}/shortlist/"))


def test_reasons_and_predictions_are_only_the_viewers_and_named_members(url, member, other, third):
    set_privacy(other, "named")
    set_privacy(third, "anonymous")
    films = make_api_client(member).get(f"/api/v1/me{url[:-1]}").json()["films"]
    assert {tuple(film["predicted"]) for film in films} == {("member", "other")}
    assert {name for film in films for reason in film["because"] for name in reason["members"]} == {"member", "other"}
    assert {reason["id"] for film in films for reason in film["because"]} <= set(HORROR[:10])


@pytest.mark.parametrize("privacy", ["private", "named"])
@pytest.mark.parametrize("film_id", [HORROR[20], HORROR[10]], ids=["unseen", "rewatch"])
def test_a_pick_depends_on_another_members_stars_only_if_they_are_named(
    url, member, third, make_list, privacy, film_id
):
    """The list has one film, because the order of several depends on everybody's taste by design."""
    set_privacy(third, privacy)
    client, query = make_api_client(member), f"?rewatches=on&list={make_list([film_id])}"
    urls = url + query, f"/api/v1/me{url[:-1]}{query}"
    before = [read_response(client, url) for url in urls]
    assert all(f"Film{film_id}" in text for _, text in before)
    rate_films(third, dict.fromkeys(HORROR[10:14], 0.5) | dict.fromkeys(WESTERNS[:3], 5))
    assert {read_response(client, url) != page for url, page in zip(urls, before, strict=True)} == {privacy == "named"}


def test_without_a_visible_member_a_pick_is_explained_by_public_facts(url, other, third, member_client):
    page = member_client.get(url, {"attendees": [other.pk, third.pk]}).text
    assert "Chosen for your tastes together: horror." in page
    assert "Predicted:" not in page
    assert " gave " not in page


@pytest.mark.parametrize("query", ["attendees=x", f"attendees={10**30}", "year_from=x", "page=0"])
def test_an_invalid_parameter_is_a_bad_request(club, member_client, query):
    assert member_client.get(f"/clubs/{club.pk}/shortlist/?{query}").status_code == 400
