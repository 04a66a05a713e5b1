from datetime import timedelta

import pytest

from recsite.nights.models import Night
from recsite.ratings.queries import get_history
from recsite.ratings.services import TimestampedRating, add_flag, rate_film, save_rating, set_privacy
from tests.accounts.submissions import post_concurrently
from tests.nights.support import (
    SCREENED_ON,
    cast_ballot,
    expire_vote,
    get_details,
    get_member_ids,
    make_api_client,
    make_screening,
    plan_night,
)
from tests.support.factories import count_queries, make_film, make_signed_in_client
from tests.support.responses import read_response


def build_form(club, film_id, **fields):
    return {"film": film_id, "screened_on": SCREENED_ON, "attendees": get_member_ids(club)} | fields


def post_reply(client, night, reply="confirmed", **fields):
    return client.post(f"/nights/{night.pk}/reply/", {"reply": reply} | fields)


def list_prompt_pages(client, night):
    urls = "/", night.club.get_absolute_url(), night.get_absolute_url()
    return [url for url in urls if "How was Heat?" in client.get(url).text]


def test_the_form_preselects_the_winner(night, film_ids, member, member_client):
    cast_ballot(night, member, film_ids[1:2])
    expire_vote(night)
    assert f'name="film" value="{film_ids[1]}" checked' in member_client.get(f"/nights/{night.pk}/screening/").text


def test_an_attendee_records_any_film_once_which_closes_the_vote(night, third_client):
    form = build_form(night.club, make_film("Ran").pk)
    assert [third_client.post(f"/nights/{night.pk}/screening/", form).status_code for _ in range(2)] == [302, 302]
    details = get_details(night)
    assert (details.screened_film.title, details.night.is_vote_closed) == ("Ran", True)


def test_only_a_manager_corrects_a_screening(screening, film_ids, third_client):
    form = build_form(screening.club, film_ids[1])
    assert third_client.post(f"/nights/{screening.pk}/screening/", form).status_code == 403


def test_a_corrected_film_asks_again_and_keeps_the_diary(screening, film_ids, member, member_client):
    post_reply(member_client, screening)
    member_client.post(f"/nights/{screening.pk}/screening/", build_form(screening.club, film_ids[1]))
    assert get_details(screening, member.pk).awaits_reply
    assert member.viewings.get().film_id == film_ids[0]


def test_two_members_record_the_same_screening_once(club, film_ids, member_client, other_client):
    for client in (member_client, other_client):
        client.post(f"/clubs/{club.pk}/screenings/new/", build_form(club, film_ids[0]))
    assert Night.objects.count() == 1


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [({"film": ""}, "Choose the film"), ({"screened_on": "2999-01-01"}, "in the future"), ({"attendees": []}, "two")],
)
def test_an_invalid_screening_gets_an_error(night, film_ids, member_client, fields, expected_text):
    form = build_form(night.club, film_ids[0], **fields)
    assert expected_text in member_client.post(f"/nights/{night.pk}/screening/", form).text
    assert get_details(night).night.is_vote_open


def test_the_diary_gets_the_film_only_on_confirmation(screening, film_ids, member, other, member_client):
    add_flag(member, "watchlist", film_ids[0])
    assert (len(list_prompt_pages(member_client, screening)), member.viewings.count()) == (3, 0)
    assert post_reply(member_client, screening, stars="4.5", origin="home").url == "/"
    viewing, history = member.viewings.get(), get_history(member)
    assert (viewing.film_id, viewing.watched_on, viewing.stars, viewing.is_rewatch) == (
        film_ids[0],
        SCREENED_ON,
        4.5,
        False,
    )
    assert (history.stars, history.watchlist) == ({film_ids[0]: 4.5}, set())
    assert (list_prompt_pages(member_client, screening), other.viewings.count()) == ([], 0)


def test_simultaneous_confirmations_make_one_entry(transactional_db, screening, member):
    url = f"/nights/{screening.pk}/reply/"
    post_concurrently(
        *((make_signed_in_client(member), url, {"reply": "confirmed", "stars": stars}) for stars in "345")
    )
    assert member.viewings.get().stars == get_history(member).stars[screening.film_id]


def test_a_film_that_is_logged_for_that_day_is_not_logged_again(screening, member, member_client):
    member.viewings.create(film_id=screening.film_id, watched_on=SCREENED_ON, review="Long.")
    post_reply(member_client, screening, stars="3")
    assert list(member.viewings.values_list("review", "half_stars")) == [("Long.", 6)]


def test_a_repeated_confirmation_does_not_restore_a_deleted_entry(screening, member, member_client):
    post_reply(member_client, screening)
    member.viewings.all().delete()
    post_reply(member_client, screening, stars="2")
    assert (member.viewings.count(), get_history(member).stars) == (0, {screening.film_id: 2})


def test_an_earlier_rating_makes_it_a_rewatch_and_survives_a_reply_without_stars(screening, member, member_client):
    save_rating(member, screening.film_id, TimestampedRating(4, 1_000_000_000))
    post_reply(member_client, screening)
    assert (member.viewings.get().is_rewatch, get_history(member).stars) == (True, {screening.film_id: 4})


def test_declining_ends_the_prompts_and_logs_nothing(screening, third, third_client):
    post_reply(third_client, screening, "declined", stars="5")
    assert list_prompt_pages(third_client, screening) == [screening.get_absolute_url()]  # to take it back
    assert [attendee.member.username for attendee in get_details(screening).present_attendees] == ["member", "other"]
    assert (third.viewings.count(), get_history(third).stars) == (0, {})


@pytest.mark.parametrize("fields", [{"stars": "9"}, {"reply": "pending"}])
def test_an_invalid_reply_is_refused(screening, member, member_client, fields):
    assert post_reply(member_client, screening, **fields).status_code == 400
    assert not member.viewings.exists()


@pytest.mark.parametrize("privacy", ["private", "anonymous", "named"])
def test_the_history_shows_only_named_members_stars(screening, member, third, third_client, privacy):
    set_privacy(third, privacy)
    post_reply(third_client, screening, stars="1")
    client, club_url = make_api_client(member), screening.club.get_absolute_url()
    urls = [screening.get_absolute_url(), club_url, f"{club_url}screenings/", f"/api/v1/me{club_url}nights?screened=1"]
    before = [read_response(client, url) for url in urls]
    rate_film(third, screening.film_id, 5)
    assert {read_response(client, url) != page for url, page in zip(urls, before, strict=True)} == {privacy == "named"}


def test_more_nights_and_attendees_add_no_queries(night, screening, film_ids, member, member_client, django_user_model):
    club = night.club
    urls = ["/", club.get_absolute_url(), f"/clubs/{club.pk}/screenings/", night.get_absolute_url()]
    before = [count_queries(member_client, url) for url in urls]
    for number in range(1, 4):
        membership = club.memberships.create(
            member=django_user_model.objects.create_user(f"new{number}", privacy="named")
        )
        night.attendances.create(membership=membership)
        night.candidates.create(film=make_film(f"Film{number}"), position=3 + number)
        plan_night(club, member, film_ids, name=str(number))
        make_screening(club, member, film_ids[1], SCREENED_ON - timedelta(number))
    assert [count_queries(member_client, url) for url in urls] == before
