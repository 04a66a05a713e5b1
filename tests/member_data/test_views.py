from dataclasses import replace

import pytest

from recsite.catalog.merge import merge_films
from recsite.catalog.models import Film
from recsite.member_data import parser, pending_films, services
from recsite.member_data.models import HistoryImport, ImportRow
from recsite.member_data.parser import LIMITS
from recsite.member_data.services import MAX_PREVIEWS, confirm_import, create_pending_film
from recsite.ratings.models import Rating
from recsite.ratings.services import save_rating
from tests.member_data.uploads import (
    IMDB_HEADER,
    encode_lines,
    get_list_titles,
    get_outcomes,
    get_stars_by_title,
    import_upload,
    make_ratings_csv,
    make_zip,
    post_upload,
    preview_upload,
)
from tests.support.factories import count_queries, make_film
from tests.support.jobs import run_queued_jobs

ACTIONS = ["confirm", "columns", "undo", "forget", "choose", "reject", "add"]


def post_action(client, history_import, action, data=None):
    return client.post(f"{history_import.get_absolute_url()}{action}/", data, follow=True)


def test_upload_preview_confirm_and_undo(member_client, member, heat):
    assert "Ready to import 1 rating" in post_upload(member_client, make_ratings_csv("Heat,1995,4,")).text
    history_import = HistoryImport.objects.get()
    page = post_action(member_client, history_import, "confirm").text
    assert "Imported 1 rating" in page
    assert "See your recommendations" in page
    assert get_stars_by_title(member) == {"Heat": 4}
    assert "was undone" in post_action(member_client, history_import, "undo").text
    assert get_stars_by_title(member) == {}


def test_deleting_an_import_keeps_its_ratings(member_client, member, heat):
    post_action(member_client, import_upload(member, make_ratings_csv("Heat,1995,4,")), "forget")
    assert (get_stars_by_title(member), ImportRow.objects.count()) == ({"Heat": 4}, 0)


def test_an_ambiguous_date_order_in_an_export_requires_the_dates_option(member_client, heat):
    content = encode_lines("Title,Date", "Heat,01/02/2024")
    page = post_upload(member_client, content, "netflix.csv").text
    assert "the day or the month could come first" in page
    assert "<details open>" in page
    assert "2 Jan 2024" in post_upload(member_client, content, "netflix.csv", dates="month-first").text


def test_the_options_of_the_upload_form_apply_to_a_sheet(member_client, member, heat, jaws):
    post_upload(member_client, make_ratings_csv("Heat,1995,4,", "Jaws,1975,,"), scale=10, kind="watchlist")
    post_action(member_client, HistoryImport.objects.get(), "confirm")
    assert (get_stars_by_title(member), get_list_titles(member, "watchlist")) == ({"Heat": 2}, {"Jaws"})


@pytest.mark.parametrize("limit", [{"max_row_count": 3}, {"max_unpacked_bytes": 80}])
def test_an_upload_over_a_limit_is_rejected(member_client, monkeypatch, limit):
    monkeypatch.setattr(parser, "LIMITS", replace(LIMITS, **limit))
    files = {name: make_ratings_csv("Heat,1995,4,", "Jaws,1975,4,") for name in ("a.csv", "b.csv")}
    assert "more than the limit" in post_upload(member_client, make_zip(files)).text


def test_an_ambiguous_row_shows_candidate_details_and_accepts_a_selection(member_client, member, same_title_films):
    history_import = import_upload(member, make_ratings_csv("Emma,1996,4,"))
    page = member_client.get(history_import.get_absolute_url()).text
    assert "McGrath" in page
    assert "Lawrence" in page
    post_action(member_client, history_import, "choose", {history_import.rows.get().pk: same_title_films[1].pk})
    assert Rating.objects.get().film == same_title_films[1]


def test_selecting_no_candidate_makes_the_row_unmatched(member_client, member, same_title_films):
    history_import = import_upload(member, make_ratings_csv("Emma,1996,4,"))
    post_action(member_client, history_import, "choose", {history_import.rows.get().pk: "none"})
    assert get_outcomes(history_import) == ["unmatched"]


