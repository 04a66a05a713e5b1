"""Diary entries, reviews, likes and lists through an import, its undo, and an export."""

import csv
import io
from datetime import date

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.diary.models import Viewing
from recsite.diary.services import create_viewings
from recsite.diary.text import clean_review
from recsite.lists.services import create_list
from recsite.member_data import services
from recsite.member_data.exports import build_letterboxd_archive, build_native_archive
from recsite.member_data.reports import HistoryReport
from recsite.ratings.services import add_flags, set_privacy
from tests.member_data.uploads import (
    LETTERBOXD_HEADER,
    encode_lines,
    get_list_titles,
    get_outcomes,
    get_stars_by_title,
    import_upload,
    make_zip,
    notify_catalog_changed,
    post_upload,
    preview_upload,
    read_zip_texts,
)
from tests.support.factories import make_film

pytestmark = pytest.mark.usefixtures("heat", "jaws")
DIARY_HEADER = f"{LETTERBOXD_HEADER},Rating,Rewatch,Tags,Watched Date"
REVIEWS_HEADER = f"{LETTERBOXD_HEADER},Rating,Rewatch,Review,Tags,Watched Date"
REVIEW = '- The <i>diner</i>,  twice.\n\nStill "the" scene.'
HEAT_VIEWING = "2021-03-05,Heat,1995,a,4,,cinema,2021-03-04"
HEAT_REVIEW = f'2021-03-05,Heat,1995,a,4,,"{REVIEW.replace('"', '""')}",cinema,2021-03-04'


def make_list_csv(name, *items, description=""):
    head = "Letterboxd list export v7", "Date,Name,Tags,URL,Description", f'2020-01-01,{name},,x,"{description}"', ""
    return encode_lines(*head, "Position,Name,Year,URL,Description", *items)


EXPORT_FILES = {
    "profile.csv": encode_lines("Date Joined,Username,Email Address", "2019-01-01,someone,someone@example.org"),
    "ratings.csv": encode_lines(f"{LETTERBOXD_HEADER},Rating", "2023-01-01,Heat,1995,h,5"),
    "diary.csv": encode_lines(
        DIARY_HEADER,
        HEAT_VIEWING,
        '2023-01-01,Heat,1995,b,5,Yes,"late, alone",2022-12-31',
        "2023-02-02,Lost Reel,1931,c,,,,2023-02-02",
    ),
    "reviews.csv": encode_lines(REVIEWS_HEADER, HEAT_REVIEW, "2023-03-03,Jaws,1975,d,,,Teeth.,,"),
    "comments.csv": encode_lines("Date,Content,Comment"),
    "likes/films.csv": encode_lines(LETTERBOXD_HEADER, "2023-01-01,Heat,1995,h", "2023-01-01,Lost Reel,1931,l"),
    "likes/reviews.csv": encode_lines("Date,Content", "2023-01-01,x"),
    "deleted/diary.csv": encode_lines(DIARY_HEADER, "2020-01-01,Jaws,1975,z,1,,,2020-01-01"),
    "lists/watchlist.csv": make_list_csv(
        "Watchlist", "1,Jaws,1975,j,", "2,Lost Reel,1931,l,On tape.", "3,Heat,1995,h,", description="One.\nTwo."
    ),
    "lists/watchlist-1.csv": make_list_csv("Watchlist"),
}


def get_diary(member):
    return [
        (
            viewing.film.title if viewing.film else f"?{viewing.title}",
            str(viewing.watched_on),
            viewing.stars,
            viewing.review,
            viewing.tags,
            viewing.is_rewatch,
        )
        for viewing in member.viewings.order_by("id")
    ]


def get_lists(member):
    return {
        (film_list.name, film_list.description, film_list.is_ranked): [
            (item.film.title if item.film else f"?{item.title}", item.note)
            for item in film_list.items.order_by("position", "id")
        ]
        for film_list in member.film_lists.all()
    }


def get_state(member):
    return get_diary(member), get_lists(member), get_list_titles(member, "liked"), get_stars_by_title(member)


