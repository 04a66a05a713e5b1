"""Browsing by people and by a film's facts, on the pages and in the API."""

import pytest
from django.core.management import call_command

from tests.support.factories import get_card_ids, make_film

pytestmark = pytest.mark.django_db


@pytest.fixture
def films():
    return [
        make_film(
            "Volver",
            2006,
            director="Pedro Almodóvar",
            cast=["Penélope Cruz"],
            countries=["Spain"],
            runtime=121,
            renown=5,
            description="A ghost.",
        ),
        make_film(
            "Matador",
            1986,
            director="Pedro Almodóvar",
            countries=["Spain"],
            runtime=106,
            renown=2,
            description="A ghost.",
        ),
        make_film(
            "Duel",
            1971,
            director="Steven Spielberg",
            cast=["Pedro Almodóvar"],
            runtime=90,
            renown=4,
            description="A ghost.",
        ),
        make_film("Hidden", 1999, director="Nora Unlisted", status="pending", renown=9),
    ]


@pytest.mark.parametrize(
    ("query", "indices"),
    [
        ("director=pedro+almodovar", [0, 1]),
        ("person=PEDRO+ALMODÓVAR", [0, 2, 1]),
        ("country=es&runtime_max=110", [1]),
        ("runtime_min=106", [0, 1]),
        ("decade=1985", [1]),
    ],
)
def test_a_filter_is_read_as_people_type_it(films, client, query, indices):
    assert get_card_ids(client.get(f"/films/?{query}")) == [films[index].pk for index in indices]


def test_a_year_stands_for_its_decade(client):
    assert "<h1>Films of the 1990s</h1>" in client.get("/films/?decade=1995").text


def test_several_values_of_one_filter_survive_the_form(films, client):
    page = client.get("/films/?country=Spain&country=Peru&language=Quechua").text
    assert page.count('<input type="hidden" name="country"') == 2
    assert '<option value="Quechua" selected>' in page


def test_every_endpoint_takes_the_filters(films, client):
    call_command("recompute", "search", "recommender")
    filters = {"country": "Spain", "runtime_max": 110}
    responses = [
        client.get("/api/v1/films", filters),
        client.post("/api/v1/search", {"query": "ghost", **filters}, "application/json"),
        client.post("/api/v1/recommendations", {"ratings": [], **filters}, "application/json"),
    ]
    assert [[film["title"] for film in response.json()["films"]] for response in responses] == [["Matador"]] * 3


def test_an_invalid_filter_is_a_validation_error_in_the_api(client):
    response = client.post("/api/v1/search", {"query": "ghost", "tag": ["spooky"]}, "application/json")
    assert (response.status_code, response.json()["detail"]) == (422, "There is no such tag.")


def test_directors_are_listed_by_the_audience_of_their_listed_films(films, client):
    assert client.get("/directors/").context["people"] == [
        ("Pedro Almodóvar", 2, ["Volver", "Matador"]),
        ("Steven Spielberg", 1, ["Duel"]),
    ]


@pytest.mark.parametrize("query", ["penelope", "CRUZ", "cr"])
def test_an_actor_is_found_by_part_of_the_name(films, client, query):
    assert [person.name for person in client.get("/actors/", {"q": query}).context["people"]] == ["Penélope Cruz"]
