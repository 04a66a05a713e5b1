import pytest
from playwright.sync_api import expect

from tests.browser.actions import sign_up

RATINGS_UPLOAD = {
    "name": "mine.csv",
    "mimeType": "text/csv",
    "buffer": b"Title,Year,Rating,Date\nJaws,1975,4,01/02/2024\n",
}


@pytest.mark.parametrize("javascript", [True, False])
def test_a_member_answers_a_question_changes_the_scale_and_imports_the_file(open_page, javascript):
    page = open_page(java_script_enabled=javascript)
    sign_up(page, f"member-importing-{int(javascript)}")
    page.goto("/import/")
    page.get_by_label("Your file").set_input_files(RATINGS_UPLOAD)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("heading", name="How should this sheet be read?").wait_for()
    page.get_by_label("01/02/2024 means").select_option("day-first")
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("Change how it is read").click()
    page.get_by_label("Ratings are").select_option("20")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_role("columnheader", name="Your rating, out of 20")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("heading", name="Imported 1 rating").wait_for()
    expect(page.get_by_text("1 Feb 2024")).to_be_visible()
    page.get_by_role("link", name="See your recommendations").click()
    page.wait_for_url("**/recommendations/")


@pytest.mark.parametrize("javascript", [True, False])
def test_selected_matches_survive_a_change_of_tab_and_are_saved_by_import(open_page, javascript):
    page = open_page(java_script_enabled=javascript)
    sign_up(page, f"member-picking-{int(javascript)}")
    page.goto("/import/")
    rows = b"Title,Year,Rating\nJaws,1975,4\nMatrix,2000,5\nGodfather,1973,3\n"
    page.get_by_label("Your file").set_input_files(RATINGS_UPLOAD | {"buffer": rows})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("radio", name="The Matrix").check()
    page.get_by_role("button", name="New").click()
    page.get_by_role("link", name="To choose").click()
    page.get_by_role("radio", name="The Godfather").check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Imported 3 ratings")).to_be_visible()