def import_export(member, files=EXPORT_FILES):
    return import_upload(member, make_zip(files), "letterboxd.zip")


def import_diary(member, *rows, header=DIARY_HEADER):
    name = "reviews.csv" if header == REVIEWS_HEADER else "diary.csv"
    return import_export(
        member, {"ratings.csv": encode_lines(f"{LETTERBOXD_HEADER},Rating"), name: encode_lines(header, *rows)}
    )


def resave_as_spreadsheet(content):
    """Semicolons, padded rows, Windows line breaks and Windows-1252, as a European spreadsheet saves a CSV file."""
    rows = list(csv.reader(io.StringIO(content.decode())))
    width, text = max(map(len, rows)), io.StringIO()
    csv.writer(text, delimiter=";").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().encode("cp1252")


@pytest.mark.parametrize("convert", [bytes, resave_as_spreadsheet])
def test_a_whole_letterboxd_export_comes_across(member, convert):
    history_import = import_export(
        member, {f"export/{name}": convert(content) for name, content in EXPORT_FILES.items()}
    )
    assert get_state(member) == (
        [
            ("Heat", "2021-03-04", 4, REVIEW, ["cinema"], False),
            ("Jaws", "None", None, "Teeth.", [], False),
            ("Heat", "2022-12-31", 5, "", ["late", "alone"], True),
            ("?Lost Reel", "2023-02-02", None, "", [], False),
        ],
        {
            ("Watchlist", "One.\nTwo.", False): [("Jaws", ""), ("?Lost Reel", "On tape."), ("Heat", "")],
            ("Watchlist (2)", "", False): [],
        },
        {"Heat"},
        {"Heat": 5},
    )
    assert not get_list_titles(member, "watchlist")
    assert (
        HistoryReport.from_import(history_import).summary
        == "1 rating, 1 like, 4 diary entries, 2 lists, 3 list entries"
    )


def test_the_preview_changes_nothing_and_leads_with_what_is_missing(member, member_client):
    page = post_upload(member_client, make_zip(EXPORT_FILES), "letterboxd.zip").text
    texts = [
        "4 diary entries",
        "Missing: 3 rows whose film is not in the catalogue yet.",
        "Files not used: comments.csv, deleted/diary.csv, likes/reviews.csv, profile.csv.",
        "Columns not used in reviews.csv, diary.csv: Date, Letterboxd URI.",
        "On tape.",
    ]
    assert [page.index(text) for text in texts] == sorted(page.index(text) for text in texts)
    assert get_state(member) == ([], {}, set(), {})


def test_a_second_import_changes_nothing_and_a_newer_export_adds_what_is_new(member):
    import_export(member)
    state = get_state(member)
    assert set(get_outcomes(import_export(member))) == {"unchanged"}
    assert get_state(member) == state
    newer_diary = EXPORT_FILES["diary.csv"] + encode_lines("2024-01-01,Jaws,1975,e,3,,,2024-01-01")
    newer_list = EXPORT_FILES["lists/watchlist-1.csv"] + encode_lines("1,Jaws,1975,j,")
    history_import = import_export(
        member, EXPORT_FILES | {"diary.csv": newer_diary, "lists/watchlist-1.csv": newer_list}
    )
    assert HistoryReport.from_import(history_import).summary == "1 diary entry, 1 list entry"


def test_two_viewings_on_one_day_stay_two(member):
    for _ in range(2):
        import_diary(member, HEAT_VIEWING, HEAT_VIEWING)
    assert member.viewings.count() == 2


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_an_entry_gets_its_film_when_the_catalog_has_it(member, is_forgotten):
    history_import = import_export(member)
    if is_forgotten:
        services.delete_import(history_import)
    film = make_film("Lost Reel", 1931)
    notify_catalog_changed()
    assert (film.viewings.count(), film.listitems.get().note) == (1, "On tape.")


