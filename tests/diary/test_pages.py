"""The diary, the likes page, and a film's viewings."""

import re

import pytest

from recsite.catalog.merge import merge_films
from recsite.diary.services import assign_films
from tests.support.factories import get_card_ids, make_film


def get_viewing_ids(response):
    return [int(pk) for pk in re.findall(r'id="viewing-(\d+)"', response.text)]


def test_the_diary_is_by_month_with_undated_reviews_last(member_client, film, make_viewing, other):
    undated, march, april, same_day = (make_viewing(film, day) for day in (None, "2024-03-09", *["2024-04-01"] * 2))
    make_viewing(film, owner=other)
    response = member_client.get("/you/diary/")
    assert get_viewing_ids(response) == [same_day.pk, april.pk, march.pk, undated.pk]
    assert re.findall("<h2>(.*)</h2>", response.text) == ["April 2024", "March 2024", "No date"]


@pytest.mark.parametrize(
    ("query", "expected_indices"),
    [
        ("q=AMELIE", [0]),
        ("q=cafe+lovely", [0]),
        ("q=harbour", [2]),
        ("q=cinema", [0, 1]),
        ("q=blockquote", []),
        ("q=%25", []),
        ("tag=CINEMA", [0]),
        ("year=2023", [1, 2]),
        ("year=2023&month=3", [2]),
        ("month=3", [0, 2]),
        ("reviews=on", [0]),
    ],
)
def test_the_diary_is_searchable(member_client, film, make_viewing, query, expected_indices):
    viewings = [
        make_viewing(make_film("Amélie"), review="<blockquote>Lovely</blockquote> CAFÉ", tags=["Cinema"]),
        make_viewing(film, "2023-12-03", tags=["cinema club"]),
        make_viewing(None, "2023-03-31", title="Harbour Lights"),
    ]
    expected_ids = [viewings[index].pk for index in expected_indices]
    assert get_viewing_ids(member_client.get(f"/you/diary/?{query}")) == expected_ids


@pytest.mark.parametrize("url", ["/you/diary/?month=13", "/you/diary/?q=%00", "/you/year/?year=0"])
def test_an_invalid_filter_is_refused(member_client, url):
    assert member_client.get(url).status_code == 400


def test_a_members_text_stays_text(member_client, make_viewing):
    viewing = make_viewing(title="<img>", review="</textarea><img>", tags=['"><img>'])
    for url in ("/you/diary/", f"/you/diary/{viewing.pk}/", "/you/diary/?tag=<img>&q=<img>"):
        page = member_client.get(url).text
        assert "&lt;img&gt;" in page
        assert "<img>" not in page


def test_a_spoiler_is_collapsed(member_client, film, make_viewing):
    make_viewing(film, review="He dies.", is_spoiler=True)
    for url in ("/you/diary/", f"/films/{film.pk}/"):
        assert "<summary>Review, with spoilers</summary><p>He dies.</p></details>" in member_client.get(url).text


def test_a_film_page_shows_the_members_viewings_of_that_film(member_client, other_client, film, make_viewing):
    viewings = [make_viewing(film, f"2024-03-{day}") for day in range(21, 10, -1)]
    make_viewing(make_film("Fog"))
    response = member_client.get(f"/films/{film.pk}/")
    assert get_viewing_ids(response) == [viewing.pk for viewing in viewings[:10]]
    all_url = re.search(r'href="([^"]+)">All your viewings', response.text)[1]
    assert len(get_viewing_ids(member_client.get(all_url))) == 11
    assert get_viewing_ids(other_client.get(f"/films/{film.pk}/")) == []


def test_viewings_and_likes_survive_a_merge(member, member_client, film, make_viewing):
    duplicate = make_film("Heat again")
    viewings = [make_viewing(film, "2024-03-10"), make_viewing(duplicate)]
    member_client.post(f"/films/{duplicate.pk}/mark/", {"add": "liked"})
    merge_films(film.pk, duplicate.pk)
    assert get_viewing_ids(member_client.get(f"/films/{film.pk}/")) == [viewing.pk for viewing in viewings]
    assert get_card_ids(member_client.get("/you/liked/")) == [film.pk]


def test_a_film_is_assigned_only_to_the_members_own_viewings(member, other, film, make_viewing):
    viewings = [make_viewing(title="Heat", owner=owner) for owner in (member, other)]
    assign_films(member, {viewing.pk: film.pk for viewing in viewings})
    assert [viewing.member for viewing in film.viewings.all()] == [member]
