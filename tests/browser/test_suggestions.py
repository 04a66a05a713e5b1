"""The autocomplete of the header's search box, on the sample films."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


@pytest.fixture
def search_box(page):
    """The search input, with its suggestion list expanded."""
    page.goto("/about/")
    search_box = page.get_by_role("combobox", name="Search films")
    search_box.fill("toy sto")
    expect(page.get_by_role("option").nth(1)).to_contain_text("Toy Story")
    return search_box


@pytest.mark.smoke
def test_the_arrow_keys_choose_a_suggestion_and_enter_opens_it(page, search_box):
    for key in ("ArrowDown", "ArrowDown", "ArrowUp"):
        search_box.press(key)
    expect(search_box).to_have_attribute("aria-activedescendant", "suggestion-0")
    assert Axe().run(page).violations_count == 0
    search_box.press("Enter")
    expect(page).to_have_url(re.compile(r"/films/\d+/$"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("Toy Story")


def test_a_click_opens_a_suggestion(page, search_box):
    page.get_by_role("option", name="Toy Story 2").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Toy Story 2")


def test_escape_closes_the_list_and_enter_then_searches_for_the_text(page, search_box):
    search_box.press("ArrowDown")
    search_box.press("Escape")
    expect(search_box).to_have_attribute("aria-expanded", "false")
    search_box.press("Enter")
    expect(page).to_have_url(re.compile(r"/search/\?q=toy\+sto$"))
