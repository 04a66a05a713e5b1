"""A film's facts, as its page and the API give them."""

import pytest

from recsite.catalog.attributes import ATTRIBUTES, get_attribute_value
from recsite.catalog.details import COLUMNS, LIST_NAMES_BY_KIND, build_external_links, get_film_details
from recsite.catalog.models import Film
from tests.imports.files import import_files
from tests.support.factories import get_card_ids, make_dataset, make_film

pytestmark = pytest.mark.django_db


@pytest.fixture
def film():
    return make_film(
        "Lady Vengeance",
        2005,
        director="Park Chan-wook",
        cast=["Lee Young-ae", "Choi Min-sik"],
        countries=["South Korea"],
        languages=["Korean", "English"],
        tags=["revenge", "dark comedy"],
        runtime=115,
        series="Revenge & Regret",
        series_position=3,
        wikidata_id="Q12",
        renown_level=5,
    )


def test_film_details_match_the_orm(film):
    make_dataset([{film: 4}] * 5)
    for each in (film, make_film("Jaws", status="withdrawn")):
        lists = {a.name: get_attribute_value(each, a) for a in ATTRIBUTES if a.name in LIST_NAMES_BY_KIND.values()}
        lists["predicted_tags"] = []
        assert get_film_details(each.pk) == Film.objects.values(*COLUMNS).get(pk=each.pk) | lists


def test_the_api_gives_the_facts_but_not_the_priors(film, client):
    response = client.get(f"/api/v1/films/{film.pk}").json()
    assert (
        response.items()
        >= {
            "runtime": 115,
            "countries": ["South Korea"],
            "languages": ["Korean", "English"],
            "series": "Revenge & Regret",
            "series_position": 3,
            "tags": ["revenge", "dark comedy"],
            "wikidata_id": "Q12",
        }.items()
    )
    assert "renown_level" not in response


def test_the_api_gives_null_for_an_unknown_fact(client):
    response = client.get(f"/api/v1/films/{make_film().pk}").json()
    assert [response[name] for name in ("runtime", "series", "series_position", "wikidata_id")] == [None] * 4


@pytest.mark.parametrize(
    "query",
    [
        "director=Park+Chan-wook",
        "actor=Choi+Min-sik",
        "country=South+Korea",
        "language=Korean",
        "tag=dark+comedy",
        "series=Revenge%20%26%20Regret&amp;sort=series",
    ],
)
def test_each_fact_links_to_the_films_that_share_it(film, client, query):
    make_film()
    assert f'href="/films/?{query}"' in client.get(film.get_absolute_url()).text
    assert get_card_ids(client.get(f"/films/?{query.replace('&amp;', '&')}")) == [film.pk]


@pytest.mark.parametrize(
    ("fields", "urls"),
    [
        ({}, []),
        ({"tmdb_id": 949}, ["https://letterboxd.com/tmdb/949/", "https://www.themoviedb.org/movie/949"]),
        (
            {"imdb_id": "tt0113277", "letterboxd_slug": "heat-1995"},
            ["https://www.imdb.com/title/tt0113277/", "https://letterboxd.com/film/heat-1995/"],
        ),
        ({"wikipedia_title": "Why? (1971 film)"}, ["https://en.wikipedia.org/wiki/Why%3F_(1971_film)"]),
    ],
)
def test_a_film_links_to_the_sites_whose_ids_it_has(fields, urls):
    assert [link.url for link in build_external_links(get_film_details(make_film(**fields).pk))] == urls


def test_a_series_keeps_its_position_until_a_source_gives_another(tmp_path):
    def import_series(name, series, position):
        table = f"filmId,title,year,series,series_position\n1,Aliens,1986,{series},{position}\n"
        import_files(tmp_path / name, {"films.csv": table})
        return Film.objects.values_list("series", "series_position").get()

    assert import_series("first", "Space films", "") == ("Space films", None)
    assert import_series("second", "Alien", 2) == ("Alien", 2)
    assert import_series("second", "Space films", "") == ("Alien", 2)
