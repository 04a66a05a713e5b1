"""Only signed-in members see a name, and only that of a named member."""

import pytest

from recsite.accounts.models import User
from recsite.ratings.queries import get_history
from recsite.ratings.services import set_privacy
from tests.support.factories import make_signed_in_client
from tests.support.responses import read_response
from tests.support.synthetic_site import WESTERNS, rate_films

NAME, FILM = "unmistakable", WESTERNS[0]
PAGE_SUFFIXES = ["", "favourites/", "diary/", "lists/"]
URLS = ["/", "/members/", "/people/", f"/films/{FILM}/", f"/films/{FILM}/ratings/", f"/recommendations/working/{FILM}/"]
URLS += [f"/members/@{NAME}/{suffix}" for suffix in PAGE_SUFFIXES]
API_PATHS = ["members", f"films/{FILM}/ratings", f"members/@{NAME}", f"members/@{NAME}/viewings"]


@pytest.fixture
def clubmate(site, horror_fan, club, make_member):
    user = make_member(NAME)
    club.memberships.create(member=user)
    rate_films(user, get_history(horror_fan).stars | {FILM: 5})
    user.viewings.create(film_id=FILM, review=f"By {NAME}.")
    return user


def test_a_member_sees_a_named_member_on_every_page(clubmate, member_client, get_api):
    assert [url for url in URLS if NAME not in member_client.get(url).text] == []
    assert [path for path in API_PATHS if NAME not in get_api(path).text] == []


def test_a_visitor_sees_no_name(clubmate, client):
    urls = [*URLS, *(f"/api/v1/{path}" for path in API_PATHS)]
    assert [url for url in urls if NAME in client.get(url).text] == []


@pytest.mark.parametrize("change", ["anonymous", "private", "deactivate"])
def test_lowering_the_level_removes_the_name_at_once(clubmate, member_client, get_api, settings, change):
    settings.RUN_JOBS_AFTER_REQUESTS = False
    for url in URLS:
        member_client.get(url)
    if change == "deactivate":
        User.objects.filter(pk=clubmate.pk).update(is_active=False)
    else:
        make_signed_in_client(clubmate).post("/accounts/", {"privacy": change})
    assert [url for url in URLS if NAME in member_client.get(url).text] == []
    assert [path for path in API_PATHS if NAME in get_api(path).text] == []


@pytest.mark.parametrize("suffix", PAGE_SUFFIXES)
def test_no_404_tells_whether_a_member_exists(client, member_client, other, staff, make_member, suffix):
    set_privacy(make_member("anon"), "anonymous")
    hidden_names = ["nobody", "anon", "staff", "member", "%00"]
    for viewer, names in [(member_client, hidden_names), (client, [*hidden_names, "other"])]:
        responses = {read_response(viewer, f"/members/@{name}/{suffix}") for name in names}
        assert [status for status, _ in responses] == [404]
