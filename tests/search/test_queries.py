"""Each raw SQL query returns the same rows as its ORM equivalent."""

import pytest
from django.db.models import Q
from django.db.models.functions import Left, Length

from recsite.catalog.models import Credit, Facet, Film, Keyword, Title
from search.queries import (
    MAX_DESCRIPTION_CHARACTERS,
    find_unindexed_titles,
    get_description_prefixes,
    get_searchable_names,
)
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db


def test_unindexed_titles_match_the_orm(member, other):
    updated_after = make_film("Voyage Indexed").updated_at
    make_film("Voyage Listed Later")
    make_film("Ashore")
    make_film("Voyage Withdrawn", status=Film.Status.WITHDRAWN)
    for user in (member, other):
        make_film(f"Voyage of {user.username}", status=Film.Status.PENDING, added_by=user)
    films = Film.objects.visible_to(member.pk).filter(Q(updated_at__gt=updated_after) | Q(status=Film.Status.PENDING))
    titles = Title.objects.filter(film__in=films, key__contains="voyage").order_by(Length("key"), "film_id")
    matches = find_unindexed_titles("voyage", updated_after, member.pk)
    assert list(matches.partial.items()) == list(titles.values_list("film_id", "text"))
    assert len(matches.partial) == 2


def test_description_prefixes_match_the_orm():
    *film_ids, _ = (make_film(description=text).pk for text in ("", "é" * (MAX_DESCRIPTION_CHARACTERS + 1), "Omitted"))
    expected = Film.objects.filter(pk__in=film_ids).values_list("id", Left("description", MAX_DESCRIPTION_CHARACTERS))
    assert sorted(get_description_prefixes(film_ids)) == sorted(expected)


def test_searchable_names_match_the_orm(catalog):
    film_ids = [catalog[title].pk for title in ("Jaws", "Rocky", "The Shawshank Redemption")]
    film_ids.append(make_film("Sequel", series="Saga", tags=["cosy"], countries=["France"]).pk)
    expected = [
        row
        for model, column in ((Title, "text"), (Credit, "name"), (Keyword, "name"))
        for row in model.objects.filter(film__in=film_ids).values_list("film_id", column)
    ]
    expected += Facet.objects.filter(film__in=film_ids, kind=Facet.Kind.TAG).values_list("film_id", "name")
    expected += Film.objects.filter(pk__in=film_ids).exclude(series="").values_list("id", "series")
    assert sorted(get_searchable_names(film_ids)) == sorted(expected)
