import csv
import io

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recsite.catalog.models import Film
from recsite.member_data import exports, pending_films
from recsite.member_data.models import HistoryImport
from recsite.member_data.services import (
    confirm_import,
    create_pending_film,
    create_unmatched_films,
    reject_match,
    resolve_ambiguous_rows,
)
from recsite.ratings.services import TimestampedRating, add_flag, add_flags, rate_film, save_rating
from recsite.tabular.dates import SECONDS_PER_DAY
from recsite.tabular.values import clean_text
from tests.member_data.uploads import (
    encode_lines,
    get_list_titles,
    get_outcomes,
    get_stars_by_title,
    import_upload,
    make_ratings_csv,
    notify_catalog_changed,
    preview_upload,
    read_zip_texts,
)
from tests.support.factories import make_film


def capture_command_output(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_each_member_exports_only_their_own_rating(member, other, heat):
    save_rating(member, heat.pk, TimestampedRating(4.5, 1425211200))
    save_rating(other, heat.pk, TimestampedRating(1, None))
    prefix = (
        f"id,movielens_id,imdb_id,tmdb_id,title,year,stars,rated_at,match,own_film\n{heat.pk},6,tt0113277,949,Heat,1995"
    )
    assert (
        capture_command_output("export_ratings", "--member", "member") == f"{prefix},4.5,2015-03-01T12:00:00+00:00,,\n"
    )
    assert capture_command_output("export_ratings", "--member", "other") == f"{prefix},1.0,,,\n"


@pytest.mark.parametrize("url", ["/export/recsite.zip", "/export/letterboxd.zip"])
def test_an_export_contains_only_the_members_rows(member_client, other_client, member, heat, jaws, url):
    import_upload(member, make_ratings_csv("Heat,1995,4,", "Jaws,1975,,", "Harbour,2018,3,"))
    member_files, other_files = (
        str(read_zip_texts(client.get(url).content)) for client in (member_client, other_client)
    )
    assert [(title in member_files, title in other_files) for title in ("Heat", "Jaws", "Harbour")] == [
        (True, False)
    ] * 3


@pytest.mark.parametrize("title", ["=1+1", "+1", "-30-", "@home", "'=1"])
def test_a_formula_like_title_is_escaped_and_round_trips(member, other, title):
    rate_film(member, make_film(title).pk, 4)
    content = exports.build_native_archive(member)
    assert next(csv.DictReader(io.StringIO(read_zip_texts(content)["ratings.csv"])))["title"] == f"'{title}"
    assert import_upload(other, content).rows.get().title == title
    assert get_stars_by_title(other) == {title: 4}


def test_the_film_id_of_an_export_is_ignored(member, heat, jaws):
    import_upload(
        member, f"id,movielens_id,imdb_id,tmdb_id,title,year,stars,rated_at\n{heat.pk},,,,Jaws,1975,4.0,\n".encode()
    )
    assert get_stars_by_title(member) == {"Jaws": 4}


def test_a_withdrawn_film_that_the_member_rated_is_still_found(member, heat):
    rate_film(member, heat.pk, 4)
    Film.objects.update(status="withdrawn")
    assert get_outcomes(import_upload(member, exports.build_native_archive(member))) == ["unchanged"]


def test_letterboxds_files_are_split_under_the_limit_each_with_the_header(member, monkeypatch):
    monkeypatch.setattr(exports, "MAX_LETTERBOXD_FILE_BYTES", 100)
    import_upload(member, make_ratings_csv(*(f"Été {number},2000,3.5," for number in range(9))))
    parts = [
        text
        for name, text in read_zip_texts(exports.build_letterboxd_archive(member)).items()
        if name.startswith("watched")
    ]
    assert all(len(part.encode()) <= 100 and part.startswith("tmdbID,imdbID,Title,Year,Rating\n") for part in parts)
    assert [row for part in parts for row in part.splitlines()[1:]] == [f",,Été {n},2000,3.5" for n in range(9)]


def test_the_letterboxd_export_round_trips(member, other, heat, jaws):
    rate_film(member, heat.pk, 4)
    add_flag(member, "seen", heat.pk)
    add_flag(member, "watchlist", jaws.pk)
    import_upload(other, exports.build_letterboxd_archive(member))
    assert (get_stars_by_title(other), get_list_titles(other, "watchlist"), get_list_titles(other, "seen")) == (
        {"Heat": 4},
        {"Jaws"},
        set(),
    )


titles = st.one_of(st.text("=+-@'\",; (1995)é", max_size=8), st.text(max_size=12)).map(clean_text).filter(bool)
dates = st.none() | st.integers(SECONDS_PER_DAY, 1_700_000_000)
films = st.tuples(
    titles,
    st.none() | st.integers(1890, 2030),
    st.none() | st.builds(TimestampedRating, st.integers(1, 10).map(lambda halves: halves / 2), dates),
    st.dictionaries(st.sampled_from(["watchlist", "seen", "hidden"]), dates),
    st.booleans(),
)


def get_exported_rows(member):
    """Return all exported rows, matched or not, without the site-specific film ids."""
    files = read_zip_texts(exports.build_native_archive(member))
    del files["account.csv"]
    rows = (row for text in files.values() for row in csv.DictReader(io.StringIO(text)))
    fields = ["imdb_id", "title", "year", "stars", "rated_at", "added_at", "date"]
    return sorted((row.get("list", "rating"), *filter(None, map(row.get, fields))) for row in rows)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(films, min_size=1, max_size=5).filter(lambda history: history[0][2]))
