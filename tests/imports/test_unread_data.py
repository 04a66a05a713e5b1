"""An import reports whatever it leaves out of a table."""

import pytest

from tests.imports.files import MOVIES_CSV, RATINGS_CSV, get_film_titles, get_published_ratings, import_files

pytestmark = pytest.mark.django_db


def test_unused_columns_are_named(tmp_path):
    output = import_files(tmp_path, {"films.csv": "title,year,Budget,runtime,Shelf mark\nHeat,1995,60,170,B2\n"})
    assert "films.csv that were not read: Budget, Shelf mark." in output


def test_a_raters_country_is_not_taken_for_the_films(tmp_path):
    output = import_files(tmp_path, {"votes.csv": "user,title,rating,country\n1,Heat,4,France\n"})
    assert "votes.csv that were not read: country." in output


def test_a_fully_read_table_has_no_note(tmp_path):
    assert "not read" not in import_files(tmp_path, {"movies.csv": MOVIES_CSV, "ratings.csv": RATINGS_CSV})


@pytest.mark.parametrize("last_line", ["Jaw", "Jaws,19", 'Jaws,1975,"A shark, and'])
def test_a_film_table_that_ends_inside_a_row_is_reported(tmp_path, last_line):
    output = import_files(tmp_path, {"films.csv": f"title,year,overview\nHeat,1995,Thieves.\n{last_line}"})
    assert (get_film_titles(), "may have been cut off" in output) == (["Heat (1995)"], True)


@pytest.mark.parametrize("last_line", ["2,2,3", '2,2,3.5,"10000'])
def test_a_rating_table_that_ends_inside_a_row_is_reported(tmp_path, last_line):
    output = import_files(tmp_path, {"movies.csv": MOVIES_CSV, "ratings.csv": RATINGS_CSV + last_line})
    assert (len(get_published_ratings()), "may have been cut off" in output) == (3, True)


def test_a_complete_last_row_needs_no_line_break(tmp_path):
    import_files(
        tmp_path, {"films.csv": 'title,year,overview\nHeat,1995,Thieves.\nJaws,1975,"A shark, and a 6"" fin."'}
    )
    assert get_film_titles() == ["Heat (1995)", "Jaws (1975)"]
