"""No page overflows, and no control overlaps another, from 320 px up."""

from pathlib import Path
from uuid import uuid4

import pytest

from tests.browser.actions import LETTERBOXD_UPLOAD, get_film_ids, post_form, sign_up
from tests.browser.paths import MEMBER_PATHS, VISITOR_PATHS

# The narrowest width of each layout is one pixel above a breakpoint.
VIEWPORT_WIDTHS = (320, 360, 577, 769, 897, 1153)
FIND_LAYOUT_DEFECTS = (Path(__file__).parent / "find_layout_defects.js").read_text()
LONG_TITLE = "Donaudampfschifffahrtselektrizitätenhauptbetriebswerkbauunterbeamtengesellschaft and Its Very Long Sequel"


def find_layout_defects(page):
    defects = []
    for width in VIEWPORT_WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        defects += [f"{page.url} at {width} px: {fault}" for fault in page.evaluate(FIND_LAYOUT_DEFECTS)[:3]]
    return defects


def rate_and_flag_film(page, film_id, stars):
    """A rated card that is on all three lists has the widest controls."""
    post_form(page, f"/films/{film_id}/rate/", stars=stars)
    for list_name in ("watchlist", "seen", "hidden"):
        post_form(page, f"/films/{film_id}/mark/", add=list_name)


@pytest.mark.smoke
def test_visitor_pages_fit_every_width(page):
    defects = []
    for path in VISITOR_PATHS:
        page.goto(path)
        defects += find_layout_defects(page)
    assert defects == []


def test_member_pages_fit_every_width(page):
    sign_up(page, "W" * 22 + uuid4().hex[:8])
    page.goto("/films/add/")
    page.get_by_label("Title").fill(LONG_TITLE)
    page.get_by_label("Year").fill("2001")
    with page.expect_navigation():
        page.locator("main form button").first.click()
    long_title_path = page.url
    rate_and_flag_film(page, long_title_path.split("/")[-2], 5)
    for path in ("/films/?director=Steven+Spielberg", "/films/1/", "/search/?q=shark"):
        page.goto(path)
        for index, film_id in enumerate(get_film_ids(page)[:3]):
            rate_and_flag_film(page, film_id, index + 2)

    defects = []
    for path in (*MEMBER_PATHS, long_title_path, f"/search/?q={LONG_TITLE}"):
        page.goto(path)
        defects += find_layout_defects(page)

    page.goto(long_title_path)
    page.locator("aside [name=stars]").first.click()
    page.get_by_role("button", name="Undo").wait_for()
    defects += find_layout_defects(page)

    page.goto("/import/")
    page.locator("[type=file]").set_input_files(LETTERBOXD_UPLOAD)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("heading", name="Ready to import").wait_for()
    defects += find_layout_defects(page)

    page.goto("/classify/")
    with page.expect_navigation():
        page.locator("[name=example]").first.click()
    assert defects + find_layout_defects(page) == []