def test_an_export_imports_again_without_loss_even_where_films_are_missing(member, other, history):
    with transaction.atomic():
        for number, (title, year, rating, lists, missing) in enumerate(history, 1):
            extra_fields = {"status": "withdrawn"} if missing else {}
            film = make_film(title, year, imdb_id=f"tt{number:07d}", **extra_fields)
            save_rating(member, film.pk, rating)
            for kind, timestamp in lists.items():
                add_flags(member, kind, {film.pk: timestamp})
        import_upload(other, exports.build_native_archive(member))
        assert get_exported_rows(other) == get_exported_rows(member)
        assert len(get_stars_by_title(other)) == len({film[0] for film in history if film[2] and not film[4]})
        transaction.set_rollback(True)


@pytest.fixture
def reviewed_history(member, heat, same_title_films):
    """A history with a rejected match, excluded candidates, and member-added films."""
    make_film("Harbour", 2019)
    history_import = import_upload(
        member, make_ratings_csv("Heat,1995,4,", "Harbour,2018,5,", "Emma,1996,3,", "Tide,2001,2,2015-03-01")
    )
    reject_match(history_import, history_import.rows.get(title="Harbour").pk)
    resolve_ambiguous_rows(history_import, {history_import.rows.get(title="Emma").pk: None})
    create_unmatched_films(history_import, [history_import.rows.get(title="Tide").pk])
    for year, value in ((1995, 1), (1996, 1.5)):
        same_title_film = create_pending_film(member, "Heat", year)
        rate_film(member, same_title_film.pk, value)
        add_flag(member, "hidden", same_title_film.pk)
    add_flag(member, "watchlist", create_pending_film(member, "Ferry", 2020).pk)


def get_member_values(member):
    """Return the ratings and list items, each with its film's title, year and status."""
    film_fields = "film__title", "film__year", "film__status"
    ratings = member.rater.ratings.values_list(*film_fields, "half_stars", "timestamp")
    return sorted(ratings), sorted(member.film_flags.values_list(*film_fields, "kind", "timestamp"))


