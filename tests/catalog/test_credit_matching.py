import pytest

from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord
from recsite.catalog.services import plan_upsert, upsert_films
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db


def make_record(title="Salt", year=1990, director="Ines Varga", wikidata_id="Q1", **fields):
    fields.setdefault("priority", SourcePriority.SYNC)
    return FilmRecord({"wikidata": wikidata_id}, title, year, directors=(director,), **fields)


def get_wikidata_id(film):
    return Film.objects.get(pk=film.pk).wikidata_id


@pytest.mark.parametrize("priority", [SourcePriority.SYNC, SourcePriority.TABLE])
@pytest.mark.parametrize("director", ["Ines Varga", "Varga Inés", "Ynes Varga", "I. M. Varga"])
def test_a_year_off_by_one_with_the_same_director_is_the_same_film(director, priority):
    film = make_film("Salt", 1991, director="Ines Varga")
    assert upsert_films([make_record(director=director, priority=priority)]).added == 0
    assert get_wikidata_id(film) == "Q1"


@pytest.mark.parametrize("year", [1990, 1991])
def test_a_namesake_by_other_people_is_another_film(year):
    film = make_film("Salt", year, director="Tom Okafor")
    assert upsert_films([make_record()]).added == 1
    assert get_wikidata_id(film) == ""


def test_a_shared_actor_outweighs_another_director():
    make_film("Salt", 1990, director="The Vargas", cast=["Ada Lind"])
    assert upsert_films([make_record(attributes={"cast": ["Ada Lind"]})]).added == 0


@pytest.mark.parametrize(("priority", "expected_count"), [(SourcePriority.SYNC, 1), (SourcePriority.TABLE, 2)])
def test_only_the_sync_takes_a_near_year_without_a_director(priority, expected_count):
    make_film("Salt", 1991)
    upsert_films([make_record(priority=priority)])
    assert Film.objects.count() == expected_count


def test_the_director_selects_among_namesakes_in_one_batch():
    film = make_film("Salt", 1990, director="Ines Varga")
    assert upsert_films([make_record(director="Tom Okafor", wikidata_id="Q2"), make_record()]).added == 1
    assert get_wikidata_id(film) == "Q1"


@pytest.mark.parametrize("year", [1990, 1991])
def test_another_part_by_the_same_director_is_another_film(year):
    make_film("Salt: North", year, director="Ines Varga")
    assert upsert_films([make_record("Salt: South")]).added == 1


def test_two_wikidata_items_are_not_offered_as_duplicates():
    upsert_films([make_record()])
    upsert_films([make_record(wikidata_id="Q2")])
    assert (Film.objects.count(), DuplicateCandidate.objects.count()) == (2, 0)


def test_a_batch_with_ids_indexes_only_the_films_that_it_could_match():
    make_film("Pepper", 1990, imdb_id="tt0000001")
    assert plan_upsert([make_record()]).matcher.match_ids({"imdb": "tt0000001"}).film is None


@pytest.mark.parametrize("title", ["The Salt", "Salt: A Sea Story"])
@pytest.mark.parametrize(("year", "expected_count"), [(1990, 0), (1991, 1)])
def test_an_article_or_a_subtitle_may_differ_only_in_the_same_year(title, year, expected_count):
    make_film(title, year, director="Ines Varga")
    assert upsert_films([make_record()]).added == expected_count


def test_credits_select_which_of_a_tables_namesakes_is_the_stored_film():
    film = make_film("Salt", 1990, director="Ines Varga")
    namesake = make_record(director="Tom Reed", wikidata_id="Q2", priority=SourcePriority.TABLE)
    assert upsert_films([namesake, make_record(priority=SourcePriority.TABLE)]).added == 1
    assert get_wikidata_id(film) == "Q1"


def test_a_row_without_credits_does_not_take_the_film_of_a_later_row():
    film = make_film("Salt", 1991, director="Ines Varga")
    upsert_films([FilmRecord({"wikidata": "Q2"}, "Salt", 1991), make_record(priority=SourcePriority.TABLE)])
    assert get_wikidata_id(film) == "Q1"


def test_an_actor_confirms_a_row_without_a_director():
    make_film("Salt", 1991, cast=["Tom Reed"])
    assert upsert_films([FilmRecord({}, "Salt", 1990, attributes={"cast": ("Tom Reed",)})]).added == 0


def test_a_row_of_ids_and_a_row_of_credits_are_one_film():
    film = make_film("Salt", 1990, director="Ines Varga")
    records = [FilmRecord({"wikidata": "Q1"}, "Salt", 1990), FilmRecord({}, "Salt", 1990, directors=("Ines Varga",))]
    assert (upsert_films(records).added, get_wikidata_id(film)) == (0, "Q1")


def test_two_directors_in_one_name_are_recognized():
    make_film("Salt", 1990, director="Ines Varga")
    assert upsert_films([make_record(director="Tom Reed Ines Varga")]).added == 0
