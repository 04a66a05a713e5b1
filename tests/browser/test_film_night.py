"""A film night on a phone, from the invitation to the recorded screening."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.actions import get_film_ids, post_form, sign_up
from tests.browser.test_accessibility import find_violations
from tests.browser.test_layout import find_layout_defects

PHONE = {"width": 390, "height": 844}


def click_and_wait(page, name, role="button"):
    with page.expect_navigation():
        page.locator("main").get_by_role(role, name=name, exact=True).last.press("Enter")


def found_club(organizer, guest, name_prefix="", club_name="Friday Films"):
    """Return the club's URL, after `guest` has joined by its invitation link."""
    for page in (organizer, guest):
        sign_up(page, f"{name_prefix}{uuid4().hex[:8]}")
    organizer.goto("/clubs/new/")
    organizer.get_by_label("Name").fill(club_name)
    with organizer.expect_navigation():
        organizer.keyboard.press("Enter")
    guest.goto(organizer.get_by_label("Invitation link").input_value())
    click_and_wait(guest, "Join the club")
    return organizer.url


@pytest.mark.parametrize("has_javascript", [True, False])
def test_a_club_goes_from_an_invitation_to_a_recorded_screening(open_page, has_javascript):
    options = {"java_script_enabled": has_javascript, "viewport": PHONE, "timezone_id": "Asia/Tokyo"}
    organizer, guest = open_page(**options), open_page(**options)
    club_url = found_club(organizer, guest)
    post_form(organizer, "/films/1/rate/", stars=5)

    click_and_wait(organizer, "What shall we watch?", "link")
    proposals, film_ids = organizer.get_by_label("Propose"), get_film_ids(organizer)
    expect(proposals.first).to_be_in_viewport()
    winner_title = organizer.locator("[data-film] h3").nth(1).inner_text()
    for index in range(2):
        proposals.nth(index).check()
    click_and_wait(organizer, "Plan the night")
    organizer.go_back()
    expect(organizer.locator("[name=films]:checked")).to_have_count(2)
    click_and_wait(organizer, "Plan the night")
    organizer.get_by_label("Starts").fill("2040-07-06T20:00")
    organizer.get_by_label("Find a film").fill("Jaws")
    click_and_wait(organizer, "Find")
    organizer.get_by_label("Jaws (1975)").check()
    click_and_wait(organizer, "Create the night")
    expect(organizer.locator(".lead")).to_contain_text("20:00 JST" if has_javascript else "20:00 UTC")

    for index in range(2):
        organizer.get_by_label("Approve").nth(index).check()
    click_and_wait(organizer, "Vote")
    guest.goto("/")
    click_and_wait(guest, "Vote", "link")
    guest.get_by_label("Veto", exact=True).first.check()
    click_and_wait(guest, "Vote")
    click_and_wait(organizer, "Close the vote now")
    expect(organizer.get_by_role("region", name="The film")).to_contain_text(winner_title)
    with organizer.expect_download() as download:
        organizer.get_by_role("link", name="Add to your calendar").press("Enter")
    assert "DTSTART:20400706T" in download.value.path().read_text()

    click_and_wait(organizer, "Record the screening", "link")
    click_and_wait(organizer, "Record it")
    guest.goto("/")
    guest.get_by_role("radio", name="4.5 stars").check()
    click_and_wait(guest, "Confirm")
    guest.goto("/you/diary/")
    expect(guest.locator(".viewings")).to_contain_text(winner_title)
    organizer.goto(club_url)
    expect(organizer.locator(".film-rows")).to_contain_text(winner_title)
    expect(organizer.locator(".given-stars")).to_have_count(0)
    click_and_wait(organizer, "What shall we watch?", "link")
    assert film_ids[1] not in get_film_ids(organizer)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_pages_of_a_night_are_accessible_and_fit_every_width(open_page, theme):
    page, guest, defects = open_page(color_scheme=theme), open_page(), []
    club_url = found_club(page, guest, "W" * 40, "W" * 80)
    post_form(page, "/films/1/rate/", stars=5)

    def check_page(url=None):
        assert url is None or page.goto(url).ok
        defects.extend(find_violations(page) + (find_layout_defects(page) if theme == "light" else []))

    check_page(f"{club_url}shortlist/?director=Sidney+Lumet&rewatches=on")
    check_page(f"{club_url}shortlist/?attendees=")
    page.goto(f"{club_url}nights/new/?films=1&films=2")
    for label, value in {"Starts": "2040-07-06T20:00", "Name": "W" * 80, "Where": "W" * 200}.items():
        page.get_by_label(label).fill(value)
    check_page()
    click_and_wait(page, "Create the night")
    night_url = page.url
    page.get_by_label("Veto", exact=True).first.check()
    check_page()
    page.goto(f"{club_url}screenings/new/")
    page.get_by_label("Find a film").fill("Jaws")
    click_and_wait(page, "Find")
    page.get_by_label("Jaws (1975)").check()
    click_and_wait(page, "Record it")
    post_form(page, f"{night_url}ballot/", approved=1)
    check_page(club_url)
    post_form(page, f"{night_url}close/")
    check_page(night_url)
    check_page(f"{night_url}screening/")
    click_and_wait(page, "Record it")
    check_page()
    page.get_by_role("radio", name="4 stars").check()
    click_and_wait(page, "Confirm")
    for url in (f"{club_url}screenings/", "/"):
        check_page(url)
    assert defects == []
