import re

import pytest

from recsite.ratings.queries import get_history, get_rating
from recsite.ratings.services import TimestampedRating, rate_film, save_rating
from tests.support.factories import make_film

HTMX_HEADERS = {"HX-Request": "true"}


@pytest.fixture
def film(db):
    return make_film()


def post_undo(client, film, response):
    previous = re.search(r'name="previous" value="([^"]*)"', response.text)[1]
    return client.post(f"/films/{film.pk}/undo/", {"previous": previous})


def test_one_post_rates_a_film_and_a_second_changes_it(member_client, member, other, film):
    for stars in (0.5, 4.5):
        response = member_client.post(f"/films/{film.pk}/rate/", {"stars": stars})
        assert (response.status_code, response.url) == (303, film.get_absolute_url())
        assert get_history(member).stars == {film.pk: stars}
    assert get_history(other).stars == {}


@pytest.mark.parametrize("stars", ["", "0", "5.5", "3.3", "-1", "nan", "inf", "four"])
def test_invalid_stars_are_rejected_and_the_rating_is_unchanged(member_client, member, film, stars):
    rate_film(member, film.pk, 3)
    response = member_client.post(f"/films/{film.pk}/rate/", {"stars": stars})
    assert response.status_code == 400
    assert "Stars run from 0.5 to 5, in halves." in response.text
    assert get_history(member).stars == {film.pk: 3}


def test_removing_a_rating_does_not_affect_other_members(member_client, member, other, film):
    rate_film(member, film.pk, 3)
    rate_film(other, film.pk, 2)
    member_client.post(f"/films/{film.pk}/rate/", {"remove": "1"})
    assert (get_history(member).stars, get_history(other).stars) == ({}, {film.pk: 2})


@pytest.mark.parametrize("timestamp", [1_425_168_000, 0, -2_000_000_000, None])
def test_undo_restores_the_stars_and_their_date(member_client, member, film, timestamp):
    save_rating(member, film.pk, TimestampedRating(2.5, timestamp))
    post_undo(member_client, film, member_client.post(f"/films/{film.pk}/rate/", {"stars": 5}, headers=HTMX_HEADERS))
    assert get_rating(member, film.pk) == (2.5, timestamp)


def test_a_first_rating_can_be_undone_without_javascript(member_client, member, film):
    member_client.post(f"/films/{film.pk}/rate/", {"stars": 5})
    post_undo(member_client, film, member_client.get("/films/"))
    assert get_history(member).stars == {}


def test_an_htmx_request_gets_only_the_updated_controls(member_client, film):
    response = member_client.post(f"/films/{film.pk}/rate/", {"stars": 3.5}, headers=HTMX_HEADERS)
    assert re.findall(r'value="([\d.]+)"[^>]*aria-pressed="true"', response.text) == ["3.5"]
    assert "<html" not in response.text


def test_a_plain_post_returns_to_the_card_but_never_to_another_site(member_client, film):
    def get_redirect_url(referer):
        return member_client.post(f"/films/{film.pk}/rate/", {"stars": 3}, headers={"Referer": referer}).url

    assert get_redirect_url("http://testserver/films/?page=2") == f"http://testserver/films/?page=2#controls-{film.pk}"
    assert get_redirect_url("http://elsewhere.example/") == film.get_absolute_url()


def test_a_visitor_who_rates_is_redirected_to_sign_in_and_then_to_the_film(client, film):
    expected_url = f"/accounts/login/?next=/films/{film.pk}/"
    assert client.post(f"/films/{film.pk}/rate/", {"stars": 3}).url == expected_url
    assert client.post(f"/films/{film.pk}/rate/", {"stars": 3}, headers=HTMX_HEADERS)["HX-Redirect"] == expected_url


@pytest.mark.parametrize("kind", ["watchlist", "seen", "hidden"])
def test_a_flag_can_be_added_twice_and_removed(member_client, member, film, kind):
    for _ in range(2):
        member_client.post(f"/films/{film.pk}/mark/", {"add": kind})
    assert getattr(get_history(member), kind) == {film.pk}
    member_client.post(f"/films/{film.pk}/mark/", {"remove": kind})
    assert getattr(get_history(member), kind) == set()


def test_a_pending_film_can_be_rated_only_by_the_member_who_added_it(member_client, other_client, member):
    film = make_film(status="pending", added_by=member)
    assert member_client.post(f"/films/{film.pk}/rate/", {"stars": 3}).status_code == 303
    assert other_client.post(f"/films/{film.pk}/rate/", {"stars": 3}).status_code == 404


def test_a_rating_of_a_merged_film_is_saved_for_the_merge_target(member_client, member, film):
    duplicate = make_film(status="merged", merged_into=film)
    member_client.post(f"/films/{duplicate.pk}/rate/", {"stars": 3})
    assert get_history(member).stars == {film.pk: 3}


@pytest.mark.parametrize("film_id", [999_999, 10**30])
def test_an_unknown_film_is_not_found(member_client, film_id):
    assert member_client.post(f"/films/{film_id}/rate/", {"stars": 3}).status_code == 404


@pytest.mark.parametrize("headers", [{}, HTMX_HEADERS], ids=["plain", "htmx"])
@pytest.mark.parametrize(
    ("original", "fields"),
    [(None, {"stars": 5}), ((2.5, 1_425_168_000), {"stars": 5}), ((2.5, None), {"remove": "1"})],
)
def test_undo_after_a_repeated_submit_restores_the_original(member_client, member, film, original, fields, headers):
    save_rating(member, film.pk, original and TimestampedRating(*original))
    displayed = re.search(r'name="displayed" value="([^"]*)"', member_client.get("/films/").text)[1]
    for _ in range(2):
        response = member_client.post(
            f"/films/{film.pk}/rate/", fields | {"displayed": displayed}, headers=headers, follow=True
        )
    post_undo(member_client, film, response)
    assert get_rating(member, film.pk) == original


def test_a_repeated_submit_of_stars_alone_keeps_the_first_notice(member_client, member, film):
    save_rating(member, film.pk, TimestampedRating(2.5, None))
    for _ in range(2):
        member_client.post(f"/films/{film.pk}/rate/", {"stars": 5})
    post_undo(member_client, film, member_client.get("/films/"))
    assert get_rating(member, film.pk) == (2.5, None)


def test_the_same_stars_from_a_stale_page_keep_the_date_and_offer_no_undo(member_client, member, film):
    save_rating(member, film.pk, TimestampedRating(4, 1_425_168_000))
    response = member_client.post(f"/films/{film.pk}/rate/", {"stars": 4, "displayed": ""}, headers=HTMX_HEADERS)
    assert "#notices" not in response.text
    assert get_rating(member, film.pk) == (4, 1_425_168_000)


def test_a_plain_post_of_a_flag_gets_a_notice_with_the_title_escaped(member_client):
    film = make_film("<i>Heat</i>")
    response = member_client.post(f"/films/{film.pk}/mark/", {"add": "seen"}, follow=True)
    assert "Added &lt;i&gt;Heat&lt;/i&gt; to your seen films." in response.text
