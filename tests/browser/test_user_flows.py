import re

import pytest
from playwright.sync_api import expect

from tests.browser.actions import LETTERBOXD_UPLOAD, get_film_ids, sign_up
from tests.support.factories import PASSWORD

MAX_TAB_PRESSES = 150


def press_tab_until_focused(page, target):
    for _ in range(MAX_TAB_PRESSES):
        page.keyboard.press("Tab")
        if page.locator(":focus").and_(target).count():
            return
    pytest.fail(f"{target} was not focused after {MAX_TAB_PRESSES} Tab presses")


@pytest.mark.parametrize("javascript", [True, False])
def test_a_new_member_rates_ten_films_and_gets_their_own_list(open_page, javascript):
    page = open_page(java_script_enabled=javascript)
    sign_up(page, f"newcomer-{javascript}")
    skipped = page.locator("[data-film]").first.get_attribute("data-film")
    page.get_by_role("button", name="Haven’t seen it").first.click()
    expect(page.locator(f'[data-film="{skipped}"]')).to_have_count(0)
    rated = []
    for number in range(10):
        card = page.locator("[data-film]").nth(number % 3)
        rated.append(card.get_attribute("data-film"))
        card.get_by_role("button", name="4.5 stars" if number % 2 else "2 stars", exact=True).click()
        expect(page.get_by_text(f"{number + 1} of 10")).to_be_visible()
    page.get_by_role("link", name="See your list").click()
    expect(page.locator(".predicted")).to_have_count(24)
    expect(page.get_by_text("You gave").first).to_be_visible()
    assert len(set(rated + get_film_ids(page))) == 34


@pytest.mark.smoke
def test_rating_keeps_the_scroll_position_and_can_be_undone(page):
    sign_up(page, "scrolling-member")
    page.goto("/films/")
    card = page.locator("[data-film]").nth(15)
    card.evaluate("card => card.scrollIntoView({block: 'center'})")
    scroll_y = page.evaluate("scrollY")
    card.get_by_role("button", name="3.5 stars").click()
    expect(card.locator(".filled")).to_have_count(7)
    assert page.evaluate("scrollY") == scroll_y > 0
    page.get_by_role("button", name="Undo").click()
    expect(card.locator(".filled")).to_have_count(0)
    page.goto("/you/ratings/")
    assert get_film_ids(page) == []


def test_a_rating_whose_request_failed_is_not_shown_as_saved(chromium, running_site):
    page = chromium.new_page(base_url=running_site.base_url)
    sign_up(page, "offline-member")
    page.goto("/films/")
    page.context.set_offline(True)
    page.get_by_role("button", name="3.5 stars").first.click()
    expect(page.get_by_role("status").last).to_contain_text("not saved")
    expect(page.locator(".filled")).to_have_count(0)
    page.close()


def test_a_visitor_who_rates_returns_to_the_film_after_signing_in(open_page):
    sign_up(open_page(), "returning")
    page = open_page()
    page.goto("/films/")
    film_id = get_film_ids(page)[0]
    page.get_by_role("button", name="4 stars").first.click()
    page.get_by_label("Username").fill("returning")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"/films/{film_id}/$"))


def test_signup_onboarding_and_rating_work_by_keyboard(page):
    page.goto("/")
    press_tab_until_focused(page, page.get_by_role("link", name="Get your list"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Username")).to_be_focused()
    for text, key in (("keyboard-member", "Tab"), (PASSWORD, "Tab"), (PASSWORD, "Enter")):
        page.keyboard.type(text)
        page.keyboard.press(key)
    page.wait_for_url("/welcome/")
    press_tab_until_focused(page, page.locator(".card h3 a"))
    for number in range(10):
        page.keyboard.press("4")
        expect(page.get_by_text(f"{number + 1} of 10")).to_be_visible()
        expect(page.locator(".card h3 a").first).to_be_focused()
    press_tab_until_focused(page, page.get_by_role("link", name="See your list"))
    page.keyboard.press("Enter")
    page.wait_for_url("/recommendations/")
    press_tab_until_focused(page, page.locator("[name=stars]"))
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".stars [aria-pressed]:focus")).to_have_attribute("value", "3.5")


@pytest.mark.smoke
def test_search_suggests_titles_and_finds_a_film_by_its_plot(page):
    page.goto("/")
    page.get_by_label("Search films").press_sequentially("shawsh")
    expect(page.get_by_role("option").first).to_contain_text("The Shawshank Redemption")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_contain_text("The Shawshank Redemption")
    page.goto("/")
    page.get_by_role("link", name="a weatherman lives the same day").click()
    expect(page.locator("[data-film]").first).to_contain_text("Groundhog Day")
    expect(page.locator("mark").first).to_be_visible()


def test_a_pasted_synopsis_is_classified(page):
    page.goto("/classify/")
    page.get_by_label("Synopsis").fill("The crew of a starship fights alien robots on a distant planet.")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("#answer h2")).to_contain_text("Sci-Fi")


@pytest.mark.smoke
def test_a_member_imports_their_history_and_gets_a_list(page):
    sign_up(page, "importing-member")
    page.get_by_role("link", name="Import it instead").click()
    page.locator("[type=file]").set_input_files(LETTERBOXD_UPLOAD)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Ready to import 2 ratings")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="See your recommendations").click()
    expect(page.locator(".note", has_text=re.compile("You gave (Alien|Fargo)")).first).to_be_visible()


def test_the_first_admin_imports_a_table_of_films(page, running_site):
    sign_up(page, "first-admin", running_site.first_admin_url)
    expect(page.get_by_role("heading", name="Set up your site")).to_be_visible()
    page.goto("/admin/transfer/dataimport/add/")
    table = b"title,year,overview\nThe Quiet Harbour,2021,A ferryman waits.\n,2020,No title\n"
    page.locator("[type=file]").set_input_files({"name": "films.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Preview: nothing has changed yet")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Receipt")).to_be_visible()
    expect(page.get_by_role("link", name="Download the refused rows")).to_be_visible()
    page.goto("/search/?q=the+quiet+harbour")
    expect(page.locator("[data-film]").first).to_contain_text("The Quiet Harbour")


@pytest.mark.parametrize("path", ["recommendations", "predictions", "search", "classify", "films", "films/{film}"])
def test_the_openapi_pages_prefilled_request_succeeds_on_the_sample(page, path):
    page.goto("/api/v1/docs")
    page.locator(f'[data-path="/api/v1/{path}"]').click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(lambda response: f"/api/v1/{path.split('/')[0]}" in response.url) as response:
        page.get_by_role("button", name="Execute").click()
    assert response.value.status == 200


def test_the_openapi_page_lists_the_endpoints(page):
    page.goto("/api/v1/docs")
    expect(page.get_by_text("/api/v1/me/recommendations")).to_be_visible()
