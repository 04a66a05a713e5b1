"""The exports of TMDB, Simkl, Movary and Netflix, and IMDb's layout from before 2018."""

from datetime import UTC, datetime

import pytest

from recsite.core.errors import InputError
from recsite.member_data import exports
from recsite.member_data.parser import read_upload
from recsite.ratings.services import rate_film
from recsite.tabular.options import ImportOptions
from tests.member_data.uploads import (
    IMDB_HEADER,
    encode_lines,
    get_list_titles,
    get_stars_by_title,
    import_upload,
    make_zip,
    read_zip_texts,
)
from tests.support.factories import make_film

TMDB_HEADER = "TMDb ID,IMDb ID,Type,Name,Release Date,Season Number,Episode Number,Rating,Your Rating,Date Rated"
SIMKL_HEADER = "SIMKL_ID,Title,Type,Year,Watchlist,LastEpWatched,WatchedDate,Rating,Memo,TVDB,TMDB,IMDB"
OLD_IMDB_HEADER = "position,const,created,modified,description,Title,Title type,You rated,IMDb Rating,Year"
NETFLIX_PLAYS_HEADER = "Profile Name,Start Time,Duration,Title,Supplemental Video Type"


def read_lines(*lines, name="upload.csv"):
    return read_upload(encode_lines(*lines), name, ImportOptions())


def list_values(upload):
    return [(row.title, row.kind, row.stars) for row in upload.rows]


def list_dates(upload):
    return [row.timestamp and datetime.fromtimestamp(row.timestamp, UTC).date().isoformat() for row in upload.rows]


@pytest.mark.parametrize("title_type", ["tv", "TV Episode", "unknown", ""])
def test_a_tmdb_row_that_is_not_a_movie_never_rates_the_film_with_its_number(member, heat, jaws, title_type):
    rows = f"949,,{title_type},Harbour Lights,2003-01-01,,,8.1,10,", "578,,movie,?,1975-06-20,,,7.7,3,"
    import_upload(member, encode_lines(TMDB_HEADER, *rows))
    assert get_stars_by_title(member) == {"Jaws": 1.5}


def test_tmdb_shows_are_counted_and_named():
    upload = read_lines(TMDB_HEADER, "1,,tv,Harbour Lights,,,,8,9,", "2,,movie,Heat,,,,8,9,")
    assert upload.notes[1:] == ["Shows and episodes left out of upload.csv: 1 (Harbour Lights)."]


def test_a_file_of_shows_alone_is_refused_with_their_number():
    with pytest.raises(InputError, match=r"no films in it\..* Shows and episodes left out of upload\.csv: 1"):
        read_lines(TMDB_HEADER, "1,,tv,Harbour Lights,,,,8,9,")


@pytest.mark.parametrize(("cell", "year"), [("1995-12-15T00:00:00Z", 1995), ("35048", 1995), ("12/15/95", None)])
def test_the_year_of_a_tmdb_row_is_that_of_its_release_date(cell, year):
    [row] = read_lines(TMDB_HEADER, f"949,,movie,Heat,{cell},,,7.9,8,").rows
    assert (row.year, row.stars) == (year, 4)


@pytest.mark.parametrize(("name", "kind"), [("export.csv", "watchlist"), ("favorites.csv", "seen")])
def test_an_unrated_tmdb_film_is_listed_and_never_gets_the_average(name, kind):
    assert list_values(read_lines(TMDB_HEADER, "949,,movie,Heat,,,,7.9,,", name=name)) == [("Heat", kind, None)]


@pytest.mark.parametrize("column", ["Type", "Your Rating"])
def test_a_tmdb_export_without_a_required_column_is_refused(column):
    with pytest.raises(InputError, match=f"has no {column} column"):
        read_lines(TMDB_HEADER.replace(column, "Other"), "949,,movie,Heat,,,,7.9,8,")


def test_the_status_of_a_simkl_row_selects_its_list():
    upload = read_lines(
        SIMKL_HEADER,
        "1,Heat,movie,1995,completed,,05-23-2020 21:00:00,3,,,949,",
        "2,Jaws,movie,1975,completed,,05-06-2020 21:00:00,,,,578,",
        "3,Up,movie,2009,plantowatch,,,,,,,",
        "4,Us,movie,2019,dropped,,,,,,,",
        "5,Heat,tv show,1995,completed,s1e8,,9,,,949,",
        "6,Sky Pilots,anime,2001,completed,s1e26,,9,,,578,",
    )
    assert list_values(upload) == [("Heat", "rating", 1.5), ("Jaws", "seen", None), ("Up", "watchlist", None)]
    assert list_dates(upload) == ["2020-05-23", "2020-05-06", None]
    assert upload.notes[1:] == [
        "Dropped films left out of upload.csv: 1 (Us).",
        "Shows and episodes left out of upload.csv: 2 (Heat, Sky Pilots).",
    ]


def test_a_simkl_anime_is_matched_by_its_imdb_id_and_never_by_its_tmdb_id(member, heat, jaws):
    rows = "1,Sky Pilots,anime,2001,completed,,,9,,,949,", "2,?,anime,1975,completed,s1e1,,6,,,,tt0073195"
    import_upload(member, encode_lines(SIMKL_HEADER, *rows))
    assert get_stars_by_title(member) == {"Jaws": 3}


