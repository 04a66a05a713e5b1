"""A reason cites a favorite, with its stars and its link to the film."""

from collections import Counter

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from recommender.algorithms.links import Link, LinkIndex, build_link_index, limit_lead_films
from recommender.explanations import format_reason
from recommender.query import RecommendationQuery
from recommender.reasons import Reason
from recommender.services import get_recommendations
from recsite.catalog.queries import get_film_summaries
from recsite.ratings.queries import get_history
from tests.support.factories import make_film
from tests.support.synthetic_data import PERSONALIZED_METHODS, make_facts
from tests.support.synthetic_site import HORROR, rate_films


@pytest.mark.parametrize("method", PERSONALIZED_METHODS)
def test_no_method_cites_a_rating_below_the_members_mean(site, member, method):
    rate_films(member, dict(zip(HORROR[:9], [5, 5, 5, 4.5, 5, 5, 4, 3.5, 4], strict=True)))
    explanations = get_recommendations(get_history(member), RecommendationQuery(method)).explanations
    assert {reason.stars for reasons in explanations.values() for reason in reasons} == {5}


def test_a_single_rating_can_be_cited(site, member):
    rate_films(member, {HORROR[0]: 4})
    recommendations = get_recommendations(get_history(member))
    assert recommendations.explanations[recommendations.films[0].id][0].film.id == HORROR[0]


@seed(0)
@given(st.lists(st.lists(st.integers(0, 5), max_size=3, unique=True), min_size=24, max_size=24))
def test_no_film_leads_more_than_a_quarter_of_a_page(explanations):
    limited = limit_lead_films(explanations, favorite_count=6)
    assert max(Counter(films[0] for films in limited if films).values(), default=0) <= 6
    assert all(
        films == original[len(original) - len(films) :] for films, original in zip(limited, explanations, strict=True)
    )


def test_the_strongest_link_is_named():
    index = LinkIndex(
        build_link_index(make_facts(5, series=[0, 0, -1, -1, -1], director=[1, 1, 1, 0, 0], tag=[0, 0, 0, 0, 1]))
    )
    assert [index.find_link(0, row)[:2] for row in range(1, 5)] == [
        ("series", ("series 0",)),
        ("director", ("director 1",)),
        ("tag", ("tag 0",)),
        ("", ()),
    ]


def test_a_shared_actor_alone_is_a_weak_link():
    index = LinkIndex(build_link_index(make_facts(3, actor=[0, 0, 0], director=[0, 0, -1])))
    assert [index.find_link(0, row).is_weak for row in (1, 2)] == [False, True]


def test_a_reason_keeps_titles_and_names_as_text(db):
    [film] = get_film_summaries([make_film("<b>Heat</b>").pk])
    assert format_reason(Reason(film, 4.5, Link("director", ("A & <B>",)))) == (
        f'You gave <a href="/films/{film.id}/">&lt;b&gt;Heat&lt;/b&gt;</a> 4.5&nbsp;stars, '
        "also directed by A &amp; &lt;B&gt;."
    )
