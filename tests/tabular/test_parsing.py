"""Encodings, file types, cell formats and invalid rows, through `import_data`."""

import io
from datetime import datetime

import openpyxl
import pytest
from django.core.management import CommandError

from recsite.catalog.models import Film
from tests.imports.files import (
    EXPECTED_RATINGS,
    MOVIES_CSV,
    RATINGS_CSV,
    get_film_titles,
    get_published_ratings,
    import_files,
    run_command,
    write_files,
)

pytestmark = pytest.mark.django_db

MARCH_FIRST_TIMESTAMP = 1425211200  # at noon, UTC
CSV_VARIANTS = {
    "semicolons and decimal commas": RATINGS_CSV.replace(",", ";").replace(".", ","),
    "tabs": RATINGS_CSV.replace(",", "\t"),
    "a byte-order mark": RATINGS_CSV.encode("utf-8-sig"),
    "UTF-16": RATINGS_CSV.encode("utf-16"),
    "CRLF": RATINGS_CSV.replace("\n", "\r\n"),
    "CR": RATINGS_CSV.replace("\n", "\r"),
    "another header": RATINGS_CSV.replace("userId,movieId,rating", " USER ID , Movie_Id ,Rating"),
    "empty rows and columns": RATINGS_CSV.replace("\n", ",,\n\n,,,,,\n"),
    "a title line": "Our ratings, 2015\n\n" + RATINGS_CSV,
    "a code block": f"```csv\n{RATINGS_CSV}```\n",
    "the header twice": RATINGS_CSV.replace("\n2,", "\nuserId,movieId,rating,timestamp\n2,"),
    "ids as decimals": RATINGS_CSV.replace(",1,", ",1.0,"),
    "ten points": RATINGS_CSV.replace("4.5", "9").replace("3.0", "6").replace("5.0", "10"),
    "exponents": RATINGS_CSV.replace("4.5", "4.5E+00"),
    "milliseconds": RATINGS_CSV.replace("00\n", "00000\n"),
}


def import_ratings(tmp_path, content, *options):
    return import_files(tmp_path / "club", {"movies.csv": MOVIES_CSV, "ratings.csv": content}, *options)


def make_ratings_csv(*dates):
    return "user,movieId,rating,date\n" + "".join(f'{user_id},1,4,"{date}"\n' for user_id, date in enumerate(dates))


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_each_csv_variant_gives_the_same_ratings(tmp_path, variant):
    assert "ratings.csv: Table of ratings. Rows: 3 used, 0 refused" in import_ratings(tmp_path, CSV_VARIANTS[variant])
    assert get_published_ratings() == EXPECTED_RATINGS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_of_a_short_non_ascii_file_is_detected(tmp_path, encoding):
    import_files(tmp_path / "films", {"films.csv": "title\n8½\nWALL·E\n".encode(encoding)})
    assert get_film_titles() == ["8½", "WALL·E"]


@pytest.mark.parametrize("legacy_encoding", ["cp1252", "mac_roman"])
def test_mojibake_in_a_title_is_repaired(tmp_path, legacy_encoding):
    import_files(tmp_path / "films", {"films.csv": "title\nAmélie\n".encode().decode(legacy_encoding)})
    assert get_film_titles() == ["Amélie"]


