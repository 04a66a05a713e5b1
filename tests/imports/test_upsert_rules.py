from itertools import permutations

import pytest
from django.core.management import CommandError

from recsite.catalog.merge import merge_films
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.queries import resolve_references
from recsite.catalog.signals import catalog_changed
from recsite.ratings.queries import get_history
from recsite.ratings.services import TimestampedRating, add_flag, save_ratings, set_privacy
from tests.imports.files import (
    MOVIES_CSV,
    get_duplicate_pairs,
    get_film_titles,
    get_genre_names,
    get_published_ratings,
    import_files,
)
from tests.support.factories import make_dataset, make_film

pytestmark = pytest.mark.django_db


@pytest.fixture
def import_table(tmp_path):
    return lambda name, text: import_files(tmp_path / name, {"table.csv": text})


def test_a_description_for_a_tmdb_id_ignores_the_same_number_from_movielens(import_table):
    import_table("ids", "movieId,tmdbId,title\n1,2,A\n2,1,B\n")
    import_table("plots", "tmdbId,overview\n2,A thief.\n")
    assert dict(Film.objects.values_list("title", "description")) == {"A": "A thief.", "B": ""}


def test_every_sources_title_finds_the_film(import_table):
    import_table("first", 'movieId,title,genres\n1,"Port, The (Hafen, Der) (1999)",Drama\n')
    import_table("second", "title,year,plot\nder hafen,1999,Ships.\n")
    assert Film.objects.values_list("title", "description").get() == ("The Port", "Ships.")


SOURCES = {
    "catalog": "movieId,title,genres\n1,Seven (1995),Crime\n",
    "plots": "tmdbId,title,year,overview\n807,Se7en,1995,Two detectives.\n",
    "linked": "movieId,tmdbId,title,year,overview\n1,807,Sieben,1995,Two detectives hunt a killer.\n",
}


@pytest.mark.parametrize("order", list(permutations(SOURCES)))
def test_rows_that_share_an_id_give_the_same_film_in_any_order(import_table, order):
    for name in order:
        import_table(name, SOURCES[name])
    film = Film.objects.listed().get()
    assert (film.title, film.movielens_id, film.tmdb_id) == ("Seven", 1, 807)
    assert (film.description, get_genre_names(film), film.titles.count()) == (
        "Two detectives hunt a killer.",
        ["Crime"],
        3,
    )


def test_an_empty_cell_never_erases_a_value(import_table):
    header = "tmdbId,title,year,genres,overview,cast\n"
    import_table("films", header + "1,Heat,1995,Crime,A thief.,A|B\n")
    assert "0 updated" in import_table("films", header + "1,,,,,\n")
    film = Film.objects.get()
    assert (str(film), film.description, get_genre_names(film), film.credits.count()) == (
        "Heat (1995)",
        "A thief.",
        ["Crime"],
        2,
    )


def test_a_source_can_correct_its_own_values(import_table):
    import_table("films", "tmdbId,title,year,overview\n1,Haet,1959,A very wrong plot.\n")
    import_table("films", "tmdbId,title,year,overview\n1,Heat,1995,A thief.\n")
    assert Film.objects.values_list("title", "year", "description").get() == ("Heat", 1995, "A thief.")


def test_a_plot_replaces_a_sample_synopsis_but_a_lead_does_not(import_table):
    make_film(description="A much longer sample synopsis.", description_kind="sample")
    import_table("lists", "title,year,extract\nHeat,1995,Heat is a 1995 American crime film by a director.\n")
    assert Film.objects.get().description_kind == "sample"
    import_table("plots", "title,year,plot\nHeat,1995,A thief.\n")
    assert Film.objects.values_list("description", "description_source").get() == ("A thief.", "plots")


@pytest.mark.parametrize(("genres_from", "expected"), [("source", "War"), ("sample", "Crime"), ("predicted", "Crime")])
def test_a_film_keeps_its_first_genres_unless_they_were_the_samples_or_predicted(import_table, genres_from, expected):
    film = make_film(genres=["War"], genres_from=genres_from)
    import_table("films", "title,year,genres\nHeat,1995,Crime\n")
    assert get_genre_names(film) == [expected]


