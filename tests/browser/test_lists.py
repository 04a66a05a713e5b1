"""A list is made, filled, reordered by keyboard and annotated."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import sign_up
from tests.browser.test_accessibility import find_violations


@pytest.mark.parametrize("has_javascript", [True, False])
def test_a_list_is_made_and_reordered_by_keyboard(open_page, has_javascript):
    page = open_page(java_script_enabled=has_javascript, viewport={"width": 320, "height": 700})
    sign_up(page, f"lister-{has_javascript}")
    page.goto("/you/lists/")
    page.get_by_role("link", name="New list").click()
    page.get_by_label("Name").fill("Creatures")
    page.get_by_label("Ranked").check()
    page.get_by_role("button", name="Create").click()
    for count, title in enumerate(("Jaws", "Alien", "The Thing"), 1):
        page.get_by_label("Add a film").fill(title)
        page.keyboard.press("Enter")
        expect(page.locator(".list-suggestions button").first).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator(".list-items > li")).to_have_count(count)

    titles = page.locator(".list-items > li > div:first-of-type > a")
    page.get_by_role("group", name="The Thing").get_by_label("Move up").focus()
    for expected in (["Jaws", "The Thing", "Alien"], ["The Thing", "Jaws", "Alien"]):
        page.keyboard.press("Enter")
        expect(titles).to_have_text(expected)
        expect(page.get_by_role("group", name="The Thing").get_by_label("Move up")).to_be_focused()

    page.get_by_role("group", name="Jaws").get_by_role("link", name="Edit").click()
    page.get_by_label("Note").fill("The barrels.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The barrels.")).to_be_visible()
    if has_javascript:
        assert find_violations(page) == []
