"""Logging, editing and deleting a viewing through the pages."""

import re
from datetime import date, timedelta

import pytest
from django.utils import timezone

from recsite.diary.models import Viewing
from recsite.ratings.queries import get_history, get_rating
from recsite.ratings.services import TimestampedRating, add_flags, rate_film, save_rating
from tests.support.factories import make_film

HTMX = {"HX-Request": "true"}


def log_film(client, film, headers=HTMX, **fields):
    return client.post(f"/films/{film.pk}/log/", {"watched_on": "2024-03-09", **fields}, headers=headers)


def undo(client, film, response):
    token = re.search(r'name="undo" value="([^"]+)"', response.text)[1]
    return client.post(f"/films/{film.pk}/log/undo/", {"undo": token})


def test_the_form_starts_with_today_and_the_current_stars(member, member_client, film):
    rate_film(member, film.pk, 3.5)
    page = member_client.get(f"/films/{film.pk}/log/").text
    assert f'value="{timezone.localdate()}"' in page
    assert re.findall(r'name="(\w+)"(?: value="([\d.]+)")?[^>]* checked', page) == [("stars", "3.5")]


def test_a_second_viewing_starts_as_a_rewatch(member_client, film, make_viewing):
    make_viewing(film)
    page = member_client.get(f"/films/{film.pk}/log/").text
    assert 'name="is_rewatch" checked' in page
    assert "You last logged it on 9 March 2024." in page


def test_every_field_is_saved(member, member_client, film):
    log_film(member_client, film, stars="4.5", review="Tense.", tags="cinema, 35mm", is_rewatch="on", is_spoiler="on")
    viewing = member.viewings.get()
    assert (viewing.film, viewing.watched_on, viewing.stars) == (film, date(2024, 3, 9), 4.5)
    assert (viewing.review, viewing.tags) == ("Tense.", ["cinema", "35mm"])
    assert viewing.is_rewatch
    assert viewing.is_spoiler


def test_without_javascript_the_member_returns_to_the_card(member_client, film):
    page = member_client.get(f"/films/{film.pk}/log/?card=3", headers={"Referer": "http://testserver/films/"}).text
    next_url = re.search(r'name="next" value="([^"]+)"', page)[1]
    assert log_film(member_client, film, {}, next=next_url).url == "http://testserver/films/#card-3"
    assert "Logged Heat on 9 March 2024." in member_client.get("/films/").text


def test_the_next_url_must_be_on_this_site(member_client, film):
    assert log_film(member_client, film, {}, next="https://example.org/").url == f"/films/{film.pk}/"


def test_a_visitor_signs_in_and_continues_to_the_form(client, film):
    assert client.get(f"/films/{film.pk}/log/").url == f"/accounts/login/?next=/films/{film.pk}/log/"


@pytest.mark.parametrize(
    ("watched_on", "expected_stars"), [("2024-03-10", 2), ("2024-03-09", 2), ("2024-03-08", 5), ("", 5)]
)
def test_only_the_newest_viewing_changes_the_rating(
    member, member_client, film, make_viewing, watched_on, expected_stars
):
    make_viewing(film)
    rate_film(member, film.pk, 5)
    log_film(member_client, film, watched_on=watched_on, stars="2")
    assert (get_rating(member, film.pk).stars, member.viewings.count()) == (expected_stars, 2)


@pytest.mark.parametrize("stars", ["", "4"])
def test_a_viewing_without_new_stars_keeps_the_rating_and_its_time(member, member_client, film, stars):
    save_rating(member, film.pk, TimestampedRating(4, 1234))
    log_film(member_client, film, stars=stars)
    assert get_rating(member, film.pk) == (4, 1234)


@pytest.mark.parametrize("rating", [None, TimestampedRating(3, 1234)])
def test_undo_restores_the_rating_and_the_watchlist(member, member_client, film, rating):
    save_rating(member, film.pk, rating)
    add_flags(member, "watchlist", {film.pk: 99})
    before = get_history(member)
    response = log_film(member_client, film, stars="5")
    assert (get_history(member).watchlist, get_history(member).stars) == (set(), {film.pk: 5})
    undo(member_client, film, response)
    assert get_history(member) == before
    assert member.film_flags.get().timestamp == 99


