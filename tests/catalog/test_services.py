import pytest

from recsite.catalog.models import Film, SourceId
from recsite.catalog.provenance import STAFF_PROVENANCE
from recsite.catalog.records import FilmRecord
from recsite.catalog.services import UpsertCounts, apply_plan, plan_upsert, preview_plan, upsert_films
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db


@pytest.fixture
def records():
    """One record each to update a film, to add one, to add a possible duplicate, and to match nothing."""
    make_film("Heat", 1995, imdb_id="tt0113277")
    return [
        FilmRecord({"imdb": "tt0113277"}, attributes={"cast": ["Al", "Robert"]}, source="sync"),
        FilmRecord({}, "Fog", 1980, genres=("Thriller", "Horror"), source="sync"),
        FilmRecord({}, "Heat", 1996, source="sync"),
        FilmRecord({"imdb": "tt0000001"}, description="Unknown.", source="sync"),
    ]


def test_upsert_adds_and_updates_films_without_a_file(records):
    counts = upsert_films(records)
    assert counts == UpsertCounts(
        added=2, updated=1, unchanged=0, merged=0, duplicate_candidates=1, unmatched_records=1
    )
    assert [credit.name for credit in Film.objects.get(year=1995).credits.all()] == ["Al", "Robert"]
    assert [genre.name for genre in Film.objects.get(title="Fog").genres.all()] == ["Horror", "Thriller"]


def test_a_repeated_upsert_changes_nothing(records):
    upsert_films(records)
    counts = upsert_films(records)
    assert (counts.added, counts.updated, counts.unchanged, counts.duplicate_candidates) == (0, 0, 3, 0)


def test_a_preview_returns_the_same_counts_and_modifies_nothing(records):
    counts = preview_plan(plan_upsert(records))
    assert (Film.objects.count(), Film.objects.get().credits.count(), records[1].ids) == (1, 0, {})
    assert upsert_films(records) == counts


def test_a_staff_edit_between_the_read_and_the_write_is_kept():
    make_film("Heat", 1959, tmdb_id=949)

    def edit_year():
        Film.objects.update(year=1994, provenance={"year": STAFF_PROVENANCE})

    apply_plan(plan_upsert([FilmRecord({"tmdb": 949}, year=1995, description="A thief.")]), before_writing=edit_year)
    assert Film.objects.values_list("year", "description").get() == (1994, "A thief.")


def test_an_undeclared_attribute_is_rejected():
    with pytest.raises(ValueError, match=r"undeclared.*color"):
        plan_upsert([FilmRecord({}, "Heat", attributes={"color": "blue"})])


def test_the_stored_id_of_a_record_without_ids_is_stable():
    upsert_films([FilmRecord({}, "Heat", 1995, source="club")])
    assert SourceId.objects.values_list("kind", "value").get() == ("row:club", "6f4ab9401b48ca9f9f66781d08cdc781")