def test_file_names_and_cells_are_html_escaped(member_client):
    page = post_upload(member_client, make_ratings_csv("<b>\0x</b>,1995,4,", f"{'y' * 600},1995,4,"), "<i>.csv").text
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<i>" not in page


def test_no_member_can_read_or_change_anothers_import(other_client, staff_client, member, heat):
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,"), "private.csv")
    for client in (other_client, staff_client):
        assert "private" not in client.get("/import/").text
        assert client.get(history_import.get_absolute_url()).status_code == 404
        assert {post_action(client, history_import, action).status_code for action in ACTIONS} == {404}
    assert get_stars_by_title(member) == {"Heat": 4}


def test_anothers_rows_cannot_be_reached_through_ones_own_import(other_client, other, member, same_title_films):
    make_film("Harbour", 2019)
    member_import = import_upload(member, make_ratings_csv("Emma,1996,4,", "Harbour,2018,4,", "Tide,2000,4,"))
    other_import, row_ids = (
        import_upload(other, make_ratings_csv("Us,2019,4,")),
        list(member_import.rows.order_by("id").values_list("id", flat=True)),
    )
    post_action(other_client, other_import, "choose", {row_ids[0]: same_title_films[0].pk})
    post_action(other_client, other_import, "reject", {"row": row_ids[1]})
    post_action(other_client, other_import, "add", {"row": row_ids[2]})
    assert (get_outcomes(member_import), get_stars_by_title(other)) == (["doubtful", "added", "unmatched"], {})


@pytest.mark.parametrize("url", ["/import/", "/import/1/", "/export/recsite.zip", "/films/add/"])
def test_an_anonymous_request_is_redirected_to_login(client, db, url):
    assert client.get(url).url.startswith("/accounts/login/")


@pytest.mark.parametrize("action", ["choose", "reject", "add"])
def test_invalid_form_data_changes_nothing(member_client, member, same_title_films, action):
    history_import = import_upload(member, make_ratings_csv("Emma,1996,4,"))
    assert (
        post_action(member_client, history_import, action, {"row": "9" * 30, "9" * 17: "\0", "²": "²"}).status_code
        == 200
    )
    assert get_outcomes(history_import) == ["doubtful"]


@pytest.mark.parametrize(("group", "row"), [("doubtful", "Emma,1996"), ("unmatched", "Up,2009"), ("added", "F{},2000")])
def test_the_query_count_is_independent_of_the_row_count(member_client, member, same_title_films, group, row):
    counts = []
    for numbers in (range(1), range(1, 6)):
        for number in numbers:
            make_film(f"F{number}", 2000)
        history_import = import_upload(
            member, make_ratings_csv(*(f"{row.format(number)},4,2020-01-1{number}" for number in numbers))
        )
        assert set(get_outcomes(history_import)) == {group}
        counts.append([count_queries(member_client, url) for url in ("/import/", history_import.get_absolute_url())])
    assert counts[0] == counts[1]


def test_the_search_becomes_the_title_and_year_of_a_new_film(member_client):
    form = member_client.get("/films/add/", {"title": "Harbour (2018)"}).context["form"]
    assert form.initial == {"title": "Harbour", "year": 2018}


def test_an_added_film_is_visible_only_to_its_member(member_client, other_client, member):
    url = member_client.post("/films/add/", {"title": "Harbour", "year": 2018}).url
    member_client.post(f"{url}rate/", {"stars": 4})
    assert (get_stars_by_title(member), other_client.get(url).status_code) == ({"Harbour": 4}, 404)


def test_an_existing_film_is_suggested_before_another_is_added(member_client, heat):
    assert heat.get_absolute_url() in member_client.post("/films/add/", {"title": "heat", "year": 1996}).text
    assert Film.objects.count() == 1
    for _ in range(2):
        member_client.post("/films/add/", {"title": "heat", "year": 1996, "anyway": ""})
    assert Film.objects.count() == 2


