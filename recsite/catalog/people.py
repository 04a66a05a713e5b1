"""The directors and actors of the catalog. A person is a `Credit.key`: two people of one name count as one."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Sum
from django.db.models.functions import Power

from recsite.catalog.cells import make_name_key
from recsite.catalog.models import Credit, Film
from recsite.catalog.sorting import sort_films

# Without a name to look for, only the credits of this many best-known films are ranked.
RANKED_FILM_COUNT = 2000
MIN_QUERY_LENGTH = 3
TITLES_PER_PERSON = 3


class Person(NamedTuple):
    name: str
    film_count: int
    best_known_titles: list[str]


def find_people(role: str, query: str, rows: slice) -> list[Person]:
    """Return `rows` of the people in `role` whose name contains `query`, by the total audience of their films."""
    # Given `status = 'listed'`, SQLite would start from the index of listed films.
    credits = Credit.objects.filter(role=role).exclude(film__status__in=set(Film.Status) - {Film.Status.LISTED})
    name_key = make_name_key(query)
    matches = credits.filter(key__contains=name_key) if query else credits
    if len(name_key) < MIN_QUERY_LENGTH:
        matches = matches.filter(film__in=sort_films(Film.objects.listed(), "known").values("pk")[:RANKED_FILM_COUNT])
    ranking = matches.values("key").annotate(audience=Sum(Power(2, "film__renown"))).order_by("-audience", "key")
    keys = [row["key"] for row in ranking[rows]]
    names: dict[str, str] = {}
    titles_by_key = defaultdict[str, list[str]](list)
    for key, name, title in (
        credits.filter(key__in=keys)
        .order_by("-film__renown", "-film__rating_count", "film")
        .values_list("key", "name", "film__title")
    ):
        names.setdefault(key, name)
        titles_by_key[key].append(title)
    return [
        Person(names[key], len(titles_by_key[key]), titles_by_key[key][:TITLES_PER_PERSON])
        for key in keys
        if key in names
    ]