@pytest.mark.django_db(transaction=True)  # the job that follows `member.delete()` cannot run in a transaction
@pytest.mark.parametrize("site", ["same", "another"])
def test_another_account_has_equal_values_after_a_round_trip(member, other, reviewed_history, site):
    content, expected = exports.build_native_archive(member), (get_member_values(member), get_exported_rows(member))
    if site == "another":
        member.delete()
        Film.objects.all().delete()
        make_film("Heat", 1995, imdb_id="tt0113277")
        for title, year in (("Harbour", 2019), ("Emma", 1996), ("Tide", 2002)):
            make_film(title, year)
    import_upload(other, content)
    notify_catalog_changed()
    assert (get_member_values(other), get_exported_rows(other)) == expected


def test_importing_ones_own_export_changes_nothing(member, reviewed_history):
    assert set(get_outcomes(import_upload(member, exports.build_native_archive(member)))) == {"unchanged"}


def test_a_rejected_film_is_not_matched_when_the_importing_site_adds_it_later(member, other, reviewed_history):
    content = exports.build_native_archive(member)
    Film.objects.filter(title="Harbour").delete()
    import_upload(other, content)
    make_film("Harbour", 2019)
    notify_catalog_changed()
    assert "Harbour" not in get_stars_by_title(other)


def test_an_added_film_is_previewed_as_new_and_created_only_on_import(member, other, other_client):
    rate_film(member, create_pending_film(member, "Tide", 2001).pk, 4)
    history_import = preview_upload(other, exports.build_native_archive(member))
    assert "Ready to import 1 rating" in other_client.get(history_import.get_absolute_url()).text
    assert (get_outcomes(history_import), other.added_films.count()) == (["new-film"], 0)
    confirm_import(history_import)
    assert (get_outcomes(history_import), other.added_films.count(), get_stars_by_title(other)) == (
        ["added"],
        1,
        {"Tide": 4},
    )


def test_an_added_film_that_the_catalog_has_is_not_added_again(member, other):
    rate_film(member, create_pending_film(member, "Tide", 2001).pk, 4)
    content, film = exports.build_native_archive(member), make_film("Tide", 2001)
    assert import_upload(other, content).rows.get().film == film


def test_added_films_over_the_limit_wait_and_the_rest_is_imported(member, other, reviewed_history, monkeypatch):
    monkeypatch.setattr(pending_films, "MAX_PENDING_FILMS", 1)
    history_import = import_upload(other, exports.build_native_archive(member))
    assert (get_stars_by_title(other), get_exported_rows(other)) == ({"Heat": 4}, get_exported_rows(member))
    assert "At most 1 of your films" in history_import.notes[-1]


@pytest.mark.parametrize("cells", ["fuzzy,", ",perhaps"])
def test_an_unknown_match_option_rejects_its_row(member, heat, cells):
    content = encode_lines("movielens_id,title,year,stars,match,own_film", f"6,Heat,1995,4,{cells}")
    assert get_outcomes(import_upload(member, content)) == ["refused"]


def test_the_command_imports_a_file_and_reports_rejected_and_unmatched_rows(member, heat, tmp_path):
    (path := tmp_path / "mine.csv").write_bytes(make_ratings_csv("Heat,1995,4,", "Tide,2000,11,", "Harbour,2018,3,"))
    output = capture_command_output("import_data", "--member", "member", path)
    assert get_stars_by_title(member) == {"Heat": 4}
    assert "mine.csv, line 3: Tide (2000): refused: the rating 11 is not" in output
    assert "Rows: 3. Not found: 1. Refused: 1. New: 1." in output


def test_a_dry_run_changes_nothing(member, heat, tmp_path):
    (path := tmp_path / "mine.csv").write_bytes(make_ratings_csv("Heat,1995,4,"))
    assert "Spreadsheet: 1 rating." in capture_command_output("import_data", "--member", "member", "--dry-run", path)
    assert (get_stars_by_title(member), HistoryImport.objects.count()) == ({}, 0)


@pytest.mark.parametrize("command", [["export_ratings"], ["import_data", "mine.csv"]])
def test_the_error_names_an_unknown_member(db, command):
    with pytest.raises(CommandError, match="no member named nobody"):
        capture_command_output(*command, "--member", "nobody")
