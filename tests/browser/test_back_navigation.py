"""Back shows the saved state and the applied filters, with and without the back/forward cache."""

from contextlib import closing
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.actions import get_card, get_film_ids, get_star_button, post_form, sign_up


@pytest.fixture(scope="module", params=[True, False], ids=["bfcache", "no-bfcache"])
def browser(request, launch_chromium):
    ignored_arguments = ["--disable-back-forward-cache"] if request.param else []
    with closing(launch_chromium(ignore_default_args=ignored_arguments)) as browser:
        yield browser


@pytest.fixture
def visitor_page(browser, running_site):
    with closing(browser.new_context(base_url=running_site.base_url)) as context:
        yield context.new_page()


@pytest.fixture
def member_page(visitor_page):
    sign_up(visitor_page, f"member-{uuid4().hex[:8]}")
    return visitor_page


def go_back(page):
    """`Page.go_back` waits for a load event, which a page from the back/forward cache does not fire."""
    previous_url = page.url
    page.evaluate("setTimeout(() => history.back())")
    page.wait_for_function("url => location.href !== url", arg=previous_url)


def assert_back_restores_filter(page, path, field_name, value):
    page.goto(path)
    field = page.locator(f"main select[name={field_name}]")
    applied_value, film_ids = field.input_value(), get_film_ids(page)
    field.select_option(value)
    with page.expect_navigation():
        page.locator("main .filters button").first.click()
    go_back(page)
    expect(field).to_have_value(applied_value)
    expect(page.locator("[data-film]")).to_have_count(len(film_ids))
    expect(page.locator("[data-film]").first).to_have_attribute("data-film", film_ids[0])


def test_back_shows_a_rating_made_on_the_page_and_web_storage_holds_no_page(member_page):
    member_page.goto("/films/")
    card = get_card(member_page, get_film_ids(member_page)[0])
    get_star_button(card, 4).click()
    expect(card.locator(".filled")).to_have_count(8)
    member_page.goto("/about/")
    assert "data-film" not in member_page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    go_back(member_page)
    expect(card.locator(".filled")).to_have_count(8)


def test_back_shows_a_rating_made_on_the_next_page(member_page):
    member_page.goto("/films/")
    card = get_card(member_page, get_film_ids(member_page)[0])
    with member_page.expect_navigation():
        card.locator("h3 a").click()
    get_star_button(member_page.locator("aside"), 3).click()
    expect(member_page.locator("aside .filled")).to_have_count(6)
    go_back(member_page)
    expect(card.locator(".filled")).to_have_count(6)


def test_back_shows_a_member_the_applied_filters(member_page):
    post_form(member_page, "/films/1/rate/", stars=4)
    assert_back_restores_filter(member_page, "/films/?genre=Drama", "genre", "Horror")
    assert_back_restores_filter(member_page, "/search/?q=shark", "genre", "Comedy")
    assert_back_restores_filter(member_page, "/you/ratings/", "sort", "title")


def test_back_shows_a_visitor_the_applied_filters_and_query(visitor_page):
    assert_back_restores_filter(visitor_page, "/films/?genre=Drama", "genre", "Horror")
    assert_back_restores_filter(visitor_page, "/search/?q=shark", "genre", "Comedy")
    search_box = visitor_page.get_by_label("Search films")
    search_box.fill("robot")
    with visitor_page.expect_navigation():
        search_box.press("Enter")
    go_back(visitor_page)
    expect(search_box).to_have_value("shark")


def test_a_form_keeps_its_text_and_can_be_submitted_again_after_back(member_page):
    member_page.goto("/classify/")
    member_page.get_by_label("Synopsis").fill("A detective hunts a killer.")
    for _ in range(2):
        member_page.get_by_role("button", name="Classify").click()
        expect(member_page.locator("#answer h2")).to_be_visible()
        go_back(member_page)
        expect(member_page.get_by_label("Synopsis")).to_have_value("A detective hunts a killer.")


@pytest.mark.smoke
def test_back_shows_the_applied_filters_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    page.goto("/films/?genre=Drama")
    page.get_by_label("Genre").select_option("Horror")
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()
    page.go_back()
    expect(page.get_by_label("Genre")).to_have_value("Drama")
