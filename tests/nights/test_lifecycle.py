"""Nights when members leave and when the catalog changes."""

import csv
import io
import zipfile

import pytest

from recsite.catalog.merge import merge_films
from recsite.catalog.models import Film
from recsite.clubs.services import leave_club
from recsite.nights.models import Attendance, Ballot, Night
from tests.nights.support import (
    SCREENED_ON,
    build_plan_form,
    cast_ballot,
    expire_vote,
    get_details,
    get_totals,
    make_api_client,
)
from tests.support.urls import list_site_urls


@pytest.fixture(params=["leaving", "account deletion"])
def remove_creator(request, club, other):
    return other.delete if request.param == "account deletion" else lambda: leave_club(other, club.pk)


def test_a_departure_leaves_nothing_and_the_vote_goes_on(night, film_ids, other, third, third_client, remove_creator):
    cast_ballot(night, other, film_ids[1:], film_ids[0])
    remove_creator()
    assert (Ballot.objects.count(), Attendance.objects.count(), Night.objects.get().creator) == (0, 2, None)
    cast_ballot(night, third, film_ids[:1])
    expire_vote(night)
    assert get_details(night).chosen_film.id == film_ids[0]
    assert ">other<" not in third_client.get(night.get_absolute_url()).text


def test_a_departure_keeps_the_result_of_a_closed_vote(night, film_ids, other, remove_creator):
    cast_ballot(night, other, film_ids[1:], film_ids[0])
    expire_vote(night)
    expected_totals = get_totals(night)
    remove_creator()
    assert (Ballot.objects.count(), get_totals(night)) == (0, expected_totals)


def test_a_former_member_cannot_read_or_change_a_night(night, film_ids, other):
    client = make_api_client(other)
    leave_club(other, night.club_id)
    urls = list_site_urls(club_id=night.club_id, night_id=night.pk)
    before = list(Night.objects.values()), list(Attendance.objects.values())
    night_urls = [url for url in urls if any(word in url for word in ("/nights", "/shortlist", "/screenings"))]
    assert len(night_urls) > 20
    for url in night_urls:
        assert client.get(url).status_code in (404, 405), url
        client.post(url, build_plan_form(night.club, film_ids))
        client.put(url, {}, "application/json")
        client.delete(url)
    assert (list(Night.objects.values()), list(Attendance.objects.values())) == before


def test_deleting_the_club_deletes_its_nights(night, screening, film_ids, member):
    cast_ballot(night, member, film_ids[:1], film_ids[1])
    expire_vote(night)
    night.club.delete()
    assert (Night.objects.count(), Ballot.objects.count()) == (0, 0)


def test_merged_candidates_count_each_ballot_once(night, film_ids, member, other, third):
    first, second, last = film_ids
    cast_ballot(night, member, [first, second])
    cast_ballot(night, other, [second])
    cast_ballot(night, third, [first], second)
    merge_films(second, first)
    expire_vote(night)
    assert get_totals(night) == {second: (2, 1), last: (0, 0)}


def test_a_merge_keeps_the_winner_of_a_closed_vote(night, film_ids, member):
    cast_ballot(night, member, film_ids[1:], film_ids[0])
    expire_vote(night)
    merge_films(film_ids[0], film_ids[1])
    assert get_details(night).chosen_film.id == film_ids[0]


def test_a_deleted_film_is_withdrawn_and_stays_on_its_nights(night, screening, film_ids, staff_client, member_client):
    staff_client.post(f"/admin/catalog/film/{film_ids[0]}/delete/", {"post": "yes"})
    assert Film.objects.get(pk=film_ids[0]).status == Film.Status.WITHDRAWN
    assert member_client.post(f"/nights/{night.pk}/edit/", build_plan_form(night.club, film_ids)).status_code == 302
    assert member_client.post(f"/nights/{screening.pk}/reply/", {"reply": "confirmed"}).status_code == 302
    assert list(get_totals(night)) == film_ids
    form = build_plan_form(night.club, film_ids, name="Another")
    assert "withdrawn" in member_client.post(f"/clubs/{night.club_id}/nights/new/", form).text


def test_a_film_that_staff_hide_again_is_not_named(night, screening, film_ids, member_client):
    Film.objects.filter(pk=film_ids[0]).update(status=Film.Status.PENDING)
    for url in ("/", night.get_absolute_url(), screening.get_absolute_url(), night.club.get_absolute_url()):
        assert "Heat" not in member_client.get(url).text


def test_the_export_has_the_members_own_ballots_and_attendance(night, screening, film_ids, other, third, other_client):
    cast_ballot(night, other, film_ids[:2], film_ids[2])
    cast_ballot(night, third, film_ids[2:])
    Night.objects.filter(pk=night.pk).update(name="=1+1")
    other_client.post(f"/nights/{screening.pk}/reply/", {"reply": "confirmed"})
    archive = zipfile.ZipFile(io.BytesIO(other_client.get("/export/recsite.zip").content))
    rows = list(csv.DictReader(io.StringIO(archive.read("nights.csv").decode("utf-8-sig"))))
    columns = "night", "planned_by_you", "attendance", "approved", "vetoed", "screened", "screened_on"
    assert [[row[name] for name in columns] for row in rows] == [
        ["'=1+1", "true", "coming", "Heat (1995); Casino (1995)", "Se7en (1995)", "", ""],
        ["Film night", "true", "confirmed", "", "", "Heat (1995)", SCREENED_ON.isoformat()],
    ]