def test_a_workbook_is_read_from_the_sheet_that_contains_the_table(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in (["Club"], ["User", "Title", "Year", "Rating", "Date"], [1, 1917, 2019, 4.5, datetime(2015, 3, 1)]):
        sheet.append(row)
    workbook.save(content := io.BytesIO())
    run_command("import_data", write_files(tmp_path, {"club.xlsx": content.getvalue()}) / "club.xlsx")
    assert get_published_ratings() == [("1917", 4.5, MARCH_FIRST_TIMESTAMP)]


@pytest.mark.parametrize(
    "date",
    ["2015-03-01", "1 March 2015", "Mar 1, 2015", "01.03.2015", "20150301", "42064", "2015-03-01T13:00:00+01:00"],
)
def test_each_date_format_gives_the_same_timestamp(tmp_path, date):
    import_ratings(tmp_path, make_ratings_csv(date))
    assert get_published_ratings() == [("Heat", 4.0, MARCH_FIRST_TIMESTAMP)]


@pytest.mark.parametrize("dates", [("01/03/2015", "25/03/2015"), ("03/01/2015", "03/25/2015")])
def test_the_date_order_is_inferred_from_a_later_row(tmp_path, dates):
    import_ratings(tmp_path, make_ratings_csv(*dates))
    assert get_published_ratings()[0][2] == MARCH_FIRST_TIMESTAMP


def test_small_values_in_a_timestamp_column_are_unix_times(tmp_path):
    import_ratings(tmp_path, "userId,movieId,rating,timestamp\n1,1,4,2000\n1,2,4,99999\n")
    assert [timestamp for _, _, timestamp in get_published_ratings()] == [2000, 99999]


@pytest.mark.parametrize(
    "content",
    [
        '{"title": {"0": "Fog", "1": "Heat"}, "year": {"0": 1980, "1": 1995}}',
        '{"page": 1, "films": [{"title": "Fog", "year": 1980}, {"title": "Heat", "year": 1995}]}',
    ],
)
def test_json_may_be_column_oriented_or_nested_under_a_key(tmp_path, content):
    import_files(tmp_path / "films", {"films.json": content})
    assert get_film_titles() == ["Fog (1980)", "Heat (1995)"]


def test_an_ambiguous_date_order_requires_the_dates_flag(tmp_path):
    with pytest.raises(CommandError, match=r"'01/03/2015'.*--dates day-first"):
        import_ratings(tmp_path, make_ratings_csv("01/03/2015"))
    assert not get_film_titles()
    import_ratings(tmp_path, make_ratings_csv("01/03/2015"), "--dates", "day-first")
    assert get_published_ratings()[0][2] == MARCH_FIRST_TIMESTAMP


def test_an_ambiguous_scale_requires_the_scale_flag(tmp_path):
    content = "user,movieId,rating\n1,1,3\n1,2,4\n1,3,5\n2,1,8\n"
    with pytest.raises(CommandError, match=r"out of 5 or out of 10.*--scale 10"):
        import_ratings(tmp_path, content)
    import_ratings(tmp_path, content, "--scale", 10)
    assert sorted(stars for _, stars, _ in get_published_ratings()) == [1.5, 2, 2.5, 4]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("3,1,7,1000000000", "the rating 7 is not 0.5 to 5"),
        ("3,1,3.7,1000000000", "the rating 3.7 is not"),
        ("3,1,NaN,1000000000", "the rating 'NaN' is not a number"),
        ("3,1", "the rating is empty"),
        ("3,1,4,5,1000000000", "it has 5 cells, not 4"),
        (",1,4,1000000000", "the user is empty"),
        ("3,99,4,1000000000", "no film has this id"),
        ("3,99999999999,4,1000000000", "the MovieLens id '99999999999' is not a whole number"),
        ("3,1,4,soon", "the date 'soon' cannot be read"),
        ("3,1,4,March", "the date 'March' is incomplete"),
        ("3,1,4,99999999999999999999", "the date '99999999999999999999'"),
        ('3,"1,4,1000000000', "a quotation mark never closes"),
    ],
)
def test_an_invalid_row_is_rejected_with_its_line_number_and_the_rest_is_imported(tmp_path, row, reason):
    assert f"ratings.csv, line 5: {reason}" in import_ratings(tmp_path, f"{RATINGS_CSV}{row}\n")
    assert get_published_ratings() == EXPECTED_RATINGS


@pytest.mark.parametrize("row", ['4,"Fog (1980),Horror', '4,Fog (1980),"Horror'])
@pytest.mark.parametrize("line_index", [1, 3])
def test_an_unclosed_quotation_mark_rejects_only_its_own_row(tmp_path, row, line_index):
    lines = [*MOVIES_CSV.splitlines(), "5,Mist (1981),Horror"]
    lines.insert(line_index, row)
    output = import_files(tmp_path / "films", {"movies.csv": "\n".join(lines)})
    assert f"line {line_index + 1}: a quotation mark never closes" in output
    assert len(get_film_titles()) == 4


def test_rejected_rows_are_written_with_formulas_escaped(tmp_path):
    import_ratings(tmp_path, RATINGS_CSV + "=1+1,1,x,\n", "--refused", tmp_path / "refused.csv")
    assert (tmp_path / "refused.csv").read_text().splitlines()[1].endswith(",'=1+1 | 1 | x |")


def test_null_characters_and_surrogates_are_removed(tmp_path):
    import_files(tmp_path / "films", {"films.json": r'[{"title": "He\u0000at\ud800", "cast": ["A\u0000"]}]'})
    assert (get_film_titles(), Film.objects.get().credits.get().name) == (["Heat"], "A")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ratings.csv", "userId,movieId,grade\n1,1,4\n", "no rating or tag column. Its columns are: userId, movieId"),
        ("ratings.csv", "person,movieId,rating\n1,1,4\n", "no user column"),
        ("ratings.csv", bytes(range(256)) * 9, "ratings.csv is empty, damaged"),
        ("ratings.csv", "userId,movieId,rating\n1,1,good\n", "No row can be used. ratings.csv, line 2"),
        ("ratings.csv", "", "ratings.csv is empty, damaged"),
        ("mine.csv", "Const,Your Rating,Title\ntt0113277,8,Heat\n", "--member NAME"),
        ("more.json", '[{"title": "Fog"},\n{"title": "Mi', "cut off"),
        ("more.json", '[{"title": "Fog"},\n{title}]', "line 2: this is not valid JSON"),
        ("more.csv", 'title,year\n"Fog,1980\n' + "Mist,1981\n" * 20_000, "line 2: a cell is too long"),
    ],
    ids=range(9),
)
def test_an_unreadable_file_changes_nothing(tmp_path, name, content, message):
    with pytest.raises(CommandError, match=message):
        import_files(tmp_path / "club", {"movies.csv": MOVIES_CSV, name: content})
    assert not get_film_titles()


def test_an_unrelated_table_is_not_detected_as_films(tmp_path):
    with pytest.raises(CommandError, match="nothing that can be imported"):
        import_files(tmp_path / "club", {"shopping.csv": "name,price\nTea,3\n"})


def test_ratings_without_a_user_column_are_reported(tmp_path):
    assert "use --member" in import_files(tmp_path / "club", {"mine.csv": "title,release date,rating\nHeat,35048,4\n"})
    assert get_film_titles() == ["Heat (1995)"]
