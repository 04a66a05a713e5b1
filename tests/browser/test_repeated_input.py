"""A double click, a held key or a repeated submit acts once."""

import re
import time
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.actions import get_card, get_film_ids, get_star_button, post_form, sign_up

CLICK_INTERVAL_SECONDS = 0.3
with_and_without_javascript = pytest.mark.parametrize("member_page", [True, False], ids=["js", "no-js"], indirect=True)


@pytest.fixture
def member_page(open_page, request):
    """A new member's page, at /welcome/."""
    page = open_page(java_script_enabled=getattr(request, "param", True))
    sign_up(page, f"member-{uuid4().hex[:8]}")
    return page


def double_click(button):
    """Click twice at the coordinates of `button`, whatever is there by then. Return the set of POST URLs."""
    page, posted_urls = button.page, set()
    button.click(trial=True)
    box = button.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.on("request", lambda request: request.method == "POST" and posted_urls.add(request.url))
    # On a loaded machine the second click can be seconds late, so the click guard's animation is slowed meanwhile.
    devtools = page.context.new_cdp_session(page)
    devtools.send("Animation.enable")
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0.1})
    for _ in range(2):
        page.mouse.click(x, y)
        time.sleep(CLICK_INTERVAL_SECONDS)
    page.wait_for_load_state()
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
    return posted_urls


def hold_key(page, key):
    """Every `keydown` after the first has `repeat` set."""
    for _ in range(6):
        page.keyboard.down(key)
        time.sleep(0.2)
    page.keyboard.up(key)


def get_listed_film_ids(page, list_name):
    return re.findall(r'data-film="(\d+)"', page.request.get(f"/you/{list_name}/").text())


def open_rated_card(page, stars):
    """Open /films/, and return its second card, rated `stars`."""
    page.goto("/films/")
    film_id = get_film_ids(page)[1]
    post_form(page, f"/films/{film_id}/rate/", stars=stars)
    page.reload()
    return get_card(page, film_id)


@with_and_without_javascript
def test_a_double_click_in_onboarding_rates_one_film_and_undo_restores_its_slot(member_page):
    film_ids = get_film_ids(member_page)
    card = get_card(member_page, film_ids[2])
    assert len(double_click(get_star_button(card, 4))) == 1
    expect(card).to_have_count(0)
    assert get_listed_film_ids(member_page, "ratings") == [film_ids[2]]
    member_page.get_by_role("button", name="Undo").click()
    expect(member_page.get_by_text("0 of 10")).to_be_visible()
    assert get_film_ids(member_page) == film_ids
    expect(card.locator(".filled")).to_have_count(0)


@with_and_without_javascript
@pytest.mark.parametrize(("label", "filled_count"), [("5 stars", 10), ("Remove your rating", 0)])
def test_undo_after_a_double_click_restores_the_rating_before_the_first_click(member_page, label, filled_count):
    card = open_rated_card(member_page, 2)
    assert len(double_click(card.get_by_role("button", name=label, exact=True))) == 1
    expect(card.locator(".filled")).to_have_count(filled_count)
    assert len(double_click(member_page.get_by_role("button", name="Undo"))) == 1
    expect(card.locator(".filled")).to_have_count(4)
    assert "/films/" in member_page.url
    assert len(get_listed_film_ids(member_page, "ratings")) == 1


@with_and_without_javascript
def test_a_double_click_toggles_a_list_once(member_page):
    card = open_rated_card(member_page, 2)
    for list_name in ("watchlist", "seen", "hidden"):
        button = card.locator(f"[value={list_name}]")
        assert len(double_click(button)) == 1
        expect(button).to_have_attribute("aria-pressed", "true")
        assert get_listed_film_ids(member_page, list_name) == [card.get_attribute("data-film")]


@with_and_without_javascript
@pytest.mark.parametrize(("label", "skipped_count"), [("Haven’t seen it", 1), ("I haven’t seen any of these", 12)])
def test_a_double_click_skips_once(member_page, label, skipped_count):
    film_ids = get_film_ids(member_page)
    assert len(double_click(member_page.get_by_role("button", name=label).first)) == 1
    expect(get_card(member_page, film_ids[0])).to_have_count(0)
    member_page.wait_for_load_state()
    assert len(set(film_ids) - set(get_film_ids(member_page))) == skipped_count


def test_the_click_guard_outlasts_a_double_click_and_leaves_other_cards_clickable(member_page):
    member_page.goto("/films/")
    duration_ms, is_neighbor_clickable = member_page.evaluate("""() => {
        const [star, neighbor] = document.querySelectorAll("[name=stars][value='4']");
        star.scrollIntoView({block: "center"});
        const [starBox, box] = [star, neighbor].map(button => button.getBoundingClientRect());
        star.dispatchEvent(new MouseEvent("click", {bubbles: true, detail: 1, clientX: starBox.x, clientY: starBox.y}));
        const [animation] = document.querySelector(".click-guard").getAnimations();
        return [animation.effect.getTiming().duration, document.elementFromPoint(box.x + 5, box.y + 5) === neighbor];
    }""")
    assert 500 <= duration_ms < 1000
    assert is_neighbor_clickable


@pytest.mark.smoke
def test_a_held_digit_rates_one_film(member_page):
    first_film_id = get_film_ids(member_page)[0]
    member_page.locator(".card h3 a").first.focus()
    hold_key(member_page, "4")
    expect(member_page.get_by_text("1 of 10")).to_be_visible()
    assert get_listed_film_ids(member_page, "ratings") == [first_film_id]


def test_a_held_enter_key_toggles_a_list_once(member_page):
    button = open_rated_card(member_page, 2).locator("[value=watchlist]")
    posted_urls = []
    member_page.on("request", lambda request: request.method == "POST" and posted_urls.append(request.url))
    button.focus()
    hold_key(member_page, "Enter")
    expect(button).to_have_attribute("aria-pressed", "true")
    assert len(posted_urls) == 1


def test_undo_survives_a_second_press_of_the_same_digit(member_page):
    card = open_rated_card(member_page, 2)
    card.locator("h3 a").focus()
    for _ in range(2):
        with member_page.expect_response("**/rate/"):
            member_page.keyboard.press("5")
        expect(card.locator(".htmx-request")).to_have_count(0)
    member_page.get_by_role("button", name="Undo").click()
    expect(card.locator(".filled")).to_have_count(4)


def test_a_pending_form_is_not_submitted_again_unless_it_is_edited(member_page):
    member_page.goto("/classify/")
    member_page.get_by_label("Synopsis").fill("A detective hunts a killer.")
    prevented = member_page.evaluate("""() => {
        const form = document.querySelector("main form"), prevented = [];
        addEventListener("submit", event => prevented.push(event.defaultPrevented));
        form.requestSubmit();
        form.requestSubmit();
        form.text.dispatchEvent(new Event("input", {bubbles: true}));
        form.requestSubmit();
        return prevented;
    }""")
    assert prevented == [False, True, False]
    expect(member_page.locator("#answer h2")).to_be_visible()
