import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.actions import LETTERBOXD_UPLOAD, sign_up
from tests.browser.paths import MEMBER_PATHS, VISITOR_PATHS


def find_violations(page):
    """Return axe's serious and critical violations, and any horizontal overflow."""
    axe_results = Axe().run(page).response["violations"]
    serious = [violation for violation in axe_results if violation["impact"] in ("serious", "critical")]
    violations = [f"{page.url}: {violation['id']} at {violation['nodes'][0]['target']}" for violation in serious]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        violations.append(f"{page.url} overflows horizontally")
    return violations


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_no_page_has_a_serious_violation(open_page, theme, width):
    page, violations = open_page(color_scheme=theme, viewport={"width": width, "height": 900}), []
    for path in VISITOR_PATHS:
        page.goto(path)
        violations += find_violations(page)
    sign_up(page, f"reader-{theme}")
    page.goto("/films/")
    for index, card in enumerate(page.locator("[data-film]").all()[4:12]):
        card.get_by_role("button", name=f"{index % 4 + 2} stars", exact=True).click()
        card.locator(".filled").first.wait_for()
    card.get_by_role("button", name="Watchlist").click()
    for path in MEMBER_PATHS:
        assert page.goto(path).ok, path
        violations += find_violations(page)
    page.goto("/import/")
    page.locator("[type=file]").set_input_files(LETTERBOXD_UPLOAD)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("heading", name="Ready to import").wait_for()
    violations += find_violations(page)
    page.goto("/import/")
    page.locator("[type=file]").set_input_files(LETTERBOXD_UPLOAD | {"buffer": b"Alien,1979,5\nFargo,1996,4\n"})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("heading", name="How should this sheet be read?").wait_for()
    violations += find_violations(page)
    page.goto("/classify/")
    page.locator("[name=example]").first.click()
    page.locator("#answer h2").wait_for()
    assert violations + find_violations(page) == []
