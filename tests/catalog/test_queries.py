"""The catalog's raw SQL, against its ORM equivalent."""

import pytest
from django.db.models import Case, Value, When

from recsite.catalog.models import Film, Genre, Poster
from recsite.catalog.queries import FilmSummary, get_film_summaries, resolve_references
from tests.support.factories import make_film


@pytest.fixture
def film_ids(member):
    """By status, which is also each film's title."""
    film_ids = {status: make_film(status, status=status, added_by=member).pk for status in Film.Status.values}
    Film.objects.filter(pk=film_ids["merged"]).update(merged_into=film_ids["listed"])
    return film_ids


@pytest.fixture(params=["visitor", "other", "member"])
def viewer_id(request):
    return None if request.param == "visitor" else request.getfixturevalue(request.param).pk


@pytest.mark.parametrize("include_withdrawn", [False, True])
def test_sql_and_orm_visibility_agree(film_ids, member, viewer_id, include_withdrawn):
    expected = ["listed"] + ["pending"] * (viewer_id == member.pk) + ["withdrawn"] * include_withdrawn
    summaries = get_film_summaries(list(film_ids.values()), viewer_id, include_withdrawn=include_withdrawn)
    films = Film.objects.visible_to(viewer_id, include_withdrawn=include_withdrawn).order_by("id")
    assert [film.title for film in summaries] == [film.title for film in films] == expected


def test_a_pending_film_of_a_deleted_member_is_hidden_from_visitors(db):
    film = make_film(status="pending", added_by=None)
    assert get_film_summaries([film.pk], None) == list(Film.objects.visible_to(None)) == []


def test_listed_among_agrees_with_listed(film_ids):
    assert Film.objects.listed_among(film_ids.values()).get() == Film.objects.listed().get()


def test_a_reference_also_finds_a_withdrawn_film_and_follows_a_merge(film_ids, member, viewer_id):
    expected = {film_ids["listed"]: "listed", film_ids["withdrawn"]: "withdrawn", film_ids["merged"]: "listed"}
    expected |= {film_ids["pending"]: "pending"} if viewer_id == member.pk else {}
    assert resolve_references(map(str, film_ids.values()), viewer_id) == {
        str(requested_id): film_ids[status] for requested_id, status in expected.items()
    }


def test_external_references_equal_orm_lookups(db):
    make_film("Heat", movielens_id=6, imdb_id="tt0113277", tmdb_id=949, rating_count=9)
    make_film("Fog", movielens_id=949, tmdb_id=949)
    lookups = {
        "movielens:949": {"movielens_id": 949},
        "imdb:tt0113277": {"imdb_id": "tt0113277"},
        "tmdb:949": {"tmdb_id": 949},
    }
    assert resolve_references([*lookups, "tmdb:1", "malformed"]) == {
        reference: Film.objects.filter(**lookup).latest("rating_count").pk for reference, lookup in lookups.items()
    }


def test_summaries_equal_the_orm_rows_even_if_a_genre_name_has_a_space(db):
    Genre.objects.create(name="Martial Arts")
    fields = {"movielens_id": 6, "tmdb_id": 949, "imdb_id": "tt0113277", "rating_count": 5, "rating_mean": 3.5}
    heat = make_film(genres=["War", "Martial Arts", "Action"], poster_url="https://example.org/heat.jpg", **fields)
    for role, name in (("director", "Zoe Second"), ("actor", "Al Pacino"), ("director", "Abe First, Jr.")):
        heat.credits.create(role=role, name=name)
    make_film("Fog", None)
    poster = Poster.objects.create(source_url=heat.poster_url, key="a" * 32)
    poster_key = Case(When(poster_url=poster.source_url, then=Value(poster.key)), default=Value(""))
    films = Film.objects.annotate(poster_key=poster_key).order_by("-id")
    assert get_film_summaries([film.pk for film in films]) == [
        (
            *(getattr(film, name) for name in FilmSummary._fields[:-2]),
            [credit.name for credit in film.credits.filter(role="director")],
            [genre.name for genre in film.genres.all()],
        )
        for film in films
    ]
