"""Changing a sheet's column mapping, in its preview and by command flags."""

import pytest
from django.core.management import CommandError, call_command

from recsite.member_data.models import HistoryImport, ImportSheet
from recsite.member_data.services import MAX_PREVIEWS
from tests.member_data.uploads import (
    encode_lines,
    get_list_titles,
    get_stars_by_title,
    make_ratings_csv,
    make_workbook_of_sheets,
    post_upload,
)
from tests.support.factories import make_signed_in_client

pytestmark = pytest.mark.usefixtures("heat", "jaws")
TWO_RATINGS_CSV = encode_lines("Title,Year,Rating,Score", "Heat,1995,4.5,60", "Jaws,1975,2,90")


def submit(client, response, action, **changes):
    """POST the sheet fields of the page in `response` as a browser would. A change's key is a field of sheet 0."""
    fields = (field for form in response.context["sheet_forms"] for field in form)
    data = {field.html_name: field.value() or "" for field in fields}
    data |= {
        name if name == "out_of_ten" or "-" in name else f"sheet0-{name}": value for name, value in changes.items()
    }
    return client.post(f"{response.context['history_import'].get_absolute_url()}{action}/", data, follow=True)


def test_the_preview_shows_each_columns_role_with_sample_rows(member_client):
    page = post_upload(member_client, encode_lines("Film,Shelf,Score", "Heat,<b>top,8", "Jaws,low,9")).text
    for expected in (">Title</span><br>Film", ">Not used</span><br>Shelf", ">Your rating, out of 10</span><br>Score"):
        assert expected in page
    assert "<td>Heat</td><td>&lt;b&gt;top</td><td>8</td>" in page


def test_nothing_is_imported_until_a_question_is_answered(member_client, member):
    response = post_upload(member_client, TWO_RATINGS_CSV)
    assert "several columns of ratings: Rating, Score" in response.text
    assert "Nothing was imported" in submit(member_client, response, "confirm").text
    response = submit(member_client, response, "columns", rating="3")
    assert "Imported 2 ratings" in submit(member_client, response, "confirm").text
    assert get_stars_by_title(member) == {"Heat": 3, "Jaws": 4.5}


def test_the_scale_is_inferred_again_for_another_rating_column(member_client, member):
    response = submit(member_client, post_upload(member_client, TWO_RATINGS_CSV), "columns", rating="3")
    submit(member_client, submit(member_client, response, "columns", rating="2"), "confirm")
    assert get_stars_by_title(member) == {"Heat": 4.5, "Jaws": 2}


@pytest.mark.parametrize(
    ("lines", "question", "answer", "expected"),
    [
        (["Title,Rating", "Heat,4", "Jaws,7"], "out of 5 or out of 10", {"scale": "10"}, "3.5&nbsp;★"),
        (["Title,Rating,Date", "Heat,4,01/02/2024"], "day or the month", {"dates": "month-first"}, "2 Jan 2024"),
        (["Title,Year", "Heat,1995"], "has no rating column", {"kind": "watchlist"}, "import 1 watchlist film"),
        (["Heat,1995,4", "Jaws,1975,3"], "has no title column", {"title": "0"}, "import 2 ratings"),
    ],
)
def test_a_question_is_answered_without_uploading_again(member_client, lines, question, answer, expected):
    response = post_upload(member_client, encode_lines(*lines))
    assert question in response.text
    assert expected in submit(member_client, response, "columns", **answer).text


def test_whole_ratings_up_to_five_are_queried_and_can_be_halved(member_client, member):
    response = post_upload(member_client, make_ratings_csv("Heat,1995,4,"))
    assert "Are these ratings out of 5?" in response.text
    response = submit(member_client, response, "columns", out_of_ten="")
    assert "Are these ratings out of 5?" not in response.text
    submit(member_client, response, "confirm")
    assert get_stars_by_title(member) == {"Heat": 2}


