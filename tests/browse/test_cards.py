import re

import pytest
from django.utils.html import strip_tags

from recsite.browse.cards import format_runtime
from tests.support.factories import make_film

LONG_TITLE = "Star Wars: Episode V - The Empire Strikes Back"


def get_card_text(response):
    return " ".join(strip_tags(re.search(r"<article.*?</article>", response.text, re.DOTALL)[0]).split())


@pytest.mark.parametrize("path", ["/films/", "/search/?q=empire"])
@pytest.mark.parametrize("poster_url", ["", "https://posters.example/1.jpg"])
def test_a_card_prints_its_whole_title_once(client, db, settings, path, poster_url):
    settings.POSTER_HOSTS = ["posters.example"]
    make_film(LONG_TITLE, poster_url=poster_url)
    assert get_card_text(client.get(path)).count(LONG_TITLE) == 1


def test_a_card_has_the_director_the_year_and_the_runtime(client, db):
    make_film("Heat", 1995, director="Michael <Mann>", cast=["Al Pacino"], runtime=170)
    assert get_card_text(client.get("/films/")).startswith("Heat Michael &lt;Mann&gt; 1995 2h 50m")


def test_a_card_names_the_first_of_many_directors(client, db):
    film = make_film(director="Joel Coen")
    for name in ("Ethan Coen", "Wes Craven"):
        film.credits.create(role="director", name=name)
    assert "Joel Coen and others" in get_card_text(client.get("/films/"))


@pytest.mark.parametrize(("minutes", "expected"), [(None, ""), (45, "45m"), (120, "2h"), (132, "2h 12m")])
def test_a_runtime_is_in_hours_and_minutes(minutes, expected):
    assert format_runtime(minutes) == expected


def test_a_plain_post_returns_to_the_position_of_a_card_that_leaves_the_list(member_client):
    for index in range(3):
        make_film(f"Film {index}")
    action = re.findall(r' action="([^"]*/mark/[^"]*)"', member_client.get("/recommendations/").text)[1]
    response = member_client.post(action, {"add": "hidden"}, headers={"Referer": "http://testserver/recommendations/"})
    assert response.url == "http://testserver/recommendations/#card-2"
    page = member_client.get("/recommendations/").text
    assert 'id="card-2"' in page
    assert "to your hidden films." in page