@pytest.mark.parametrize(("title", "year"), [("\u200b", 2018), ("a\0", 2018), ("a" * 501, 2018), ("Tide", 18)])
def test_a_film_requires_a_valid_title_and_year(member_client, title, year):
    assert "errorlist" in member_client.post("/films/add/", {"title": title, "year": year}).text
    assert not Film.objects.exists()


def test_all_unmatched_films_are_added_at_once_but_no_episode(member_client, member):
    rows = "tt0000001,8,Harbour,Movie,2018", "tt0000002,6,Pilot,TV Episode,2018", "tt0000003,6,Undated,Movie,"
    post_action(member_client, import_upload(member, encode_lines(f"{IMDB_HEADER},Year", *rows)), "add", {"all": ""})
    assert get_stars_by_title(member) == {"Harbour": 4}
    assert list(member.added_films.values_list("status", "imdb_id", "titles__key")) == [
        ("pending", "tt0000001", "harbour")
    ]


def test_only_the_selected_films_are_added(member_client, member):
    history_import = import_upload(member, make_ratings_csv("Harbour,2018,4,", "Tide,2018,3,"))
    post_action(member_client, history_import, "add", {"row": history_import.rows.get(title="Tide").pk})
    assert get_stars_by_title(member) == {"Tide": 3}


def test_a_preview_adds_no_films(member_client, member):
    post_action(member_client, preview_upload(member, make_ratings_csv("Harbour,2018,4,")), "add", {"all": ""})
    assert not Film.objects.exists()


def test_the_films_awaiting_approval_are_capped(member_client, member, monkeypatch):
    monkeypatch.setattr(pending_films, "MAX_PENDING_FILMS", 1)
    history_import = import_upload(member, make_ratings_csv("Harbour,2018,4,", "Tide,2018,3,"))
    assert "At most 1 of your films" in post_action(member_client, history_import, "add", {"all": ""}).text
    assert not Film.objects.exists()


def test_approving_a_film_resolves_other_members_rows(staff_client, member, other):
    film = create_pending_film(member, "Harbour", 2018)
    import_upload(other, make_ratings_csv("Harbour,2018,3,"))
    staff_client.post("/admin/catalog/film/", {"action": "approve", "_selected_action": film.pk})
    assert get_stars_by_title(other) == {"Harbour": 3}


def test_deleting_a_member_deletes_their_imports(member, heat):
    import_upload(member, make_ratings_csv("Heat,1995,4,", "Tide,2018,3,"))
    member.delete()
    assert not ImportRow.objects.exists()


def test_confirming_saves_the_selections(member_client, member, same_title_films):
    history_import = preview_upload(member, make_ratings_csv("Emma,1996,4,", "Emma,1996,,"))
    rated_id, seen_id = history_import.rows.order_by("id").values_list("id", flat=True)
    response = post_action(
        member_client, history_import, "confirm", {rated_id: same_title_films[1].pk, seen_id: "none"}
    )
    assert "Imported 1 rating" in response.text
    assert (Rating.objects.get().film, get_outcomes(history_import)) == (same_title_films[1], ["added", "unmatched"])


def test_the_next_page_skips_no_row_after_selections_are_saved(member_client, member, same_title_films):
    history_import = preview_upload(
        member, make_ratings_csv(*(f"Emma,1996,4,{1970 + number}-03-01" for number in range(30)))
    )
    row_ids = list(history_import.rows.order_by("id").values_list("id", flat=True))
    selections = dict.fromkeys(row_ids[:3], same_title_films[0].pk)
    response = post_action(member_client, history_import, "choose", selections | {"after": row_ids[23]})
    assert [item.row.pk for item in response.context["report_items"]] == row_ids[3:27]


def test_a_second_upload_leaves_the_first_preview_usable(member_client, member, heat, jaws):
    for history_import in [preview_upload(member, make_ratings_csv(row)) for row in ("Heat,1995,4,", "Jaws,1975,3,")]:
        assert "Imported 1 rating" in post_action(member_client, history_import, "confirm").text
    assert get_stars_by_title(member) == {"Heat": 4, "Jaws": 3}


