"""Named members' ratings on a film's page and on the home page."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from recsite.ratings.services import TimestampedRating, rate_film, save_ratings, set_privacy
from tests.support.factories import get_row_ids, make_film
from tests.support.synthetic_site import WESTERNS

CLUB_ROW = "Your clubmates’ latest favourites"


def get_usernames_by_heading(response):
    sections = re.findall(r'class="named-ratings">\s*<h2>([\w ]+\w)(.*?)</section>', response.text, re.DOTALL)
    return {heading: re.findall(r"/members/@(\w+)/", html) for heading, html in sections}


def save_dated_ratings(user, ratings):
    save_ratings(user, {film_id: TimestampedRating(*rating) for film_id, rating in ratings.items()})


def test_a_film_lists_clubmates_before_other_named_members(member_client, club, other, make_member, film):
    rate_film(other, film.pk, 2)
    rate_film(make_member("fan"), film.pk, 5)
    make_member("critic").viewings.create(film=film, review="Long.")
    make_member("silent").viewings.create(film=film)
    expected = {"Your clubmates": ["other"], "Other members": ["critic", "fan"]}
    assert get_usernames_by_heading(member_client.get(f"/films/{film.pk}/")) == expected


def test_a_film_shows_a_members_three_newest_reviews_that_are_not_private(member_client, other, film):
    for year in range(2020, 2025):
        other.viewings.create(film=film, watched_on=f"{year}-01-01", review=f"Take {year}", is_private=year == 2023)
    assert re.findall(r"Take (\d+)", member_client.get(f"/films/{film.pk}/").text) == ["2024", "2022", "2021"]


def test_a_review_with_spoilers_is_concealed(member_client, other, film):
    other.viewings.create(film=film, review="<script>He dies.", is_spoiler=True)
    assert "spoilers</summary><p>&lt;script&gt;He dies.</p>" in member_client.get(f"/films/{film.pk}/").text


def test_under_five_ratings_the_mean_is_of_named_members_alone(client, member, member_client, other, make_member, film):
    set_privacy(member, "named")
    for user, stars in [(member, 5), (other, 4), (make_member("anon", "anonymous"), 0.5)]:
        rate_film(user, film.pk, stars)
    assert re.search(r">4\.5</span> from <a[^>]+>2 named members", member_client.get(f"/films/{film.pk}/").text)
    assert "An average needs five ratings." in client.get(f"/films/{film.pk}/").text


def test_ratings_past_the_first_twelve_are_on_their_own_page(member_client, make_member, film):
    for number in range(26):
        rate_film(make_member(f"fan{number:02}"), film.pk, 4)
    urls = [f"/films/{film.pk}/{suffix}" for suffix in ("", "ratings/", "ratings/?page=2")]
    assert [len(get_usernames_by_heading(member_client.get(url))["Members"]) for url in urls] == [12, 24, 2]


def test_home_takes_each_clubmates_latest_favorites_in_turn(site, horror_fan, member_client, club, other, make_member):
    ann, stranger = make_member("ann"), make_member("stranger")
    club.memberships.create(member=ann)
    newest, second, third, anns, disliked, undated, seen, private, strangers = WESTERNS[:9]
    save_dated_ratings(other, {newest: (4, 50), second: (5, 40), third: (5, 30), disliked: (3, 60), undated: (5, None)})
    save_dated_ratings(other, {seen: (5, 60), private: (5, 60)})
    save_dated_ratings(ann, {anns: (5, 20), newest: (4.5, 10)})
    rate_film(stranger, strangers, 5)
    horror_fan.viewings.create(film_id=seen)
    other.viewings.create(film_id=private, is_private=True)
    response = member_client.get("/")
    assert get_row_ids(response)[CLUB_ROW] == [newest, anns, second, third]
    assert '<a href="/members/@ann/">ann</a> gave it 4.5, <a href="/members/@other/">other</a> 4.' in response.text


def test_leaving_a_club_acts_at_once(site, horror_fan, member_client, club, other):
    rate_film(other, WESTERNS[0], 5)
    assert CLUB_ROW in get_row_ids(member_client.get("/"))
    club.memberships.filter(member=other).delete()
    assert CLUB_ROW not in get_row_ids(member_client.get("/"))
    assert get_usernames_by_heading(member_client.get(f"/films/{WESTERNS[0]}/")) == {"Members": ["other"]}


def test_a_site_without_named_members_pays_one_query_on_each_hot_page(client, member_client):
    for url in ("/", f"/films/{make_film().pk}/"):
        for viewer, expected_count in [(member_client, 1), (client, 0)]:
            with CaptureQueriesContext(connection) as queries:
                viewer.get(url)
            assert sum("named" in query["sql"] for query in queries) == expected_count