def test_two_rows_with_different_ids_are_two_films(import_table):
    import_table("films", "tmdbId,title,year\n1,Emma,1996\n2,Emma,1996\n")
    assert (len(get_film_titles()), get_duplicate_pairs()) == (2, [])


@pytest.mark.parametrize(
    ("existing_years", "row"), [([1996, 1996], "Emma,1996"), ([1997], "Emma,1996"), ([1996], "Emma,")]
)
def test_an_ambiguous_row_becomes_a_duplicate_candidate_once(import_table, existing_years, row):
    for year in existing_years:
        make_film("Emma", year)
    for _ in range(2):
        import_table("plots", f"title,year,plot\n{row},A matchmaker.\n")
    assert (len(get_film_titles()), len(get_duplicate_pairs())) == (len(existing_years) + 1, len(existing_years))
    assert Film.objects.exclude(description="").get() == Film.objects.latest("id")


def test_two_rows_with_the_same_title_and_year_do_not_update_the_existing_film(import_table):
    emma = make_film("Emma", 1996)
    import_table("plots", "tmdbId,title,year,plot\n1,Emma,1996,For the cinema.\n2,Emma,1996,For television.\n")
    emma.refresh_from_db()
    assert (emma.description, len(get_duplicate_pairs())) == ("", 2)


def test_a_file_whose_movie_ids_are_not_movielens_ids_is_rejected(import_table):
    import_table("first", MOVIES_CSV)
    with pytest.raises(CommandError, match="rename the movieId column to filmId"):
        import_table("second", "movieId,title,genres\n1,Fog (1980),Horror\n2,Heat (1995),Crime\n")
    import_table("second", "filmId,title,genres\n1,Fog (1980),Horror\n2,Heat (1995),Crime\n")
    assert len(get_film_titles()) == 4


def test_an_import_completes_and_lists_a_film_that_a_member_added(import_table, member):
    make_film("heat", status="pending", added_by=member)
    import_table("films", "tmdbId,title,year\n949,Heat,1995\n")
    assert Film.objects.values_list("title", "status", "tmdb_id").get() == ("Heat", "listed", 949)


def test_catalog_changed_is_sent_only_when_films_change(import_table):
    film_counts = []

    def record_film_count(**_):
        film_counts.append(len(get_film_titles()))

    catalog_changed.connect(record_film_count)
    import_table("films", MOVIES_CSV)
    import_table("films", MOVIES_CSV)
    catalog_changed.disconnect(record_film_count)
    assert film_counts == [3]


def test_a_merge_keeps_each_raters_newer_rating_and_members_flags(member, other):
    kept, merged = make_film("Heat"), make_film("Heat!")
    make_dataset([{merged: 2}])
    for user, newer, older in ((member, merged, kept), (other, kept, merged)):
        set_privacy(user, "anonymous")
        save_ratings(user, {newer.pk: TimestampedRating(5, 200), older.pk: TimestampedRating(1, 100)})
    for film in (kept, merged):
        add_flag(member, "watchlist", film.pk)
    add_flag(other, "hidden", merged.pk)
    merge_films(kept.pk, merged.pk)
    assert get_history(member).stars == get_history(other).stars == {kept.pk: 5}
    assert get_history(member).watchlist == get_history(other).hidden == {kept.pk}
    assert (get_published_ratings(), Film.objects.get(pk=kept.pk).rating_count) == ([("Heat", 2.0, None)], 3)


def test_a_merged_films_ids_and_url_resolve_to_the_kept_film(import_table, client):
    kept, merged = make_film("Heat", movielens_id=1), make_film("Heat!", movielens_id=2, tmdb_id=9)
    merge_films(kept.pk, merged.pk)
    import_table("films", "movieId,title,overview\n2,Heat!,A thief.\n")
    assert Film.objects.listed().values_list("id", "tmdb_id", "description").get() == (kept.pk, 9, "A thief.")
    assert resolve_references(["movielens:2"]) == {"movielens:2": kept.pk}
    assert client.get(merged.get_absolute_url()).url == kept.get_absolute_url()


def test_duplicate_candidates_per_row_are_bounded(import_table):
    import_table("films", "filmId,title,year\n" + "".join(f"{number},Untitled,2000\n" for number in range(1, 301)))
    assert len(get_film_titles()) == 300
    assert 300 <= DuplicateCandidate.objects.count() <= 3000
