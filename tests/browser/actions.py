"""Actions and data that several browser tests share."""

from urllib.parse import urlencode

from tests.support.factories import PASSWORD

LETTERBOXD_UPLOAD = {
    "name": "ratings.csv",
    "mimeType": "text/csv",
    "buffer": b"Date,Name,Year,Letterboxd URI,Rating\n"
    b"2020-01-02,Alien,1979,,5\n2020-01-03,Fargo,1996,,4.5\n2020-01-04,A Film Nobody Has,2019,,3\n",
}


def sign_up(page, username, url="/accounts/signup/"):
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.locator("main button").click()
    page.get_by_text(username, exact=True).first.wait_for()


def post_form(page, path, **fields):
    """POST `fields` as the member of `page`, without navigation."""
    [token] = (cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken")
    headers = {"X-CSRFToken": token, "HX-Request": "true", "Content-Type": "application/x-www-form-urlencoded"}
    response = page.request.post(path, data=urlencode(fields), headers=headers)
    assert response.ok, f"POST {path} returned {response.status}"
    return response


def get_film_ids(page):
    return page.locator("[data-film]").evaluate_all("cards => cards.map(card => card.dataset.film)")


def get_card(page, film_id):
    return page.locator(f'[data-film="{film_id}"]')


def get_star_button(container, stars):
    return container.locator(f'[name=stars][value="{stars}"]')