def test_one_choice_covers_a_films_rating_and_viewings(member, same_title_films):
    files = {
        "ratings.csv": encode_lines(f"{LETTERBOXD_HEADER},Rating", "2023-01-01,Emma,1996,h,5"),
        "diary.csv": encode_lines(
            DIARY_HEADER, "2023-01-01,Emma,1996,a,,,,2020-01-01", "2023-01-01,Emma,1996,b,,,,2021-01-01"
        ),
    }
    history_import = import_export(member, files)
    services.resolve_ambiguous_rows(history_import, {history_import.rows.get(kind="rating").pk: same_title_films[1].pk})
    assert (same_title_films[1].viewings.count(), get_outcomes(history_import)) == (2, ["added"] * 3)


def test_rejecting_a_close_match_keeps_the_entry_without_its_film(member):
    history_import = import_diary(member, "2021-03-05,Heat,1996,a,4,,Mine.,,2021-03-04", header=REVIEWS_HEADER)
    services.reject_match(history_import, history_import.rows.get().pk)
    assert get_diary(member) == [("?Heat", "2021-03-04", 4, "Mine.", [], False)]


def test_undo_takes_everything_back(member):
    services.undo_import(import_export(member))
    assert get_state(member) == ([], {}, set(), {})


@pytest.mark.parametrize("changes", [{"review": "Rewritten."}, {"watched_on": date(2021, 3, 3)}])
def test_an_edited_entry_survives_a_new_import_and_an_undo(member, changes):
    imports = [import_diary(member, HEAT_REVIEW, header=REVIEWS_HEADER)]
    member.viewings.update(**changes)
    edited = get_diary(member)
    imports.append(import_diary(member, HEAT_REVIEW, header=REVIEWS_HEADER))
    for history_import in imports:
        assert get_diary(member) == edited
        services.undo_import(history_import)
    assert get_diary(member) == edited


def test_a_list_that_the_member_added_to_survives_an_undo(member):
    history_import = import_export(member)
    member.film_lists.get(name="Watchlist").items.create(film=make_film("Alien"), position=9)
    services.undo_import(history_import)
    assert get_lists(member) == {("Watchlist", "", False): [("Alien", "")]}


@pytest.mark.parametrize("undone_index", [0, 1])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_undo_leaves_what_the_other_import_alone_would_give(member, order, undone_index):
    uploads = [
        lambda: import_diary(member, HEAT_VIEWING),
        lambda: import_diary(member, HEAT_REVIEW, header=REVIEWS_HEADER),
    ]
    imports = {index: uploads[index]() for index in order}
    assert get_diary(member) == [("Heat", "2021-03-04", 4, REVIEW, ["cinema"], False)]
    services.undo_import(imports[undone_index])
    assert get_diary(member) == [("Heat", "2021-03-04", 4, "" if undone_index else REVIEW, ["cinema"], False)]
    services.undo_import(imports[1 - undone_index])
    assert get_diary(member) == []


def test_a_forgotten_import_keeps_its_entries_through_the_undo_of_another(member):
    first, second = import_export(member), import_export(member)
    state = get_state(member)
    services.delete_import(second)
    services.undo_import(first)
    assert get_state(member) == state


def test_trakt_and_netflix_viewings_join_the_diary(member):
    play = {
        "watched_at": "2022-06-01T12:00:00.000Z",
        "type": "movie",
        "movie": {"title": "Heat", "year": 1995, "ids": {}},
    }
    import_upload(member, make_zip({"watched-history.json": [play]}), "trakt.zip")
    Film.objects.update(renown=7)  # a title without a year matches only a well-known film
    plays = encode_lines("Title,Date", "Jaws,3/25/23", "Jaws,3/25/23", "Jaws,3/26/23")
    import_upload(member, plays, "NetflixViewingHistory.csv")
    assert [entry[:2] for entry in get_diary(member)] == [
        ("Heat", "2022-06-01"),
        ("Jaws", "2023-03-25"),
        ("Jaws", "2023-03-26"),
    ]


def test_a_bad_cell_rejects_only_its_row(member):
    assert get_outcomes(import_diary(member, "2021-03-05,Heat,1995,a,4,Perhaps,,2021-03-04", HEAT_VIEWING)) == [
        "refused",
        "added",
    ]