def test_import_with_an_unapplied_change_shows_the_new_preview_instead(member_client, member):
    response = submit(
        member_client, post_upload(member_client, make_ratings_csv("Heat,1995,4,")), "confirm", scale="20"
    )
    assert ("check this new preview" in response.text, get_stars_by_title(member)) == (True, {})


def test_a_repeated_change_acts_once_and_none_acts_after_the_import(member_client, member):
    first_response = post_upload(member_client, TWO_RATINGS_CSV)
    submit(member_client, first_response, "columns", rating="2")
    submit(member_client, submit(member_client, first_response, "columns", rating="2"), "confirm")
    submit(member_client, first_response, "columns", rating="3")
    assert [row.stars for row in HistoryImport.objects.get().rows.order_by("id")] == [4.5, 2]


def test_a_sheet_can_be_left_out(member_client, member):
    content = make_workbook_of_sheets(
        {"Mine": [["Film", "Rating"], ["Heat (1995)", 4]], "Ideas": [["Film"], ["Jaws (1975)"]]}
    )
    response = submit(member_client, post_upload(member_client, content), "columns", **{"sheet1-is_skipped": "on"})
    assert "Every sheet would be left out" in submit(member_client, response, "columns", is_skipped="on").text
    submit(member_client, response, "confirm")
    assert (get_stars_by_title(member), member.film_flags.count()) == ({"Heat": 4}, 0)


def test_films_without_a_rating_can_be_left_out(member_client):
    response = post_upload(member_client, encode_lines("Title,Watched,Rating", "Heat,yes,4", "Jaws,no,"))
    page = submit(member_client, response, "columns", kind="none").text
    assert "Films without a rating left out of upload.csv: 1 (Jaws)." in page


def test_an_invalid_choice_leaves_the_preview_unchanged(member_client):
    page = submit(
        member_client, post_upload(member_client, make_ratings_csv("Heat,1995,4,")), "columns", title="9"
    ).text
    assert "not on offer" in page
    assert "Ready to import 1 rating" in page


def test_another_member_cannot_remap_a_preview(member_client, other):
    response = post_upload(member_client, TWO_RATINGS_CSV)
    assert submit(make_signed_in_client(other), response, "columns", rating="2").status_code == 404


@pytest.mark.parametrize("action", ["confirm", "forget"])
def test_the_stored_cells_are_deleted_when_the_preview_ends(member_client, action):
    response = post_upload(member_client, make_ratings_csv("Heat,1995,4,"))
    assert ImportSheet.objects.count() == 1
    submit(member_client, response, action)
    assert not ImportSheet.objects.exists()


def test_the_stored_cells_are_deleted_when_the_preview_expires(member_client):
    for _ in range(MAX_PREVIEWS + 1):
        post_upload(member_client, TWO_RATINGS_CSV)
    assert ImportSheet.objects.count() == MAX_PREVIEWS


def test_the_command_names_the_flag_for_each_question(member, tmp_path):
    (path := tmp_path / "films.csv").write_bytes(TWO_RATINGS_CSV)
    arguments = "import_data", "--member", "member", path
    with pytest.raises(CommandError, match=r"several columns of ratings.*--column ROLE=NAME"):
        call_command(*arguments)
    with pytest.raises(CommandError, match="--kind watchlist or --kind seen"):
        call_command(*arguments, "--column", "rating=")
    call_command(*arguments, "--column", "rating=", "--kind", "seen")
    call_command(*arguments, "--column", "rating=score", "--scale", "100")
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({"Heat": 3, "Jaws": 4.5}, {"Heat", "Jaws"})


@pytest.mark.parametrize("flags", [["--kind", "seen"], ["--column", "title=Film"], ["--scale", "100"]])
def test_the_sheet_flags_need_a_member(flags):
    with pytest.raises(CommandError, match="need --member"):
        call_command("import_data", "films.csv", *flags)
