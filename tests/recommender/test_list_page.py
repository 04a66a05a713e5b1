import pytest
from django.core.management import call_command

from recommender.algorithms.registry import METHODS
from recsite.catalog.models import Film
from recsite.ratings.services import add_flag, add_flags, rate_film
from tests.support.factories import count_queries, get_card_ids, make_film
from tests.support.synthetic_site import HORROR, MUSICALS, WESTERNS, rate_films, recompute_recommender

LIST_URL = "/recommendations/"
every_method = pytest.mark.parametrize("method", METHODS)


def get_listed_ids(client, **query):
    return get_card_ids(client.get(LIST_URL, query))


def test_a_visitor_is_redirected_to_sign_in(client, db):
    assert client.get(LIST_URL).url.startswith("/accounts/login/")


def test_new_members_get_personalized_lists_without_a_recompute(site, member, member_client, other, other_client):
    rate_films(member, dict.fromkeys(HORROR[:5], 5))
    rate_films(other, dict.fromkeys(MUSICALS[:5], 5))
    assert set(get_listed_ids(member_client)[:10]) <= set(HORROR)
    assert set(get_listed_ids(other_client)[:10]) <= set(MUSICALS)


@pytest.mark.parametrize("method", ["best", "pearson"])
def test_with_no_ratings_the_list_is_labeled_popular(site, member_client, method):
    response = member_client.get(LIST_URL, {"method": method})
    assert "<h1>Popular films</h1>" in response.text
    assert len(get_card_ids(response)) == 24


@every_method
def test_pages_stay_full_when_rated_hidden_and_seen_films_are_excluded(site, horror_fan, member_client, method):
    excluded_ids = get_listed_ids(member_client, method=method)[:3]
    rate_film(horror_fan, excluded_ids[0], 4)
    add_flag(horror_fan, "hidden", excluded_ids[1])
    add_flag(horror_fan, "seen", excluded_ids[2])
    first, second = (get_listed_ids(member_client, method=method, page=page) for page in (1, 2))
    assert len({*first, *second, *excluded_ids}) == 24 + 24 + 3


def test_a_recommendation_is_explained_by_the_members_rated_films(site, horror_fan, member_client):
    response = member_client.get(LIST_URL)
    recommendations = response.context["recommendations"]
    rated_film, stars, _ = recommendations.explanations[recommendations.films[0].id][0]
    assert rated_film.id in HORROR[:6]
    assert f'You gave <a href="/films/{rated_film.id}/">{rated_film.title}</a> {stars:g}&nbsp;stars' in response.text


def test_a_title_in_an_explanation_is_escaped(site, horror_fan, member_client):
    Film.objects.filter(pk__in=HORROR[:6]).update(title="<script>x</script>")
    page = member_client.get(LIST_URL).text
    assert "&lt;script&gt;x" in page
    assert "<script>x" not in page


@pytest.mark.parametrize("fixture_name", ["site", "community"], ids=["with a model", "without"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"genre": ["Western", "Musical"], "year_from": 1979}, {59, 60, 89, 90}),
        ({"without": ["Horror", "Musical"], "year_to": 1952}, {61, 62}),
        ({"watchlist": "on"}, {10, 70}),
    ],
)
def test_filters_keep_exactly_the_films_that_pass(request, member, member_client, fixture_name, query, expected):
    request.getfixturevalue(fixture_name)
    rate_films(member, {1: 5})
    add_flags(member, "watchlist", dict.fromkeys([1, 10, 70]))
    assert set(get_listed_ids(member_client, **query)) == expected


def test_filtering_by_a_low_scoring_genre_still_fills_the_page(site, horror_fan, member_client):
    assert len(set(get_listed_ids(member_client, genre="Western")) & set(WESTERNS)) == 24


def test_a_short_list_shows_a_notice(site, horror_fan, member_client):
    page = member_client.get(LIST_URL, {"genre": "Western", "year_to": 1952}).text
    assert "Only 2 films that you have not rated, seen or hidden pass these filters." in page


