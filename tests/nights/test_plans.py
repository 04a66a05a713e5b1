from datetime import UTC, datetime

import pytest
from icalendar import Calendar

from recsite.catalog.models import Film
from recsite.nights.models import Night
from tests.accounts.submissions import post_concurrently
from tests.nights.support import STARTS_AT, build_plan_form, cast_ballot, get_details, get_member_ids, plan_night
from tests.support.factories import make_film, make_signed_in_client


def post_plan(client, club, film_ids, **fields):
    return client.post(f"/clubs/{club.pk}/nights/new/", build_plan_form(club, film_ids, **fields), follow=True)


def read_event(client, night):
    [event] = Calendar.from_ical(client.get(f"/nights/{night.pk}/calendar.ics").content).walk("VEVENT")
    return event


def test_times_are_read_and_shown_in_the_chosen_zone(club, film_ids, member_client):
    page = post_plan(member_client, club, film_ids, time_zone="America/New_York", closes_at="2040-01-06T12:00").text
    night = Night.objects.get()
    assert (night.starts_at, night.closes_at) == (
        datetime(2040, 7, 7, tzinfo=UTC),
        datetime(2040, 1, 6, 17, tzinfo=UTC),
    )
    assert "Friday 6 July 2040, 20:00\xa0EDT" in page
    assert "Friday 6 January 2040, 12:00\xa0EST" in page
    assert f'value="{STARTS_AT}"' in member_client.get(f"/nights/{night.pk}/edit/").text
    assert '"America/New_York" selected' in member_client.get(f"/clubs/{club.pk}/nights/new/").text


def test_only_a_first_nights_form_takes_the_browsers_zone(club, film_ids, member_client):
    url = f"/clubs/{club.pk}/nights/new/"
    assert "data-browser-zone" in member_client.get(url).text
    post_plan(member_client, club, film_ids, time_zone="UTC")
    assert "data-browser-zone" not in member_client.get(url).text


def test_the_vote_closes_at_the_start_by_default(club, film_ids, member_client):
    post_plan(member_client, club, film_ids)
    assert Night.objects.get().closes_at == Night.objects.get().starts_at


def test_one_film_needs_no_vote(club, film_ids, member):
    details = get_details(plan_night(club, member, film_ids[:1]))
    assert (details.night.closes_at, details.chosen_film.id) == (None, film_ids[0])


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"films": []}, "Choose from 1 to 24 films"),
        ({"films": list(range(25))}, "Choose at most 24 films"),
        ({"films": [999_999]}, "no longer in the catalogue"),
        ({"attendees": []}, "at least two people"),
        ({"attendees": [999_999]}, "no longer in the club"),
        ({"starts_at": "Friday"}, "Enter a date and a time"),
        ({"starts_at": "9999-12-31T23:59", "time_zone": "America/Adak"}, "The year must be"),
        ({"closes_at": "2020-01-01T00:00"}, "closing time in the future"),
        ({"starts_at": "2040-03-25T01:30", "time_zone": "Europe/London"}, "The clocks change"),
        ({"time_zone": "../etc"}, "Select a valid choice"),
    ],
)
def test_an_invalid_plan_gets_an_error_and_keeps_the_input(club, film_ids, member_client, fields, expected_text):
    page = post_plan(member_client, club, film_ids, location="The loft", **fields).text
    assert expected_text in page
    assert 'value="The loft"' in page
    assert not Night.objects.exists()


def test_a_film_that_the_others_cannot_see_is_refused(club, member, member_client):
    own_film = make_film("Home Movie", status=Film.Status.PENDING, added_by=member)
    assert "Home Movie" not in post_plan(member_client, club, [own_film.pk]).text
    assert not Night.objects.exists()


def test_a_search_keeps_the_form_and_saves_nothing(club, film_ids, member_client):
    page = post_plan(member_client, club, film_ids[:1], find="", q="casino", location="The loft").text
    assert f'name="films" value="{film_ids[0]}" checked' in page
    assert f'name="films" value="{film_ids[1]}">' in page
    assert 'value="The loft"' in page
    assert f'value="{STARTS_AT}"' in page
    assert not Night.objects.exists()


def test_simultaneous_submits_create_one_night(transactional_db, club, film_ids, member):
    submission = f"/clubs/{club.pk}/nights/new/", build_plan_form(club, film_ids)
    responses = post_concurrently(*((make_signed_in_client(member), *submission) for _ in range(4)))
    assert {response.url for response in responses} == {Night.objects.get().get_absolute_url()}


@pytest.mark.parametrize("action", ["edit", "cancel", "close", "delete"])
@pytest.mark.parametrize(("username", "expected_status"), [("member", 302), ("other", 302), ("third", 403)])
def test_only_the_creator_or_an_organizer_manages_a_night(request, night, film_ids, action, username, expected_status):
    before = list(Night.objects.values())
    client = request.getfixturevalue(f"{username}_client")
    response = client.post(f"/nights/{night.pk}/{action}/", build_plan_form(night.club, film_ids))
    assert response.status_code == expected_status
    assert (list(Night.objects.values()) == before) == (expected_status == 403)


def test_a_repeated_deletion_is_no_error(night, member_client):
    assert [member_client.post(f"/nights/{night.pk}/delete/").status_code for _ in range(2)] == [302, 302]


def test_a_restored_night_has_its_ballots(night, film_ids, member, member_client):
    cast_ballot(night, member, film_ids)
    member_client.post(f"/nights/{night.pk}/cancel/")
    assert "Cancelled" in member_client.get(night.club.get_absolute_url()).text
    member_client.post(f"/nights/{night.pk}/cancel/", {"restore": ""})
    details = get_details(night)
    assert (details.night.is_vote_open, details.ballot_count) == (True, 1)


def test_the_calendar_file_has_the_film_and_its_runtime(club, member, member_client):
    starts_at = datetime(2040, 7, 6, 19, tzinfo=UTC)
    night = plan_night(club, member, [make_film(runtime=170).pk], starts_at=starts_at, time_zone="Europe/London")
    event = read_event(member_client, night)
    assert (event["summary"], event.start, event.end) == (
        "Film night: Heat (1995)",
        starts_at,
        datetime(2040, 7, 6, 21, 50, tzinfo=UTC),
    )


def test_a_cancellation_updates_the_same_event(night, member_client):
    before = read_event(member_client, night)
    member_client.post(f"/nights/{night.pk}/cancel/")
    after = read_event(member_client, night)
    assert (after["uid"], after["status"]) == (before["uid"], "CANCELLED")
    assert after["sequence"] > before["sequence"]


def test_a_members_text_stays_text(club, film_ids, member, member_client):
    text = "<b>a</b>; b, c\r\nEND:VEVENT\r\nBEGIN:VEVENT"
    night = plan_night(club, member, film_ids, name=text, location=text, attendee_ids=get_member_ids(club))
    event = read_event(member_client, night)
    assert event["summary"] == event["location"] == " ".join(text.split())
    for url in ("/", night.get_absolute_url(), club.get_absolute_url(), f"/nights/{night.pk}/delete/"):
        assert "&lt;b&gt;a" in member_client.get(url).text
        assert "<b>a</b>" not in member_client.get(url).text
