from collections import Counter

import numpy as np
import pytest

from recommender.algorithms.groups import select_fairly
from recommender.groups import get_group_recommendations
from recommender.query import RecommendationQuery
from recsite.catalog.models import Film
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History
from tests.support.factories import make_film
from tests.support.synthetic_site import HORROR, MUSICALS, WESTERNS, recompute_recommender


def make_history(liked_ids, disliked_ids=(), **flags):
    stars = [5] * len(liked_ids) + [1] * len(disliked_ids)
    ratings = PackedRatings.from_arrays([*liked_ids, *disliked_ids], stars, [0] * len(stars))
    return History(None, ratings, **{kind: frozenset(film_ids) for kind, film_ids in flags.items()})


def get_film_ids(histories, query=None, start=0, stop=24, **options):
    picks = get_group_recommendations(histories, query or RecommendationQuery(), start, stop, **options)
    return [film.id for film in picks.films]


def post_group(client, members, **body):
    members = [[{"film": str(pk), "stars": 5} for pk in film_ids] for film_ids in members]
    return client.post("/api/v1/group-recommendations", {"members": members, **body}, content_type="application/json")


def test_an_outvoted_member_gets_a_film_near_the_top():
    scores = np.array([[3, 3, 3, 3, 0]] * 2 + [[0, 0, 0, 0, 2]], float)
    order, _ = select_fairly(scores, np.zeros_like(scores))
    assert scores.mean(axis=0).argmin() == 4
    assert 4 in order[:2]


def test_a_film_that_one_member_would_hate_follows_an_equal_one():
    risks = np.array([[0, 0], [0.6, 0.05], [0, 0.05]])
    assert select_fairly(np.zeros((3, 2)), risks)[0].tolist() == [1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_is_a_permutation_that_ignores_each_members_offset_and_position(seed):
    rng = np.random.default_rng(seed)
    scores, risks, members = rng.normal(0, 2, (5, 40)), rng.random((5, 40)) / 4, rng.permutation(5)
    order, gains = select_fairly(scores, risks)
    assert sorted(order) == list(range(40))
    assert (np.diff(gains) <= 0).all()
    assert (select_fairly((scores + rng.normal(0, 9, (5, 1)))[members], risks[members])[0] == order).all()


def test_a_shared_taste_leads_the_list(site):
    histories = [make_history(HORROR[:5], MUSICALS[:3]), make_history(HORROR[5:9])]
    assert set(get_film_ids(histories, stop=8)) <= set(HORROR[9:])


@pytest.mark.parametrize("fixture_name", ["site", "catalog"], ids=["a model", "no model"])
def test_no_film_that_anybody_has_seen_or_hidden_is_offered(request, fixture_name):
    request.getfixturevalue(fixture_name)
    histories = [make_history([1], seen=[2]), make_history([3], hidden=[4]), History()]
    assert sorted(get_film_ids(histories, stop=100, excluded_film_ids=[5])) == list(range(6, 91))
    assert set(range(1, 91)) - set(get_film_ids(histories, stop=100, allow_rewatches=True)) == {4}


def test_a_rewatch_has_the_members_own_stars_and_follows_their_opinion(site):
    histories = [make_history(HORROR[:5], [HORROR[5]]), make_history(HORROR[6:12])]
    picks = get_group_recommendations(histories, RecommendationQuery(), stop=90, allow_rewatches=True)
    film_ids = [film.id for film in picks.films]
    assert picks.predicted_stars[HORROR[5]][0] == 1
    assert film_ids.index(HORROR[5]) > max(map(film_ids.index, HORROR[:5]))


def test_a_watchlist_raises_a_film_and_can_be_the_only_source(site):
    histories = [make_history(HORROR[:5]), make_history(HORROR[5:9])]
    film_id, new_film_id = get_film_ids(histories)[10], make_film().pk
    histories = [
        make_history(HORROR[:5], watchlist=[film_id, new_film_id]),
        make_history(HORROR[5:9], watchlist=[film_id]),
    ]
    assert get_film_ids(histories).index(film_id) < 5
    picks = get_group_recommendations(histories, RecommendationQuery(watchlist_only=True))
    assert picks.watchlist_counts == {film_id: 2, new_film_id: 1}
    assert len(picks.predicted_stars[new_film_id]) == 2


def test_pages_do_not_overlap(site):
    histories = [make_history(HORROR[:5]), make_history(WESTERNS[:5])]
    pages = [get_film_ids(histories, start=start, stop=start + 7) for start in range(0, 84, 7)]
    assert [pk for page in pages for pk in page] == get_film_ids(histories, stop=84)


def test_a_sequel_waits_until_everybody_has_seen_the_first_part(community):
    for position in (1, 2):
        Film.objects.filter(pk=position).update(series="Saga", series_position=position)
    recompute_recommender()
    assert 2 not in get_film_ids([make_history([1]), make_history([3])], stop=90)
    assert 2 in get_film_ids([make_history([1]), make_history([3], seen=[1])], stop=90)


def test_only_the_requested_members_ratings_are_cited(site):
    histories = [make_history(HORROR[:5]), make_history(HORROR[5:9], MUSICALS[:2])]
    explanations = get_group_recommendations(histories, RecommendationQuery(), explained_indices=[1]).explanations
    cited_ids = Counter(reason.film.id for reasons in explanations[1].values() for reason in reasons)
    assert list(explanations) == [1]
    assert cited_ids
    assert set(cited_ids) <= set(HORROR[5:9])


def test_the_api_predicts_for_each_member_in_order_and_takes_filters(site, client):
    films = post_group(client, [HORROR[:8], WESTERNS[:8], []], limit=5, genre=["Western"]).json()["films"]
    assert [film["genres"] for film in films] == [["Western"]] * 5
    assert all(len(film["predicted"]) == 3 and film["predicted"][1] > film["predicted"][0] for film in films)


@pytest.mark.parametrize("member_count", [1, 31])
def test_the_api_refuses_a_group_of_the_wrong_size(site, client, member_count):
    assert post_group(client, [[1]] * member_count).status_code == 422


def test_the_api_locates_an_unknown_film(site, client):
    response = post_group(client, [[1], [2, 9999]])
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"][-4:] == ["members", 1, 1, "film"]
