import re
import shutil
from html import unescape

import pytest
from django.core.management import call_command

from recsite.catalog.models import Facet, Film
from tests.support.factories import count_queries, get_card_ids, make_film
from tests.support.synthetic_site import HORROR, MUSICALS, WESTERNS, rate_films

LIST_URL = "/recommendations/"
GORY, FUNNY_HORROR, COSY = HORROR[10:20], HORROR[25:], MUSICALS[10:20]
FILM_IDS_BY_FACET = {
    ("tag", "gory"): GORY,
    ("tag", "dark"): HORROR[:25],
    ("tag", "ghosts"): HORROR,
    ("tag", "funny"): FUNNY_HORROR + MUSICALS[:5],
    ("tag", "cosy"): COSY,
    ("tag", "dance"): MUSICALS,
    ("tag", "revenge"): WESTERNS,
    ("country", "United States"): WESTERNS[:2],
    ("country", "South Korea"): WESTERNS[1:4],
    ("language", "English"): WESTERNS[:2],
    ("language", "Korean"): WESTERNS[1:4],
}


@pytest.fixture
def facets(site):
    Facet.objects.bulk_create(
        Facet(film_id=film_id, kind=kind, name=name)
        for (kind, name), film_ids in FILM_IDS_BY_FACET.items()
        for film_id in film_ids
    )
    Film.objects.filter(pk=WESTERNS[0]).update(title="A Cosy Piano")
    Film.objects.get(pk=GORY[0]).save()  # stores its `Title`
    Film.objects.filter(pk__in=COSY[:3]).update(runtime=100)
    Film.objects.filter(pk__in=COSY[3:6]).update(runtime=101)


@pytest.fixture(scope="module")
def tagged_models_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("tagged") / "models"


@pytest.fixture
def tagged_site(facets, data_dir, tagged_models_directory):
    """The ids are fixed, so one build serves every test."""
    if tagged_models_directory.exists():
        shutil.rmtree(data_dir / "models")
        shutil.copytree(tagged_models_directory, data_dir / "models")
    else:
        call_command("recompute", "search", "classifier")
        shutil.copytree(data_dir / "models", tagged_models_directory)


def post_mood(client, mood, **options):
    body = {"ratings": [], "mood": mood, "limit": 200, **options}
    return client.post("/api/v1/recommendations", body, content_type="application/json")


def get_ids(client, mood, **options):
    return [film["id"] for film in post_mood(client, mood, **options).json()["films"]]


def test_a_tag_gives_a_short_list_and_not_the_films_that_name_it(tagged_site, client):
    film_ids = get_ids(client, "cosy")
    assert sorted(film_ids[: len(COSY)]) == COSY
    assert set(film_ids) < set(MUSICALS)


def test_taste_orders_the_films_that_qualify(facets, client):
    for favorites in (HORROR, MUSICALS):
        ratings = [{"film": str(film_id), "stars": 5} for film_id in favorites[10:16]]
        film_ids = get_ids(client, "funny", ratings=ratings)
        assert sorted(film_ids) == FUNNY_HORROR + MUSICALS[:5]
        assert film_ids[0] in favorites


def test_a_negation_removes_the_tag_or_the_genre(tagged_site, client):
    assert set(FUNNY_HORROR) <= set(get_ids(client, "horror, no gore")) <= set(HORROR) - set(GORY)
    assert sorted(get_ids(client, "not a western")) == HORROR + MUSICALS


def test_a_hard_constraint_is_never_relaxed(tagged_site, client):
    assert sorted(get_ids(client, "cosy, under 100 minutes")) == COSY[:3]
    assert get_ids(client, "cosy, 90s") == get_ids(client, "horror and western") == []
    assert get_ids(client, "cosy", genre="Horror") == []


def test_a_country_does_not_include_an_american_film_that_it_co_produced(facets, client):
    assert sorted(get_ids(client, "Korean")) == sorted(get_ids(client, "subtitled")) == WESTERNS[2:4]
    assert set(WESTERNS[:4]) & set(get_ids(client, "without subtitles")) == set(WESTERNS[:2])


def test_like_finds_similar_films_and_lighter_shifts_their_tone(tagged_site, client):
    similar_ids = get_ids(client, "like Film11")
    assert set(GORY[1:]) <= set(similar_ids) <= set(HORROR) - {11}
    assert sorted(get_ids(client, "like Film11 but lighter")) == FUNNY_HORROR


def test_other_words_are_found_in_plots_and_not_in_titles(tagged_site, client):
    expected_ids = Film.objects.filter(description__contains="piano").values_list("id", flat=True)
    assert set(get_ids(client, "about pianos")) == set(expected_ids)
    assert not set(get_ids(client, "no pianos")) & set(expected_ids)


def test_a_film_added_since_the_recompute_must_meet_the_request_too(tagged_site, client):
    cosy, _ = make_film("New", tags=["cosy"], runtime=80), make_film("Newer", tags=["cosy"], runtime=180)
    assert sorted(get_ids(client, "cosy, under 100 minutes")) == [*COSY[:3], cosy.pk]


def test_a_request_works_before_any_model_is_built(db, client):
    expected = make_film("Tea", genres=["Comedy"], tags=["cosy", "food"], runtime=90)
    make_film("Cake", genres=["Comedy", "Romance"], tags=["cosy", "food"], runtime=90)
    make_film("Knives", genres=["Comedy"], tags=["gory"], runtime=90)
    assert get_ids(client, "short cosy comedy, no romance") == get_ids(client, "like Cake") == [expected.pk]


def test_the_api_says_how_it_read_the_request(facets, client):
    assert post_mood(client, "cozy, no gore, xyzzy").json()["mood"] == {
        "parts": [
            {"kind": "tag", "label": "cosy", "negated": False, "mood_without": "no gore"},
            {"kind": "tag", "label": "not gory", "negated": True, "mood_without": "cozy"},
        ],
        "not_understood": ["xyzzy"],
    }
    assert post_mood(client, "").json()["mood"] is None


@pytest.mark.parametrize("mood", ["a" * 601, "a\0b"], ids=["too long", "null character"])
def test_the_api_refuses_an_invalid_mood(db, client, mood):
    assert post_mood(client, mood).status_code == 422


def test_a_chip_links_to_the_list_without_its_part(facets, member_client):
    page = member_client.get(LIST_URL, {"mood": "cosy, under 100 minutes", "year_from": 1900}).text
    [url] = re.findall(r'href="([^"]*)"><span[^>]*>Remove: </span>up to 100 minutes', page)
    assert unescape(url) == f"{LIST_URL}?mood=cosy&year_from=1900"
    assert sorted(get_card_ids(member_client.get(unescape(url)))) == COSY


def test_the_page_names_what_it_did_not_understand_as_text(facets, member_client):
    response = member_client.get(LIST_URL, {"mood": 'xyzzy"plugh'})
    assert "We did not understand “xyzzy&quot;plugh”" in response.text
    assert get_card_ids(response) == []


def test_the_pages_of_a_mood_do_not_overlap(tagged_site, member, member_client):
    rate_films(member, {WESTERNS[0]: 5})
    pages = [get_card_ids(member_client.get(LIST_URL, {"mood": "ghosts or dance", "page": page})) for page in (1, 2, 3)]
    assert sorted(film_id for page in pages for film_id in page) == HORROR + MUSICALS


def test_a_tag_adds_no_query_to_the_page(tagged_site, member_client):
    member_client.get(LIST_URL)
    assert count_queries(member_client, f"{LIST_URL}?mood=ghosts") == count_queries(member_client, LIST_URL)
