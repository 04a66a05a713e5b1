"""The For you page and the ratings table, as a member uses them."""

from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.actions import get_film_ids, get_star_button, post_form, sign_up

FIND_CUT_TITLES = """titles => titles.filter((title) => {
    const [text, box] = [title, title.closest(".cover")].map((element) => element.getBoundingClientRect());
    return title.scrollWidth > title.clientWidth + 1 || text.top < box.top || text.bottom > box.bottom + 1;
}).map((title) => title.textContent)"""


@pytest.fixture
def open_member_page(open_page):
    def open_member_page(**options):
        page = open_page(**options)
        sign_up(page, f"member-{uuid4().hex[:8]}")
        for film_id, stars in zip(get_film_ids(page), (5, 4, 2), strict=False):
            post_form(page, f"/films/{film_id}/rate/", stars=stars)
        return page

    return open_member_page


def test_a_phone_has_the_first_pick_on_its_first_screen_and_cuts_no_title(open_member_page):
    page = open_member_page(viewport={"width": 320, "height": 568})
    page.goto("/recommendations/")
    expect(page.locator(".featured h3")).to_be_in_viewport(ratio=1)
    page.goto("/films/?series=Star+Wars")
    assert get_film_ids(page)
    assert page.locator(".cover b").evaluate_all(FIND_CUT_TITLES) == []


def test_submitting_the_form_keeps_every_filter_and_the_method(open_member_page):
    page = open_member_page()
    query = "method=popular&sequels=on&watchlist=on&obscurity=-1&genre=Drama&director=Ang+Lee&tag=epic&year_to=2020"
    page.goto(f"/recommendations/?{query}")
    with page.expect_navigation():
        page.get_by_role("button", name="Find").click()
    assert parse_qs(urlsplit(page.url).query) == parse_qs(query)


def test_without_javascript_a_method_is_chosen_and_hiding_a_pick_keeps_the_position(open_member_page):
    page = open_member_page(java_script_enabled=False)
    page.goto("/recommendations/")
    page.get_by_text("How this list is made").click()
    page.get_by_role("link", name="Similar stories").click()
    page.wait_for_url("/recommendations/?method=content")
    card = page.locator("[data-film]").nth(15)
    hidden_id = card.get_attribute("data-film")
    card.get_by_role("button", name="Hide").click()
    expect(page.get_by_role("status")).to_contain_text("to your hidden films")
    expect(card).to_be_in_viewport()
    assert hidden_id not in get_film_ids(page)


def test_a_rating_is_changed_in_its_table_row(open_member_page):
    page = open_member_page()
    page.goto("/you/ratings/?sort=lowest")
    row = page.locator("tr[data-film]").first
    get_star_button(row, 3.5).click()
    expect(row.locator(".filled")).to_have_count(7)
    page.reload()
    expect(row.locator(".filled")).to_have_count(7)