def test_movary_ratings_are_out_of_ten_and_its_viewings_keep_their_dates():
    header = "title,year,tmdbId,imdbId"
    files = {
        "a.csv": encode_lines(f"{header},watchedAt,comment", "Jaws,1975,578,,2021-03-04,"),
        "b.csv": encode_lines(f"{header},userRating", "Heat,1995,949,,3"),
        "c.csv": encode_lines(f"{header},addedAt", "Up,2009,,,2022-01-02 10:00:00"),
    }
    upload = read_upload(make_zip(files), "movary.zip", ImportOptions())
    assert list_values(upload) == [("Heat", "rating", 1.5), ("Jaws", "viewing", None), ("Up", "watchlist", None)]
    assert list_dates(upload) == [None, "2021-03-04", "2022-01-02"]


@pytest.mark.parametrize(
    "title",
    [
        "Heat: Season 2: The Vault",
        "Heat: Staffel 1: Der Tresor",
        "Heat : Saison 1 : Le coffre",
        "Heat: Limited Series: The Vault",
        "Heat: Part 3: The Vault",
        "Heat: Heat 2: The Vault",
        "Heat: Episode 4",
        ": The Vault",
    ],
)
def test_a_netflix_episode_is_left_out(title):
    upload = read_lines("Title,Date", f"{title},3/25/23", "Jaws,3/4/23")
    assert (list_values(upload), list_dates(upload)) == ([("Jaws", "viewing", None)], ["2023-03-04"])


@pytest.mark.parametrize(
    "title",
    [
        "Kill Bill: Vol. 1",
        "John Wick: Chapter 2",
        "Star Wars: Episode VIII: The Last Jedi",
        "The Twilight Saga: Breaking Dawn: Part 1",
        "Halloween III: Season of the Witch",
        "Open Season 2",
    ],
)
def test_a_netflix_film_with_a_subtitle_is_kept(title):
    assert read_lines("Title,Date", f"{title},3/25/23", name="NetflixViewingHistory.csv").rows[0].title == title


def test_a_netflix_show_without_seasons_is_recognized_by_its_many_titles():
    rows = (f"Garden Friends: Story {letter},3/25/23" for letter in "ABCDEFGHIJKLM")
    assert len(read_lines("Title,Date", "Jaws,3/25/23", *rows, name="netflix.csv").rows) == 1


def test_a_netflix_history_with_an_added_column_is_recognized():
    upload = read_lines("Title,Date,With", "Heat: Season 1: The Vault,3/25/23,", "Jaws,3/4/23,family")
    assert list_values(upload) == [("Jaws", "viewing", None)]


def test_netflix_trailers_and_short_plays_are_left_out():
    rows = "A,2023-03-04 12:00:00,01:58:00,Jaws,", "A,2023-03-05,00:02:10,Heat,", "A,2023-03-06,00:11:00,Up,TRAILER"
    assert list_values(read_lines(NETFLIX_PLAYS_HEADER, *rows)) == [("Jaws", "viewing", None)]


def test_the_plays_of_several_netflix_profiles_are_refused():
    with pytest.raises(InputError, match="several people"):
        read_lines(NETFLIX_PLAYS_HEADER, "A,2023-03-04,01:58:00,Jaws,", "B,2023-03-05,02:50:00,Heat,")


def test_old_imdb_ratings_are_not_a_watchlist():
    upload = read_lines(OLD_IMDB_HEADER, "1,tt0113277,Sat Mar  7 12:00:00 2015,,,Heat,Feature Film,4,8.3,1995")
    assert (list_values(upload), list_dates(upload)) == ([("Heat", "rating", 2)], ["2015-03-07"])


def test_an_old_imdb_list_with_unrated_films_is_the_watchlist(member, heat, jaws):
    rows = "1,tt0113277,,,,Heat,Feature Film,4,8.3,1995", "2,tt0073195,,,,Jaws,Feature Film,,8.1,1975"
    import_upload(member, encode_lines(OLD_IMDB_HEADER, *rows))
    assert get_stars_by_title(member) == {"Heat": 2}
    assert "Jaws" in get_list_titles(member, "watchlist")


def test_an_imdb_series_never_rates_a_film_of_its_title_and_year(member):
    make_film("Harbour Lights", 2003)
    import_upload(member, encode_lines(f"{IMDB_HEADER},Year", "tt9999990,9,Harbour Lights,TV Series,2003"))
    assert get_stars_by_title(member) == {}


@pytest.mark.parametrize("date", ["1970-01-01T00:00:00.000Z", "1970-01-01", "1969-12-31T19:00:00-05:00"])
def test_trakts_unknown_date_is_no_date(date):
    items = [{"watched_at": date, "type": "movie", "movie": {"title": "Heat", "year": 1995}}]
    upload = read_upload(make_zip({"watched-history.json": items}), "trakt.zip", ImportOptions())
    assert (list_values(upload), list_dates(upload)) == ([("Heat", "seen", None)], [None])


def test_the_download_for_letterboxd_has_no_apostrophe_before_a_title(member):
    rate_film(member, make_film("+1", 2013).pk, 4)
    assert ",+1,2013," in read_zip_texts(exports.build_letterboxd_archive(member))["watched-1.csv"]