def test_undo_keeps_a_rating_that_has_changed_since(member, member_client, film):
    response = log_film(member_client, film, stars="5")
    rate_film(member, film.pk, 2)
    undo(member_client, film, response)
    assert (get_rating(member, film.pk).stars, member.viewings.count()) == (2, 0)


def test_undo_acts_only_for_its_own_member_and_film(member, member_client, other_client, film):
    response = log_film(member_client, film)
    undo(other_client, film, response)
    undo(member_client, make_film("Fog"), response)
    assert member_client.post(f"/films/{film.pk}/log/undo/", {"undo": "x"}).status_code == 400
    assert member.viewings.exists()


def test_a_repeated_submit_logs_once(member, member_client, film):
    responses = [log_film(member_client, film, stars="4", review="Good.\r\n") for _ in range(2)]
    assert member.viewings.count() == 1
    assert "is in your diary" in responses[1].text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"watched_on": date.today() + timedelta(days=5)}, "in the future"),
        ({"watched_on": "0024-03-09"}, "before 1895"),
        ({"watched_on": "2024-02-30"}, "valid date"),
        ({"stars": "4.2"}, "in halves"),
        ({"tags": "x" * 101}, "up to 100 characters"),
    ],
)
@pytest.mark.parametrize("headers", [{}, HTMX])
def test_an_invalid_field_is_explained_and_the_review_is_kept(member_client, film, fields, message, headers):
    page = log_film(member_client, film, headers, review="Long <i>thoughts", **fields).text
    assert message in page
    assert "Long &lt;i&gt;thoughts" in page
    assert not Viewing.objects.exists()


def test_a_logged_film_stays_seen(member_client, film, make_viewing):
    make_viewing(film)
    response = member_client.post(f"/films/{film.pk}/mark/", {"remove": "seen"}, headers=HTMX)
    assert "Heat is in your diary, so it counts as seen." in response.text


def test_editing_stars_changes_the_rating_only_for_the_newest_viewing(member, member_client, film, make_viewing):
    rate_film(member, film.pk, 3)
    older, newest = make_viewing(film, "2020-01-01"), make_viewing(film, "2021-01-01")
    for viewing, expected_stars in [(older, 3), (newest, 1)]:
        member_client.post(f"/you/diary/{viewing.pk}/", {"watched_on": viewing.watched_on, "stars": "1"})
        assert get_rating(member, film.pk).stars == expected_stars


def test_editing_only_the_review_keeps_a_later_rating(member, member_client, film, make_viewing):
    viewing = make_viewing(film, half_stars=4)
    rate_film(member, film.pk, 5)
    member_client.post(f"/you/diary/{viewing.pk}/", {"watched_on": "2024-03-09", "stars": "2", "review": "Émouvant"})
    assert get_rating(member, film.pk).stars == 5
    assert "Émouvant" in member_client.get("/you/diary/?q=emouvant").text


def test_an_unmatched_viewing_can_be_edited(member, member_client, make_viewing):
    viewing = make_viewing(title="Harbour Lights", year=2018)
    assert "Harbour Lights" in member_client.get(f"/you/diary/{viewing.pk}/").text
    member_client.post(f"/you/diary/{viewing.pk}/", {"stars": "3"})
    assert list(member.viewings.values_list("title", "half_stars")) == [("Harbour Lights", 6)]


def test_deleting_twice_deletes_one_viewing_and_keeps_the_rating(member, member_client, film):
    log_film(member_client, film, stars="4")
    url = f"/you/diary/{member.viewings.get().pk}/delete/"
    assert [member_client.post(url).url for _ in range(2)] == ["/you/diary/"] * 2
    assert (member.viewings.count(), get_rating(member, film.pk).stars) == (0, 4)


def test_another_member_cannot_open_edit_or_delete_a_viewing(member, other_client, film, make_viewing):
    url = f"/you/diary/{make_viewing(film, review='Mine').pk}/"
    assert other_client.get(url).status_code == other_client.post(url, {"review": "Theirs"}).status_code == 404
    other_client.post(f"{url}delete/")
    assert member.viewings.get().review == "Mine"
