"""The pages that show a named member, with a long username and a filled diary."""

from uuid import uuid4

from playwright.sync_api import expect

from tests.browser.actions import get_film_ids, post_form, sign_up
from tests.browser.test_accessibility import find_violations
from tests.browser.test_layout import find_layout_defects


def test_a_named_members_pages_are_accessible_and_go_when_the_level_is_lowered(open_page):
    author, reader, username = open_page(), open_page(color_scheme="dark"), "W" * 30 + uuid4().hex[:8]
    sign_up(author, username)
    sign_up(reader, f"reader-{uuid4().hex[:8]}")
    author.goto("/films/")
    film_ids = get_film_ids(author)[:12]
    for index, film_id in enumerate(film_ids):
        post_form(author, f"/films/{film_id}/log/", watched_on="2024-03-09", stars=5 - index % 3, review="Fine.")
        post_form(reader, f"/films/{film_id}/rate/", stars=5 - index % 4)
    post_form(author, f"/films/{film_ids[0]}/log/", review="He dies.", is_spoiler="on")
    author.goto("/accounts/")
    expect(author.get_by_text("13 diary entries, 13 with a review")).to_be_visible()
    author.get_by_label("Named.").check()
    author.get_by_role("button", name="Save").click()
    author.get_by_text("Saved.").wait_for()

    member_path, film_path, defects = f"/members/@{username}/", f"/films/{film_ids[0]}/", []
    for path in ("/members/", member_path, f"{member_path}favourites/", f"{member_path}diary/", film_path):
        assert reader.goto(path).ok
        defects += find_violations(reader) + find_layout_defects(reader)
    assert defects == []
    expect(reader.get_by_text("He dies.")).to_be_hidden()
    reader.get_by_text("Review, with spoilers").click()
    expect(reader.get_by_text("He dies.")).to_be_visible()

    post_form(author, "/accounts/", privacy="private")
    reader.reload()
    expect(reader.get_by_text(username)).to_have_count(0)
