"""The inference of a custom sheet's column mapping."""

import pytest

from recsite.core.errors import InputError
from recsite.member_data.parser import read_upload
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.options import ImportOptions
from tests.member_data.uploads import encode_lines, make_workbook_of_sheets, make_zip


def read_lines(*lines, name="upload.csv", **options):
    return read_upload(encode_lines(*lines), name, ImportOptions(**options))


def list_values(upload):
    return [(row.title, row.outcome or row.stars or row.kind) for row in upload.rows]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Score,My rating", "9,3", 3),
        ("IMDb rating,Rating", "8.3,3", 3),
        ("Rating,Score", "PG-13,3", 3),
        ("Stars,Grade", "Al Pacino,3", 3),
        ("IMDb,Rating", "8.0,3", 3),
        ("Rating10,Date rated", "3,2020-01-01", 1.5),
        ("Score (out of 100),Genre", "10,Crime", 0.5),
        ("Rating (1-10),Genre", "4,Crime", 2),
    ],
)
def test_the_members_own_rating_and_its_scale_are_found(header, cells, expected):
    [row] = read_lines(f"Title,{header}", f"Heat,{cells}").rows
    assert (row.stars, row.imdb_id) == (expected, "")


@pytest.mark.parametrize(
    "header", ["Rating,Score", "Rating,Rating", "Sam's rating,Alex's rating", "My score,My rating"]
)
def test_two_plausible_rating_columns_are_a_question(header):
    with pytest.raises(AmbiguousInputError, match="several columns of ratings"):
        read_lines(f"Title,{header}", "Heat,4,2")


def test_a_rating_column_with_few_numbers_is_still_used():
    upload = read_lines("Title,Rating10", "Heat,7", "Jaws,#REF!", "Up,good")
    assert list_values(upload) == [("Heat", 3.5), ("Jaws", "refused"), ("Up", "refused")]


def test_an_empty_column_of_own_ratings_is_not_replaced_by_another():
    assert list_values(read_lines("Title,Rating,My score", "Heat,8,")) == [("Heat", "seen")]


def test_a_public_average_is_never_taken_for_a_rating():
    upload = read_lines("Title,IMDb rating", "Heat,8.3", name="watched.csv")
    assert list_values(upload) == [("Heat", "seen")]
    assert "Columns of watched.csv that were not used: IMDb rating." in upload.notes


def test_rounded_ratings_are_counted():
    upload = read_lines("Title,Rating", "Heat,8.8", "Jaws,7", "Up,6.1")
    assert list_values(upload) == [("Heat", 4.5), ("Jaws", 3.5), ("Up", 3)]
    assert "Ratings in upload.csv rounded to the nearest half star: 2." in upload.notes


def test_star_symbols_are_out_of_ten_if_any_rating_has_more_than_five():
    assert list_values(read_lines("Title,Rating", "Heat,★★★★★★★★", "Jaws,★★★★")) == [("Heat", 4), ("Jaws", 2)]


@pytest.mark.parametrize(
    ("yes", "no"),
    [("TRUE", "FALSE"), ("Yes", "not yet"), ("x", ""), ("1", "0"), ("WAHR", "FALSCH"), ("2020-03-04", "")],
)
def test_a_film_that_is_not_watched_goes_to_the_watchlist(yes, no):
    upload = read_lines("Title,Watched?", f"Heat,{yes}", f"Jaws,{no}", name="watched.csv")
    assert list_values(upload) == [("Heat", "seen"), ("Jaws", "watchlist")]


def test_an_unclear_or_contradictory_watched_cell_rejects_its_row():
    upload = read_lines("Title,Seen,Rating", "Heat,maybe,", "Jaws,no,4", "Up,no,0", "Us,cinema,4")
    assert list_values(upload) == [("Heat", "refused"), ("Jaws", "refused"), ("Up", "watchlist"), ("Us", 4)]


@pytest.mark.parametrize("header", ["Year watched,Year released", "Year,Release year", "First watched,Year"])
def test_the_year_of_release_identifies_the_film(header):
    assert read_lines(f"Film,{header},Rating", "Heat,2020,1995,4").rows[0].year == 1995


def test_a_sheet_with_viewing_dates_holds_seen_films():
    upload = read_lines("Film,Year watched", "Heat,2020")
    assert list_values(upload) == [("Heat", "seen")]
    assert "A date in upload.csv that is only a year was read as 1 January." in upload.notes


def test_the_shows_of_a_sheet_are_left_out():
    upload = read_lines("Title,Type,TMDB id,Rating", "Heat,TV series,949,4", "Duel,TV movie,839,3")
    assert list_values(upload) == [("Duel", 3)]


def test_each_sheet_of_a_workbook_has_its_own_columns_and_list():
    content = make_workbook_of_sheets(
        {
            "Spring": [["Title", "Rating"], ["Heat", 3.5]],
            "Totals": [["Month", "Count"], ["May", 2]],
            "Autumn": [["Score", "Film"], [9, "Jaws"]],
            "To watch": [["Title"], ["Up"]],
        }
    )
    upload = read_upload(content, "watched.xlsx", ImportOptions())
    assert list_values(upload) == [("Heat", 3.5), ("Jaws", 4.5), ("Up", "watchlist")]
    assert upload.rows[1].file == "watched.xlsx, sheet Autumn"
    assert "Sheets left out because they have no title column: Totals." in upload.notes


@pytest.mark.parametrize(
    ("header_lines", "title_column", "rating_column"),
    [(["Nimi,Laji,Arvio"], "nimi", "Arvio"), ([], "Column 1", "Column 3")],
)
def test_a_sheet_with_an_unknown_header_or_none_needs_its_columns_named(header_lines, title_column, rating_column):
    lines = *header_lines, "Heat,Drama,4", "Jaws,Movie,3"
    with pytest.raises(AmbiguousInputError, match="has no title column"):
        read_lines(*lines)
    upload = read_lines(*lines, columns={"title": title_column, "rating": rating_column})
    assert list_values(upload) == [("Heat", 4), ("Jaws", 3)]


def test_a_column_option_that_names_no_column_is_refused():
    with pytest.raises(InputError, match=r"no usable column 'Mine'\. It has: Title, Rating"):
        read_lines("Title,Rating", "Heat,4", columns={"rating": "Mine"})


def test_a_malformed_row_of_a_sheet_is_rejected_with_its_line():
    rows = read_lines("Title,Rating", "Heat,4", "", "I, Tonya,3", "Jaws,2").rows
    assert [(row.line, row.outcome) for row in rows] == [(2, ""), (4, "refused"), (5, "")]


def test_a_row_of_totals_is_not_a_film():
    assert list_values(read_lines("Title,Rating", "Heat,4", "Average:,4")) == [("Heat", 4), ("Average:", "refused")]


def test_prose_and_personal_columns_are_not_kept():
    lines = "Title,Rating,Review,Lent to,Essay,Mark", f"Heat,4,Tense,a@example.org,{'word ' * 30},2"
    [sheet] = read_lines(*lines).sheets
    assert sheet.content.names == ["Title", "Rating", "Mark"]


def test_the_other_files_of_an_archive_are_not_kept():
    files = {"films.csv": encode_lines("Title,Rating", "Heat,4"), "friends.csv": encode_lines("Name,Town", "A,B")}
    upload = read_upload(make_zip(files), "upload.zip", ImportOptions())
    assert [sheet.content.file_name for sheet in upload.sheets] == ["films.csv"]
