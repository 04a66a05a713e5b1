import io
from datetime import UTC, datetime

import openpyxl
import pytest

from recsite.core.errors import InputError
from recsite.member_data.models import HistoryImport, ImportRow
from recsite.ratings.models import Rating
from tests.member_data.uploads import (
    IMDB_HEADER,
    LETTERBOXD_HEADER,
    encode_lines,
    get_list_titles,
    get_outcomes,
    get_stars_by_title,
    import_upload,
    make_ratings_csv,
    make_zip,
    preview_upload,
)
from tests.support.factories import make_film

pytestmark = pytest.mark.usefixtures("heat", "jaws")
DIARY_HEADER = f"{LETTERBOXD_HEADER},Rating,Rewatch,Tags,Watched Date"


def get_rating_date(member):
    return datetime.fromtimestamp(Rating.objects.get(rater__member=member).timestamp, UTC).date().isoformat()


@pytest.mark.parametrize(
    "lines",
    [
        (IMDB_HEADER, "tt0113277,8,Heat,movie"),
        ("Const,IMDb Rating,Your Rating,Title,Original Title,Title Type", "tt0113277,3.0,8,Heat,Heat,movie"),
    ],
)
def test_imdb_columns_are_read_by_name(member, lines):
    assert import_upload(member, encode_lines(*lines)).format == "IMDb export"
    assert get_stars_by_title(member) == {"Heat": 4}


@pytest.mark.parametrize(
    ("content", "name", "missing_column"),
    [
        (encode_lines("Const,IMDb Rating,Title,Title Type", "tt0113277,8.3,Heat,movie"), "a.csv", "Your Rating"),
        (encode_lines("Your Rating,Title,Title Type", "8,Heat,movie"), "a.csv", "Const"),
        (encode_lines(LETTERBOXD_HEADER, "2020-01-01,Heat,1995,"), "ratings.csv", "rating"),
        (encode_lines("Year,Rating", "1995,4"), "a.csv", "title"),
    ],
)
def test_the_error_names_a_missing_column(member, content, name, missing_column):
    with pytest.raises(InputError, match=f"has no {missing_column}"):
        preview_upload(member, content, name)


def test_imdb_ratings_are_out_of_ten_even_when_all_are_low(member):
    import_upload(member, encode_lines(IMDB_HEADER, "tt0113277,3,Heat,movie"))
    assert get_stars_by_title(member) == {"Heat": 1.5}


def test_a_translated_title_is_matched_by_its_id(member):
    import_upload(member, encode_lines(IMDB_HEADER, "tt0073195,9,Der weiße Hai,Film"))
    assert get_stars_by_title(member) == {"Jaws": 4.5}