def test_a_single_list_file_is_recognized(member):
    history_import = preview_upload(member, make_list_csv("Sharks", "1,Jaws,1975,j,", "2,Jaws,1975,j,"), "sharks.csv")
    assert get_outcomes(history_import) == ["added", "added", "repeated"]


def test_the_download_for_letterboxd_has_the_diary_without_private_entries(member):
    import_export(member)
    member.viewings.filter(review="Teeth.").update(is_private=True)
    rows = list(csv.DictReader(io.StringIO(read_zip_texts(build_letterboxd_archive(member))["diary-1.csv"])))
    assert [(row["Title"], row["WatchedDate"], row["Review"]) for row in rows] == [
        ("Heat", "2021-03-04", REVIEW),
        ("Heat", "2022-12-31", ""),
        ("Lost Reel", "2023-02-02", ""),
    ]


def test_an_undo_deletes_entries_that_were_only_marked_private(member):
    history_import = import_upload(member, encode_lines(DIARY_HEADER, HEAT_VIEWING), "diary.csv")
    assert member.viewings.update(is_private=True) == 1
    services.undo_import(history_import)
    assert not member.viewings.exists()


def test_an_import_carries_the_private_mark_and_its_undo_never_removes_it(member, other, heat):
    create_viewings(other, [Viewing(film=heat, watched_on=date(2021, 3, 4), is_private=True)])
    create_viewings(member, [Viewing(film=heat, watched_on=date(2021, 3, 4))])
    services.undo_import(import_upload(member, build_native_archive(other), "recsite.zip"))
    assert member.viewings.get().is_private


def test_the_preview_warns_a_named_member(member, member_client):
    set_privacy(member, User.Privacy.NAMED)
    response = post_upload(member_client, encode_lines(DIARY_HEADER, HEAT_VIEWING), "diary.csv")
    assert "signed-in members will see these ratings, diary entries and reviews" in response.text


texts = st.text("ab é漢'\"=+-@,;|<>\t\n", max_size=12).map(clean_review)
# An index into the catalog's films, or the title of a film that it lacks.
references = st.sampled_from([0, 1, "=Lost", "Lost, Reel"])
viewing_fields = st.fixed_dictionaries(
    {
        "watched_on": st.dates(date(1950, 1, 1), date(2025, 1, 1)) | st.none(),
        "half_stars": st.integers(1, 10) | st.none(),
        "review": texts,
        "tags": st.lists(texts, max_size=2),
        **dict.fromkeys(("is_rewatch", "is_spoiler", "is_private"), st.booleans()),
    }
).filter(lambda fields: fields["watched_on"] or fields["review"])


@seed(0)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    viewings=st.lists(st.tuples(references, viewing_fields), min_size=1, max_size=4),
    lists=st.dictionaries(
        st.sampled_from(["-Best", "Noir, é", "rating"]),
        st.tuples(texts, st.booleans(), st.dictionaries(references, texts)),
    ),
)
def test_another_account_that_imports_an_export_holds_the_same(member, heat, jaws, viewings, lists):
    def get_fields(reference):
        return {"title": reference, "year": 1931} if isinstance(reference, str) else {"film": (heat, jaws)[reference]}

    with transaction.atomic():
        create_viewings(member, [Viewing(**get_fields(reference), **fields) for reference, fields in viewings])
        add_flags(member, "liked", {jaws.pk: 1_600_000_000})
        for name, (description, is_ranked, notes) in lists.items():
            film_list, _ = create_list(member, name, description, is_ranked=is_ranked)
            for position, (reference, note) in enumerate(notes.items()):
                film_list.items.create(**get_fields(reference), position=2 * position, note=note)
        other = User.objects.create_user("receiver")
        import_upload(other, build_native_archive(member), "recsite.zip")
        assert get_state(other) == get_state(member)
        exports = [read_zip_texts(build_native_archive(account)) | {"account.csv": ""} for account in (member, other)]
        assert exports[0] == exports[1]
        transaction.set_rollback(True)
