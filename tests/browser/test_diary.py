"""Logging, reviewing and liking in Chromium."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.browser.actions import get_card, get_film_ids, post_form, sign_up
from tests.browser.test_accessibility import find_violations


def open_log_form(page):
    page.get_by_role("link", name="Log", exact=True).first.click()
    return page.locator("#viewing-form")


@pytest.mark.parametrize("has_javascript", [True, False])
def test_two_clicks_log_a_watchlist_film_and_undo_restores_it(open_page, has_javascript):
    page = open_page(java_script_enabled=has_javascript)
    sign_up(page, f"logger-{has_javascript}")
    post_form(page, "/films/1/mark/", add="watchlist")
    page.goto("/you/watchlist/")
    open_log_form(page).get_by_role("button", name="Save").click(click_count=2 if has_javascript else 1)
    expect(page.locator("#notices")).to_contain_text("Taken off your watchlist")
    expect(page.locator("#viewing-form")).to_have_count(0)
    assert page.request.get("/you/diary/").text().count('id="viewing-') == 1
    assert "data-film" not in page.request.get("/you/watchlist/").text()
    page.get_by_role("button", name="Undo").press("Enter")
    expect(get_card(page, 1).get_by_role("button", name="Watchlist")).to_have_attribute("aria-pressed", "true")
    assert "Nothing logged yet" in page.request.get("/you/diary/").text()


def test_a_review_survives_an_error_appears_on_the_film_page_and_can_be_edited(page):
    sign_up(page, "reviewer")
    page.goto("/films/1/")
    form = open_log_form(page)
    form.get_by_label("Watched on").fill("2999-01-01")
    form.get_by_label("4.5 stars").check()
    form.get_by_label("Review").fill("Quite <i>lovely</i>.")
    form.get_by_label("Contains spoilers").check()
    form.get_by_role("button", name="Save").click()
    expect(form).to_contain_text("in the future")
    form.get_by_label("Watched on").fill("2024-03-09")
    form.get_by_label("Watched on").press("Enter")
    viewings = page.locator(".film-viewings")
    expect(viewings).to_contain_text("9 March 2024")
    expect(page.locator("#controls-1 [name=stars][aria-pressed]")).to_have_attribute("value", "4.5")
    expect(page.locator("#controls-1 .log")).to_be_focused()
    expect(viewings.locator("i")).to_be_hidden()
    viewings.get_by_text("with spoilers").click()
    expect(viewings.locator("i")).to_be_visible()
    viewings.get_by_role("link", name="Edit").click()
    page.get_by_label("Tags").fill("cinema")
    page.get_by_role("button", name="Save").click()
    viewings.get_by_role("link", name="cinema").click()
    expect(page.get_by_role("heading", name="March 2024")).to_be_visible()


def test_the_dialog_has_the_members_date_and_asks_before_discarding_a_review(open_page):
    time_zone = "Pacific/Kiritimati" if datetime.now(ZoneInfo("UTC")).hour >= 10 else "Pacific/Pago_Pago"
    page = open_page(timezone_id=time_zone)  # on another date than UTC
    sign_up(page, "hesitant")
    page.goto("/films/1/")
    form = open_log_form(page)
    expect(form.get_by_label("Watched on")).to_have_value(str(datetime.now(ZoneInfo(time_zone)).date()))
    form.get_by_label("Review").fill("Half a thought")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.keyboard.press("Escape")
    expect(form).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    form.get_by_role("button", name="Cancel").click()
    expect(page.locator("dialog")).to_have_count(0)


def test_a_liked_film_is_on_the_likes_page(page):
    sign_up(page, "liker")
    page.goto("/films/1/")
    like_button = page.locator("#controls-1").get_by_role("button", name="Like")
    like_button.click()
    expect(like_button).to_have_attribute("aria-pressed", "true")
    page.goto("/you/liked/")
    assert get_film_ids(page) == ["1"]


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 320)])
def test_no_page_of_a_filled_diary_has_a_serious_violation(open_page, theme, width):
    page, violations = open_page(color_scheme=theme, viewport={"width": width, "height": 900}), []
    sign_up(page, f"diarist-{theme}")
    for film_id, stars in enumerate([5, 0.5, 3.5], 1):
        review = f"<blockquote>Quoted</blockquote>{'long' * 60}"
        post_form(page, f"/films/{film_id}/log/", watched_on="2024-03-09", stars=stars, review=review, tags="t" * 100)
    for path in ("/you/year/", "/you/diary/"):
        page.goto(path)
        violations += find_violations(page)
    page.goto(page.get_by_role("link", name="Edit").first.get_attribute("href"))
    violations += find_violations(page)
    page.goto("/films/1/")
    violations += find_violations(page)
    open_log_form(page).wait_for()
    assert violations + find_violations(page) == []
