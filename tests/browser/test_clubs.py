"""The pages of clubs and pairs, with the longest names: accessibility, layout and the invitation link."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.actions import post_form, sign_up
from tests.browser.test_accessibility import find_violations
from tests.browser.test_layout import find_layout_defects


def click_and_wait(page, role, name):
    with page.expect_navigation():
        page.locator("main").get_by_role(role, name=name).last.click()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_pages_of_a_club_and_a_pair_are_accessible_and_fit_every_width(open_page, theme):
    organizer, guest, defects = open_page(color_scheme=theme), open_page(color_scheme=theme), []

    def check_page(page, url=None):
        assert url is None or page.goto(url).ok
        defects.extend(find_violations(page) + (find_layout_defects(page) if theme == "light" else []))

    sign_up(organizer, "W" * 40 + uuid4().hex[:8])
    club_url = post_form(organizer, "/clubs/new/", name="W" * 80).url
    check_page(organizer, club_url)
    check_page(guest, invitation_url := organizer.get_by_label("Invitation link").input_value())
    sign_up(guest, "M" * 40 + uuid4().hex[:8])
    check_page(guest, invitation_url)
    click_and_wait(guest, "button", "Join the club")

    list_url = post_form(guest, f"{club_url}lists/new/", name="W" * 80).url
    post_form(guest, f"{list_url}add/1/")
    guest.goto(list_url)
    click_and_wait(guest, "link", "Edit")
    post_form(guest, guest.url, note="W" * 80)
    for url in (list_url, "/films/1/lists/", *(f"{club_url}{path}" for path in ("edit/", "delete/", "leave/", ""))):
        check_page(organizer, url)
    click_and_wait(organizer, "link", "Manage")
    check_page(organizer)

    organizer.goto("/clubs/")
    click_and_wait(organizer, "button", "Make a link for two")
    check_page(guest, organizer.get_by_label("Send this link").input_value())
    click_and_wait(guest, "button", "Accept")
    for url in (f"{guest.url}leave/", guest.url, "/clubs/"):
        check_page(guest, url)
    assert defects == []


def test_the_copy_button_copies_the_link(open_page):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    sign_up(page, f"copier-{uuid4().hex[:8]}")
    page.goto(post_form(page, "/clubs/new/", name="Noir").url)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("The link is copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.get_by_label("Invitation link").input_value()


def test_the_narrowest_header_shows_the_whole_site_name(open_page):
    page = open_page(viewport={"width": 320, "height": 600})
    sign_up(page, "W" * 22 + uuid4().hex[:8])
    assert page.locator(".brand").evaluate("brand => brand.scrollWidth <= brand.clientWidth")