def test_obscurity_selects_films_by_rating_count(site, horror_fan, member_client):
    popular, obscure = (get_listed_ids(member_client, obscurity=level) for level in (-2, 2))
    counts = [[Film.objects.get(pk=film_id).ratings.count() for film_id in ids] for ids in (popular, obscure)]
    assert min(counts[0]) > max(counts[1])


def test_a_mood_returns_matching_films_ranked_by_personalized_score(site, horror_fan, member_client):
    call_command("recompute", "search")
    film_ids = get_listed_ids(member_client, mood="piano or vampire")
    matching = Film.objects.filter(description__regex="piano|vampire").values_list("id", flat=True)
    assert set(film_ids) <= set(matching)
    assert film_ids[0] in HORROR
    assert film_ids[-1] in MUSICALS


def test_one_franchise_does_not_fill_the_first_row(site, horror_fan, member_client):
    franchise_ids = get_listed_ids(member_client)[:8]
    for number, film_id in enumerate(franchise_ids, 1):
        Film.objects.filter(pk=film_id).update(title=f"The Crypt {number}")
    recompute_recommender()
    film_ids = get_listed_ids(member_client)
    assert len(set(film_ids[:6]) & set(franchise_ids)) == 2
    assert set(franchise_ids) <= set(film_ids)


def test_deleted_withdrawn_and_merged_films_are_skipped(site, horror_fan, member_client):
    before = get_listed_ids(member_client) + get_listed_ids(member_client, page=2)
    Film.objects.get(pk=before[0]).delete()
    Film.objects.filter(pk=before[1]).update(status="withdrawn")
    Film.objects.filter(pk=before[2]).update(status="merged", merged_into=before[3])
    after = get_listed_ids(member_client) + get_listed_ids(member_client, page=2)
    assert after[:-3] == before[3:]


@pytest.mark.parametrize("method", ["best", "pearson"])
def test_a_film_newer_than_the_model_can_be_rated_and_listed(site, horror_fan, member_client, method):
    rated, watchlisted = make_film("Rated later"), make_film("Watchlisted later")
    rate_films(horror_fan, {rated.pk: 5})
    add_flags(horror_fan, "watchlist", dict.fromkeys([watchlisted.pk, 10]))
    assert get_listed_ids(member_client, method=method, watchlist="on") == [10, watchlisted.pk]


@pytest.mark.parametrize("url", [LIST_URL, f"{LIST_URL}?method=pearson&mood=ghost", "/people/"])
def test_pages_work_with_no_data_and_tell_staff_what_to_run(member_client, staff_client, url):
    assert "recsite recompute" not in member_client.get(url).text
    assert "recsite recompute recommender" in staff_client.get(url).text


def test_without_a_model_members_get_the_most_rated_films(catalog, member_client):
    Film.objects.filter(pk=50).update(rating_count=9)
    response = member_client.get(LIST_URL)
    assert get_card_ids(response)[:2] == [50, 1]
    assert "not ready yet" in response.text


def test_without_public_ratings_the_list_is_content_based(catalog, member, member_client):
    recompute_recommender()
    rate_films(member, dict.fromkeys(WESTERNS[:3], 5))
    assert set(get_listed_ids(member_client)[:10]) <= set(WESTERNS)


@pytest.mark.parametrize("query", ["method=nope", "genre=Nope", "year_from=x", "obscurity=9", "page=0", "mood=%00"])
def test_an_invalid_query_parameter_is_rejected(member_client, query):
    assert member_client.get(f"{LIST_URL}?{query}").status_code == 400


def test_a_page_past_the_end_is_empty(site, horror_fan, member_client):
    assert get_listed_ids(member_client, page=5) == get_listed_ids(member_client, page=999999) == []


def test_the_query_count_does_not_grow_with_the_card_count(site, horror_fan, member_client):
    assert count_queries(member_client, LIST_URL) <= count_queries(
        member_client, f"{LIST_URL}?genre=Horror&year_to=1958"
    )
