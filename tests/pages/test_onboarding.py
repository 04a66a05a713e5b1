import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from recsite.pages.views.onboarding import SLOTS_COOKIE
from tests.support.factories import get_card_ids, make_film


def test_an_answered_film_is_replaced_and_the_others_keep_their_slots(site, member_client):
    first = get_card_ids(member_client.get("/welcome/"))
    member_client.post(f"/films/{first[2]}/rate/", {"stars": 5})
    page = member_client.post("/welcome/skip/", {"film": first[5]}, follow=True)
    second = get_card_ids(page)
    assert [index for index in range(12) if first[index] != second[index]] == [2, 5]
    assert len(set(first + second)) == 14
    assert "1 of 10" in page.text


def test_skipping_all_displays_twelve_new_films(site, member_client):
    first = get_card_ids(member_client.get("/welcome/"))
    second = get_card_ids(member_client.post("/welcome/skip/", {"film": "all"}, follow=True))
    assert len(set(first + second)) == 24


def test_onboarding_shows_no_predicted_stars(site, horror_fan, member_client):
    assert 'class="predicted"' in member_client.get("/films/").text
    assert 'class="predicted"' not in member_client.get("/welcome/").text


def test_an_exhausted_catalog_shows_the_empty_state(member_client):
    film = make_film()
    assert get_card_ids(member_client.get("/welcome/")) == [film.pk]
    assert "no more films" in member_client.post("/welcome/skip/", {"film": film.pk}, follow=True).text


def test_undo_returns_a_film_to_its_slot_even_after_a_skip(site, member_client):
    first = get_card_ids(member_client.get("/welcome/"))
    member_client.post(f"/films/{first[2]}/rate/", {"stars": 5})
    replacement = get_card_ids(member_client.get("/welcome/"))[2]
    member_client.post("/welcome/skip/", {"film": replacement}, follow=True)
    member_client.post(f"/films/{first[2]}/undo/", {"previous": ""})
    assert get_card_ids(member_client.get("/welcome/")) == first


def test_undo_returns_a_film_whose_slot_had_no_replacement(member_client):
    for title in ("Heat", "Fargo", "Jaws"):
        make_film(title)
    first = get_card_ids(member_client.get("/welcome/"))
    member_client.post(f"/films/{first[1]}/rate/", {"stars": 5})
    assert get_card_ids(member_client.get("/welcome/")) == [first[0], first[2]]
    member_client.post(f"/films/{first[1]}/undo/", {"previous": ""})
    assert get_card_ids(member_client.get("/welcome/")) == first


def test_a_repeated_skip_of_all_films_skips_no_others(site, member_client):
    url = re.search(r'formaction="([^"]+)" name="film" value="all"', member_client.get("/welcome/").text)[1]
    second, third = (get_card_ids(member_client.post(url, {"film": "all"}, follow=True)) for _ in range(2))
    assert second == third


def test_the_page_does_not_write_to_the_database(site, member_client):
    with CaptureQueriesContext(connection) as queries:
        assert len(get_card_ids(member_client.get("/welcome/"))) == 12
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_a_cookie_of_another_session_or_a_corrupt_one_is_ignored(site, member_client, other_client):
    first = get_card_ids(member_client.get("/welcome/"))
    member_client.post("/welcome/skip/", {"film": "all"}, follow=True)
    for value in (member_client.cookies[SLOTS_COOKIE].value, "corrupt"):
        other_client.cookies[SLOTS_COOKIE] = value
        assert get_card_ids(other_client.get("/welcome/")) == first
