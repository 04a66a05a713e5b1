"""Similar raters, score breakdowns, and whose ratings they may display."""

from statistics import correlation

import pytest

from recommender import neighbors
from recommender.neighbors import find_similar_raters, get_score_breakdown
from recommender.services import predict_ratings
from recommender.serving import model_store
from recsite.ratings.models import Rater
from recsite.ratings.queries import get_history, get_rater_history
from recsite.ratings.services import rate_film, save_rating
from tests.support.factories import count_queries, get_card_ids, make_film
from tests.support.synthetic_data import KNN_METHODS
from tests.support.synthetic_site import FIRST_RATER, HORROR, rate_films, recompute_recommender


def get_similar_raters(user):
    return [similar.rater for similar in find_similar_raters(get_history(user))]


def set_sharing(user, is_sharing=True):
    user.privacy = "anonymous" if is_sharing else "private"
    user.save()


@pytest.fixture
def similar_member(community, horror_fan, other):
    """A member who shares their ratings, which are the horror fan's and one more."""
    rate_films(other, get_history(horror_fan).stars | {HORROR[10]: 5})
    set_sharing(other)
    set_sharing(horror_fan)
    recompute_recommender()
    return other


def test_a_knn_method_shows_a_notice_when_neighbors_are_too_few(catalog, horror_fan, member_client):
    recompute_recommender()
    response = member_client.get("/recommendations/?method=euclidean")
    assert "too few of them" in response.text
    assert len(get_card_ids(response)) == 24


def test_a_sharing_member_is_an_anonymous_neighbor_but_not_their_own(similar_member, horror_fan, member_client):
    assert get_similar_raters(horror_fan)[0] == similar_member.rater
    assert horror_fan.rater not in get_similar_raters(horror_fan)
    page = member_client.get("/people/").text
    assert "A member" in page
    assert ">other<" not in page


CHANGES = {
    "stops sharing": lambda user: set_sharing(user, False),
    "is deleted": lambda user: user.delete(),
    "removes a rating": lambda user: save_rating(user, HORROR[10], None),
    "changes a rating": lambda user: rate_film(user, HORROR[10], 0.5),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_sharing_members_change_has_the_same_effect_before_and_after_a_recompute(
    similar_member, horror_fan, change, settings
):
    def predict_stars():
        return [predict_ratings(get_history(horror_fan), [HORROR[10]], name)[0].stars for name in KNN_METHODS]

    def get_neighbor_stars():
        breakdown = get_score_breakdown(get_history(horror_fan), "euclidean", HORROR[10])
        return {row.neighbor.pk: row.stars for row in breakdown.rows}

    settings.RUN_JOBS_AFTER_REQUESTS = False
    rater_id, before_change = similar_member.rater.pk, predict_stars()
    assert get_neighbor_stars()[rater_id] == 5
    CHANGES[change](similar_member)
    before_recompute = predict_stars()
    assert get_neighbor_stars().get(rater_id) == (0.5 if change == "changes a rating" else None)
    assert (rater_id in [rater.pk for rater in get_similar_raters(horror_fan)]) == ("rating" in change)
    recompute_recommender()
    assert before_recompute == pytest.approx(predict_stars(), abs=1e-5)
    assert all(abs(new - old) > 1e-4 for new, old in zip(before_recompute, before_change, strict=True))


def test_a_member_who_starts_sharing_is_a_neighbor_without_a_recompute(site, horror_fan, other):
    rate_films(other, get_history(horror_fan).stars)
    assert other.rater not in get_similar_raters(horror_fan)
    set_sharing(other)
    assert get_similar_raters(horror_fan)[0] == other.rater


def test_a_correlation_covers_the_films_in_its_rows(similar_member, horror_fan):
    new_film = make_film("Newer than the model")
    rate_films(similar_member, {new_film.pk: 0.5})
    rate_films(horror_fan, {new_film.pk: 5})
    member_stars, rater_stars = get_history(horror_fan).stars, get_history(similar_member).stars
    [similar] = [
        similar for similar in find_similar_raters(get_history(horror_fan)) if similar.rater == similar_member.rater
    ]
    assert [row.film.id for row in similar.disagreements] == [new_film.pk]
    assert similar.shared_film_count == len(member_stars)
    assert similar.similarity == pytest.approx(
        correlation(list(member_stars.values()), [rater_stars[film] for film in member_stars])
    )


def test_a_removed_dataset_is_excluded_before_the_next_recompute(site, community, horror_fan):
    assert get_similar_raters(horror_fan)
    community.delete()
    assert get_similar_raters(horror_fan) == []
    assert {predict_ratings(get_history(horror_fan), [10], name)[0] for name in KNN_METHODS} == {None}


def test_similar_raters_include_agreements_and_disagreements(site, horror_fan):
    rate_films(horror_fan, dict.fromkeys(HORROR[6:9], 2))
    similar_raters = find_similar_raters(get_history(horror_fan))
    assert (
        max(abs(row.member_stars - row.rater_stars) for similar in similar_raters for row in similar.agreements) <= 0.5
    )
    assert (
        min(abs(row.member_stars - row.rater_stars) for similar in similar_raters for row in similar.disagreements)
        >= 1.5
    )


def test_the_query_count_does_not_grow_with_the_rater_count(site, member, member_client, monkeypatch):
    rate_films(member, {film: 3 + film % 5 / 2 for film in HORROR})
    query_count = count_queries(member_client, "/people/")
    monkeypatch.setattr(neighbors, "MAX_SIMILAR_RATERS", 1)
    assert count_queries(member_client, "/people/") == query_count


@pytest.mark.parametrize("method", KNN_METHODS)
def test_the_score_breakdown_matches_the_stars_on_the_card(site, horror_fan, member_client, method):
    list_response = member_client.get("/recommendations/", {"method": method})
    film_id = get_card_ids(list_response)[0]
    url = f"/recommendations/working/{film_id}/?method={method}"
    assert url in list_response.text
    stars = list_response.context["recommendations"].predicted_stars[film_id]
    assert f"<strong>{stars:.3f} stars" in member_client.get(url).text


def test_the_rows_and_remainder_of_a_truncated_breakdown_sum_to_its_total(site, horror_fan, monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_BREAKDOWN_ROWS", 3)
    breakdown = get_score_breakdown(get_history(horror_fan), "euclidean", HORROR[10])
    assert len(breakdown.rows) == 3
    assert sum(row.product for row in breakdown.rows) + breakdown.remainder.product == pytest.approx(
        breakdown.total.product
    )


@pytest.mark.parametrize(("url", "status"), [("10/?method=best", 400), ("999/", 404), ("9" * 30 + "/", 404)])
def test_there_is_no_breakdown_for_an_unknown_film_or_method(catalog, member_client, url, status):
    assert member_client.get(f"/recommendations/working/{url}").status_code == status


def test_an_imported_rater_has_a_page_with_their_list(site, client):
    film_ids = get_card_ids(client.get(f"/raters/{FIRST_RATER}/"))
    assert film_ids[0] in HORROR
    assert not set(film_ids) & set(get_rater_history(Rater.objects.get(pk=FIRST_RATER)).stars)


def test_an_imported_rater_is_not_their_own_neighbor(site):
    history = get_rater_history(Rater.objects.get(pk=FIRST_RATER))
    scorer = model_store.get_model().create_pearson_scorer(history, FIRST_RATER)
    assert FIRST_RATER not in scorer.find_nearest_raters(100)


def test_a_member_has_no_rater_page_even_if_they_share(member, other_client):
    set_sharing(member)
    assert other_client.get(f"/raters/{member.rater.pk}/").status_code == 404
