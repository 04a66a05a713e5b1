import re

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from recsite.catalog.cells import make_name_key
from recsite.catalog.models import Credit, Facet, Film, Genre
from recsite.ratings.aggregates import refresh_aggregates
from recsite.ratings.models import Dataset, Rater, Rating

PASSWORD = "correct horse battery"


def make_film(
    title="Heat", year=1995, genres=(), director=None, cast=(), countries=(), languages=(), tags=(), **fields
):
    film = Film.objects.create(title=title, year=year, **fields)
    film.genres.set(Genre.objects.filter(name__in=genres))
    people = [("director", director)] * bool(director) + [("actor", name) for name in cast]
    Credit.objects.bulk_create(
        Credit(film=film, role=role, name=name, key=make_name_key(name)) for role, name in people
    )
    facets = {"country": countries, "language": languages, "tag": tags}
    Facet.objects.bulk_create(Facet(film=film, kind=kind, name=name) for kind in facets for name in facets[kind])
    return film


def make_dataset(histories, name="community"):
    """Publish a data set with one rater for each `{film: stars}`, and return the raters."""
    dataset = Dataset.objects.create(name=name, digest=name, published=True)
    raters = Rater.objects.bulk_create(Rater(dataset=dataset) for _ in histories)
    Rating.objects.bulk_create(
        Rating(rater=rater, film=film, half_stars=int(stars * 2))
        for rater, history in zip(raters, histories, strict=True)
        for film, stars in history.items()
    )
    refresh_aggregates()
    return raters


def get_card_ids(response):
    return [int(film_id) for film_id in re.findall(r'data-film="(\d+)"', response.text)]


def get_row_ids(response):
    """Return the film ids of each headed row of cards, by heading."""
    sections = re.findall(r'class="row-header"><h2>(.*?)</h2>(.*?)</section>', response.text, re.DOTALL)
    return {heading: list(map(int, re.findall(r'data-film="(\d+)"', html))) for heading, html in sections}


def count_queries(client, url):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    return len(queries)


def make_signed_in_client(user, **options):
    client = Client(**options)
    client.force_login(user)
    return client