def test_a_title_never_overrides_an_id_that_differs(member):
    row = import_upload(member, encode_lines(f"{IMDB_HEADER},Year", "tt99999901,9,Heat,TV Episode,1995")).rows.get()
    assert (get_stars_by_title(member), row.outcome, row.message) == (
        {},
        "unmatched",
        "the file lists it as 'TV Episode'",
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_is_detected(member, encoding):
    make_film("Amélie", 2001, imdb_id="tt0211915")
    history_import = import_upload(member, "Const,Your Rating,Title\r\ntt0211915,8,Amélie\r\n".encode(encoding))
    assert (get_stars_by_title(member), history_import.rows.get().title) == ({"Amélie": 4}, "Amélie")


def test_an_imdb_watchlist_imports_its_ratings_too(member):
    header = "Position,Const,Created,Modified,Description,Title,Your Rating,Date Rated"
    import_upload(
        member, encode_lines(header, "1,tt0113277,2020-01-01,,,Heat,7,2021-02-03", "2,tt0073195,2020-01-01,,,Jaws,,")
    )
    assert (get_stars_by_title(member), get_rating_date(member)) == ({"Heat": 3.5}, "2021-02-03")
    assert (get_list_titles(member, "watchlist"), get_list_titles(member, "seen")) == ({"Heat", "Jaws"}, set())


def make_letterboxd_zip(directory=""):
    files = {
        "ratings.csv": encode_lines(f"{LETTERBOXD_HEADER},Rating", "2019-01-01,Heat,1995,a,4"),
        "diary.csv": encode_lines(DIARY_HEADER, "2022-01-01,Heat,1995,b,3,,,2022-01-01"),
        "watched.csv": encode_lines(LETTERBOXD_HEADER, "2019-01-01,Heat,1995,a", "2019-01-01,Up,2009,c"),
        "watchlist.csv": encode_lines(LETTERBOXD_HEADER, "2019-01-01,Us,2019,d"),
        "deleted/ratings.csv": encode_lines(f"{LETTERBOXD_HEADER},Rating", "2019-01-01,Jaws,1975,e,5"),
        "orphaned/diary.csv": encode_lines(DIARY_HEADER, "2022-01-01,Jaws,1975,f,3,,,2022-01-01"),
        "lists/watchlist.csv": encode_lines(LETTERBOXD_HEADER, "2019-01-01,Jaws,1975,e"),
        "profile.csv": encode_lines("Username,Name,Email Address", "member,Jaws,member@example.org"),
    }
    return make_zip({directory + name: data for name, data in files.items()} | {"__MACOSX/._ratings.csv": b"\0\5"})


@pytest.mark.parametrize("directory", ["", "letterboxd-member-2026/"])
def test_a_letterboxd_zip_imports_the_current_ratings_and_lists(member, directory):
    make_film("Up", 2009), make_film("Us", 2019)
    import_upload(member, make_letterboxd_zip(directory), "export.zip")
    assert (get_stars_by_title(member), get_list_titles(member, "seen"), get_list_titles(member, "watchlist")) == (
        {"Heat": 4},
        {"Up"},
        {"Us"},
    )


@pytest.mark.parametrize("leading_lines", [[], ["sep=,"], ["My lists", ""]])
def test_a_letterboxd_list_keeps_its_name_below_added_lines(member, leading_lines):
    lines = ["Letterboxd list export v7", "Date,Name,Tags,URL,Description", "2024-01-05,Noir,,a,Dark streets", ""]
    lines += ["Position,Name,Year,URL,Description", "1,Heat,1995,b,"]
    import_upload(member, encode_lines(*leading_lines, *lines), "list.csv")
    assert list(member.film_lists.values_list("name", "description", "items__film__title")) == [
        ("Noir", "Dark streets", "Heat")
    ]


def test_importing_the_same_zip_is_idempotent(member):
    import_upload(member, make_letterboxd_zip())
    expected = list(Rating.objects.values()), ImportRow.objects.waiting().count()
    assert set(get_outcomes(import_upload(member, make_letterboxd_zip()))) == {"unchanged"}
    assert (list(Rating.objects.values()), ImportRow.objects.waiting().count()) == expected


def test_neither_the_profile_nor_the_file_is_stored(member, data_dir):
    import_upload(member, make_letterboxd_zip())
    assert "example.org" not in str([*ImportRow.objects.values(), *HistoryImport.objects.values()])
    assert not list(data_dir.iterdir())


def test_a_diary_alone_gives_the_latest_rating(member):
    rows = "2022-05-05,Heat,1995,a,3,Yes,,2022-05-01", "2023-01-01,Heat,1995,b,5,,,2010-01-01"
    assert get_outcomes(import_upload(member, encode_lines(DIARY_HEADER, *rows), "diary.csv")) == [
        "added",
        "repeated",
        "added",
        "added",
    ]
    assert (get_stars_by_title(member), get_rating_date(member)) == ({"Heat": 3}, "2022-05-01")


@pytest.mark.parametrize(("name", "kind"), [("watched.csv", "seen"), ("watchlist (1).csv", "watchlist")])
def test_the_kind_of_a_letterboxd_list_is_inferred_from_its_file_name(member, name, kind):
    import_upload(member, encode_lines(LETTERBOXD_HEADER, "2019-01-01,Heat,1995,a"), name)
    assert list(member.film_flags.values_list("kind", flat=True)) == [kind]


def test_movielens_ratings_and_wishlist_are_distinguished(member):
    import_upload(
        member,
        encode_lines("movie_id,imdb_id,tmdb_id,rating,average_rating,title", "6,0113277,949,4.5,3.9,Heat (1995)"),
    )
    import_upload(
        member, encode_lines("movie_id,imdb_id,tmdb_id,average_rating,title", "1387,,,3.9,Der weiße Hai (1975)")
    )
    assert (get_stars_by_title(member), get_list_titles(member, "watchlist")) == ({"Heat": 4.5}, {"Jaws"})


@pytest.mark.parametrize("directories", [("", "", ""), ("ratings/", "lists/", "watched/")])
def test_a_trakt_zip_imports_films_and_skips_shows(member, directories):
    make_film("Up", 2009)
    date = "2021-02-03T04:05:06.000Z"
    heat, jaws = ({"title": "?", "year": None, "ids": {"imdb": None, "tmdb": tmdb}} for tmdb in (949, 578))
    up = {"title": "Up", "year": 2009, "ids": {}}
    files = {
        f"{directories[0]}ratings-movies-1.json": [{"rated_at": date, "rating": 3, "type": "movie", "movie": heat}],
        f"{directories[0]}ratings-movies-2.json": [],
        f"{directories[1]}watchlist.json": [
            {"listed_at": date, "type": "show", "show": up},
            {"listed_at": date, "type": "Movie", "movie": jaws},
        ],
        f"{directories[2]}watched-movies.json": [{"last_watched_at": date, "movie": film} for film in (heat, up)],
        "user-settings.json": b"{ not even JSON",
    }
    history_import = import_upload(member, make_zip(files), "trakt.zip")
    assert (get_stars_by_title(member), get_list_titles(member, "watchlist"), get_list_titles(member, "seen")) == (
        {"Heat": 1.5},
        {"Jaws"},
        {"Up"},
    )
    assert get_rating_date(member) == "2021-02-03"
    assert f"Shows and episodes left out of {directories[1]}watchlist.json: 1." in history_import.notes


def test_a_localized_csv_with_a_preamble_and_blank_rows_is_parsed(member):
    import_upload(
        member, "My films;;\r\n;;\r\n TITLE ;Year;my rating;Date\r\nheat;1995;4,5;31.01.2020\r\n;;\r\n".encode("utf-16")
    )
    assert (get_stars_by_title(member), get_rating_date(member)) == ({"Heat": 4.5}, "2020-01-31")


def test_a_workbook_is_read(member):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Film", "Stars", "Date"])
    workbook.active.append(["Heat (1995)", 3.5, datetime(2020, 2, 1)])
    workbook.save(content)
    import_upload(member, content.getvalue(), "films.xlsx")
    assert (get_stars_by_title(member), get_rating_date(member)) == ({"Heat": 3.5}, "2020-02-01")


def test_custom_movie_ids_are_not_parsed_as_movielens_ids(member):
    import_upload(member, encode_lines("Movie ID,Title,Year,Rating", "6,Jaws,1975,4"))
    assert get_stars_by_title(member) == {"Jaws": 4}


def test_every_row_is_saved_seen_or_rejected_with_its_line(member):
    for number in range(6):
        make_film(f"Part {number}", 2000)
    rows = (f"Part {number},2000,{rating}," for number, rating in enumerate(["0.5", "4.5", "", "0", "good", "11"]))
    history_import = import_upload(member, make_ratings_csv(*rows))
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({"Part 0": 0.5, "Part 1": 4.5}, {"Part 2"})
    assert sorted(history_import.rows.filter(outcome="refused").values_list("line", flat=True)) == [5, 6, 7]
    assert history_import.rows.count() == 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0", "No list of films"),
        (make_ratings_csv(), "no films in it"),
        (make_zip({"ratings.csv": make_ratings_csv("Heat,1995,4,")})[:-30], "damaged"),
        (encode_lines("user,title,rating", "1,Heat,4", "2,Heat,3"), "several people"),
        (make_zip({f"{number}.csv": b"a" for number in range(31)}), "more than 30 files"),
    ],
    ids=["image", "header only", "truncated", "several users", "too many files"],
)
def test_an_invalid_file_is_rejected_with_the_cause(member, content, message):
    with pytest.raises(InputError, match=message):
        preview_upload(member, content)
    assert not HistoryImport.objects.exists()
