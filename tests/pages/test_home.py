import pytest
from django.db.models import F

from recsite.accounts.auth import issue_token
from recsite.catalog.models import Film
from recsite.ratings.aggregates import refresh_aggregates
from recsite.ratings.services import add_flag, add_flags
from tests.support.factories import count_queries, get_card_ids, get_row_ids, make_film
from tests.support.synthetic_site import HORROR, WESTERNS, rate_films, recompute_recommender

SERIES = [80, 81, 82]


@pytest.fixture
def decades_site(community):
    """Film n is from 1935 + n, so there are ten decades. Older films are better regarded, and 80 to 82 are a series."""
    Film.objects.update(year=F("id") + 1935, renown=6, renown_level=6, acclaim_level=3)
    Film.objects.filter(pk__lt=40).update(acclaim_level=5)
    Film.objects.filter(pk__in=SERIES).update(series="Saga", series_position=F("id") - 79)
    recompute_recommender()


def get_years(film_ids):
    return [film_id + 1935 for film_id in film_ids]


def test_without_a_model_a_visitor_sees_the_best_known_films_first(client, db):
    obscure, famous = make_film("Obscure", renown=1), make_film("Famous", renown=7)
    assert get_card_ids(client.get("/")) == [famous.pk, obscure.pk]


def test_a_member_gets_rows_with_no_film_twice_and_none_rated(site, horror_fan, member_client):
    for film_id in (*HORROR[6:12], *WESTERNS[:2]):
        add_flag(horror_fan, "watchlist", film_id)
    page = member_client.get("/")
    headings = [heading.rstrip("0123456789") for heading in get_row_ids(page)]
    assert headings == [
        "Top picks for you",
        "New for you",
        "From your watchlist",
        "Because you liked Film",
        "Hidden gems",
    ]
    film_ids = get_card_ids(page)
    assert len(film_ids) == len(set(film_ids)) >= 18
    assert not set(film_ids) & set(HORROR[:6])


def test_a_new_member_is_invited_to_rate_and_shown_popular_films(site, member_client):
    page = member_client.get("/").text
    assert 'href="/welcome/"' in page
    assert "Loved through the decades" in page


def test_a_longer_watchlist_needs_no_more_queries(site, horror_fan, member_client):
    refresh_aggregates()
    add_flag(horror_fan, "watchlist", WESTERNS[0])
    baseline_query_count = count_queries(member_client, "/")
    add_flags(horror_fan, "watchlist", dict.fromkeys(WESTERNS))
    assert count_queries(member_client, "/") <= baseline_query_count


def test_a_token_gets_the_same_list_as_the_page(site, horror_fan, member_client, client):
    headers = {"Authorization": f"Bearer {issue_token(horror_fan, 'phone')}"}
    films = client.get("/api/v1/me/recommendations", headers=headers).json()["films"]
    assert [film["id"] for film in films] == get_card_ids(member_client.get("/recommendations/"))


def test_top_picks_are_those_of_the_recommendations_page_and_have_reasons(site, horror_fan, member_client):
    home, listed = (member_client.get(page) for page in ("/", "/recommendations/"))
    assert home.text.count("You gave") >= 6
    assert get_card_ids(home)[:6] == get_card_ids(listed)[:6]


def test_a_visitor_sees_every_decade_and_the_newest_films_but_no_sequel(decades_site, client):
    rows = get_row_ids(client.get("/"))
    decades = sorted(max(year // 10 * 10, 1970) for year in get_years(rows["Loved through the decades"]))
    assert decades == [1970, 1980, 1990, 2000, 2010, 2020]
    assert min(get_years(rows["New and popular"])) >= 2023
    assert not set(SERIES[1:]) & {film_id for film_ids in rows.values() for film_id in film_ids}


def test_onboarding_asks_about_every_decade_but_no_sequel(decades_site, member_client):
    film_ids = get_card_ids(member_client.get("/welcome/"))
    assert {max(year // 10 * 10, 1970) for year in get_years(film_ids)} == set(range(1970, 2030, 10))
    assert not set(SERIES[1:]) & set(film_ids)


def test_a_member_gets_new_films_and_the_next_part_of_a_series(decades_site, horror_fan, member_client):
    assert "Next in the series" not in get_row_ids(member_client.get("/"))
    rate_films(horror_fan, {SERIES[0]: 3})
    response = member_client.get("/")
    rows = get_row_ids(response)
    assert sorted(get_years(rows["New for you"])) == [2023, 2024, 2025]
    assert rows["Next in the series"] == [SERIES[1]]
    assert SERIES[2] not in get_card_ids(response)
    assert 'href="/recommendations/?year_from=2023"' in response.text


def test_an_obscure_film_of_a_later_year_does_not_move_the_recent_years(community, client):
    make_film("Announced", 2040)
    recompute_recommender()
    assert 'href="/films/?year_from=1978"' in client.get("/").text