def test_a_preview_over_the_limit_says_that_it_was_not_imported(member_client, member, heat):
    oldest, *_ = [preview_upload(member, make_ratings_csv("Heat,1995,4,")) for _ in range(MAX_PREVIEWS + 1)]
    assert "this one was not imported" in post_action(member_client, oldest, "confirm").text
    assert (get_stars_by_title(member), ImportRow.objects.count()) == ({}, MAX_PREVIEWS)


def test_several_previews_cannot_exceed_the_row_limit_together(member_client, member, heat, jaws, monkeypatch):
    monkeypatch.setattr(services, "MAX_ROWS_PER_MEMBER", 1)
    first, second = [preview_upload(member, make_ratings_csv(row)) for row in ("Heat,1995,4,", "Jaws,1975,3,")]
    confirm_import(first)
    assert "Forget an old one" in post_action(member_client, second, "confirm").text
    assert get_stars_by_title(member) == {"Heat": 4}


def test_the_row_of_a_film_deleted_during_the_preview_waits(member_client, member, heat, jaws):
    history_import = preview_upload(member, make_ratings_csv("Heat,1995,4,", "Jaws,1975,3,"))
    heat.delete()
    run_queued_jobs()
    post_action(member_client, history_import, "confirm")
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({"Jaws": 3}, ["unmatched", "added"])


def test_the_row_of_a_film_deleted_later_stays_in_the_report_and_is_not_retried(member_client, member, heat):
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,"))
    save_rating(member, heat.pk, None)
    make_film("Heat", 1995)
    heat.delete()
    run_queued_jobs()
    assert "Film since deleted" in member_client.get(history_import.get_absolute_url()).text
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({}, ["deleted"])


@pytest.mark.parametrize("change", ["delete", "merge"])
def test_a_selection_handles_the_deletion_or_merge_of_its_film(
    member_client, member, same_title_films, heat, settings, change
):
    settings.RUN_JOBS_AFTER_REQUESTS = False
    history_import, selected_id = preview_upload(member, make_ratings_csv("Emma,1996,4,")), same_title_films[0].pk
    if change == "delete":
        same_title_films[0].delete()
    else:
        merge_films(heat.pk, selected_id)
    post_action(member_client, history_import, "confirm", {history_import.rows.get().pk: selected_id})
    assert (get_stars_by_title(member), get_outcomes(history_import)) == (
        ({}, ["doubtful"]) if change == "delete" else ({"Heat": 4}, ["added"])
    )


@pytest.mark.parametrize(
    ("create_import", "action", "data", "expected_text", "expected_stars"),
    [
        (preview_upload, "confirm", None, "Imported 1 rating", {"Heat": 4}),
        (preview_upload, "forget", {"discard": ""}, "<h1>Import and export", {}),
        (import_upload, "undo", None, "taken back: 1.", {}),
        (import_upload, "forget", None, "<h1>Import and export", {"Heat": 4}),
        (import_upload, "forget", {"discard": ""}, "so it was not discarded", {"Heat": 4}),
        (import_upload, "add", {"all": ""}, "a film of your own: 1.", {"Heat": 4, "Tide": 3}),
    ],
)
def test_a_repeated_submit_is_idempotent(
    member_client, member, heat, create_import, action, data, expected_text, expected_stars
):
    history_import = create_import(member, make_ratings_csv("Heat,1995,4,", "Tide,2018,3,"))
    for _ in range(2):
        response = post_action(member_client, history_import, action, data)
        assert (response.status_code, expected_text in response.text, get_stars_by_title(member)) == (
            200,
            True,
            expected_stars,
        )


def test_a_deleted_import_has_no_name_and_is_not_listed(member_client, member, heat):
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,"), "private.csv")
    assert "Your imports" not in post_action(member_client, history_import, "forget").text
    assert "forgotten" in post_action(member_client, history_import, "undo").text
    assert (HistoryImport.objects.get().name, get_stars_by_title(member)) == ("", {"Heat": 4})


def test_adding_a_film_twice_redirects_to_the_same_film(member_client):
    urls = [member_client.post("/films/add/", {"title": "Harbour", "year": 2018}).url for _ in range(2)]
    assert urls == [Film.objects.get().get_absolute_url()] * 2
