"""Requests every URL as a visitor, staff, a member of another club, a removed member and a clubmate."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from recsite.accounts.auth import issue_token
from recsite.accounts.models import User
from recsite.clubs.models import Club
from recsite.clubs.services import join_club, remove_member, set_organizer
from recsite.nights.models import Ballot
from recsite.ratings.queries import get_history
from recsite.ratings.services import TimestampedRating, add_flag, rate_film, save_rating
from tests.support.club_factories import add_club_activity, make_club
from tests.support.factories import make_film, make_signed_in_client
from tests.support.responses import read_response
from tests.support.synthetic_site import HORROR
from tests.support.urls import list_site_urls

SECRET, CLUB_SECRET = "Confidential", "Clubhouse"
FILM = HORROR[0]
OUTSIDERS = ["visitor", pytest.param("staff", marks=pytest.mark.slow), "member of another club", "removed member"]
# The fields of every action, in one form.
FORM = {"stars": 1, "previous": "1@1", "add": "hidden", "film": FILM, "all": "1", "name": "x", "post": "yes"}
FORM |= {"role": "member", "remove": "", "note": "x", "approved": [FILM], "reply": "declined"}
JSON_FIELDS = FORM | {
    "is_organizer": False,
    "films": [FILM],
    "starts_at": "2099-02-01T20:00Z",
    "screened_on": "2024-01-01",
}
CLUB_ENDPOINT = re.compile(r"/api/v1/me/(clubs|nights|memberships|lists)/\d")
LEAVING_URL = re.compile(r"/leave/|/me/memberships/")


@pytest.fixture
def club(member):
    return make_club(member, User.objects.create_user("founding-member"), name=CLUB_SECRET)


@pytest.fixture
def make_client(request, site, role, club):
    """Returns a factory, because requesting every URL signs a client out."""
    if role == "visitor":
        return Client
    user = request.getfixturevalue("staff" if role == "staff" else "other")
    if role in ("clubmate", "removed member"):
        join_club(user, club.invitation_code)
    if role == "member of another club":
        make_club(user, User.objects.get(username="founding-member"))
    rate_film(user, make_film("Their own").pk, 3)
    bearer = {"Authorization": f"Bearer {issue_token(user, 'phone')}"}
    return lambda: make_signed_in_client(user, headers=bearer)


@pytest.fixture
def club_urls(site, member, club, role, make_client):
    """Every URL, with the ids of the club's objects. A removed member was an organizer, and made those objects."""
    membership = club.memberships.get(member__username="other" if role == "removed member" else "member")
    set_organizer(membership, is_organizer=True)
    parameter_sets = add_club_activity(club, membership.member, HORROR[:2], CLUB_SECRET)
    urls = [club.get_invitation_url()] if role == "removed member" else []
    if role == "removed member":
        remove_member(membership)
    for parameters in parameter_sets:
        urls += list_site_urls(FILM, membership_id=member.memberships.get().pk, **parameters)
    return urls


@pytest.fixture
def urls(site, horror_fan, member_client, club_urls):
    """Every URL, with the ids of the member's own objects, and with those of their club's."""
    add_flag(horror_fan, "watchlist", HORROR[20])
    issue_token(horror_fan, SECRET)
    csv_content = f"Title,Year,Rating\n{SECRET},1999,4.5\nFilm25,1975,3.5\n".encode()
    preview_url = member_client.post("/import/", {"file": SimpleUploadedFile(f"{SECRET}.csv", csv_content)}).url
    member_client.post(f"{preview_url}confirm/")
    viewing = horror_fan.viewings.create(film_id=FILM, watched_on="2024-03-09", review=SECRET, tags=[SECRET])
    # Sharing has no effect while the member is private.
    item = horror_fan.film_lists.create(name=SECRET, description=SECRET, is_shared=True).items.create(
        film_id=FILM, position=1, note=SECRET
    )
    rater = horror_fan.rater
    own_urls = list_site_urls(
        film_id=FILM,
        rater_id=rater.pk,
        viewing_id=viewing.pk,
        list_id=item.film_list_id,
        item_id=item.pk,
        token_id=horror_fan.tokens.get().pk,
        import_id=horror_fan.history_imports.get().pk,
        admin_ids={"rating": rater.ratings.get(film=FILM).pk, "rater": rater.pk, "film": FILM},
    )
    return list(dict.fromkeys([*own_urls, *club_urls]))


def read_responses(client, urls):
    return {url: read_response(client, url) for url in urls}


def find_urls_with(text, responses):
    return {url for url, (_, page) in responses.items() if text in page}


def find_changed_urls(client, responses):
    return {url for url, expected in responses.items() if read_response(client, url) != expected}


def invert_ratings(member):
    for film_id, stars in get_history(member).stars.items():
        save_rating(member, film_id, TimestampedRating(5.5 - stars, 1))


def build_json_body(document, url, method):
    """Return the `JSON_FIELDS` that the endpoint takes. Some endpoints reject any other field."""
    for path, operations in document["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), url) and "requestBody" in operations.get(method, {}):
            reference = operations[method]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            names = document["components"]["schemas"][reference.rpartition("/")[2]]["properties"]
            return {name: value for name, value in JSON_FIELDS.items() if name in names}
    return JSON_FIELDS


def send_every_write(make_client, urls):
    """Return the status codes of a POST, a PUT and a DELETE, by URL."""
    document, status_codes = Client().get("/api/v1/openapi.json").json(), {}
    for url in urls:
        client = make_client()
        if url.startswith("/api/"):
            responses = [client.post(url, build_json_body(document, url, "post"), "application/json")]
        else:
            responses = [client.post(url, FORM)]
        responses += client.put(url, build_json_body(document, url, "put"), "application/json"), client.delete(url)
        status_codes[url] = {response.status_code for response in responses}
        assert max(status_codes[url]) < 500, url
    return status_codes


def get_member_data(member):
    entries = [list(upload.rows.values()) for upload in member.history_imports.all()]
    entries.append(list(member.viewings.values()))
    entries.append(list(member.film_lists.values("name", "items__film", "items__position", "items__note")))
    # A set, because a clubmate may list the member at a new night.
    entries.append(set(member.memberships.values_list("is_organizer", "attendances__reply")))
    entries.append(list(Ballot.objects.filter(attendance__membership__member=member).values("approvals", "veto")))
    return get_history(member), list(member.tokens.values()), list(member.history_imports.values()), entries


def get_managed_club_data(club):
    """Return what only an organizer, or whoever made it, may change."""
    planned_nights = club.nights.filter(name=CLUB_SECRET)
    return [
        list(Club.objects.filter(pk=club.pk).values()),
        list(planned_nights.order_by("candidates").values("starts_at", "closes_at", "is_canceled", "candidates")),
        club.memberships.filter(member__username="founding-member", is_organizer=False).exists(),
    ]


def get_club_data(club):
    return [
        get_managed_club_data(club),
        list(club.memberships.order_by("id").values()),
        list(club.nights.order_by("id", "attendances").values("film", "attendances__reply", "attendances__ballot")),
        list(club.film_lists.values("name", "items__film", "items__position", "items__club_notes__text")),
    ]


@pytest.mark.parametrize("role", ["visitor"])
def test_the_member_sees_their_own_data_and_their_clubs(urls, club, member_client):
    responses = read_responses(member_client, urls)
    own_urls = {"/accounts/tokens/", "/import/", "/export/recsite.zip", "/you/diary/", "/you/lists/"}
    assert own_urls < find_urls_with(SECRET, responses)
    assert find_urls_with(club.invitation_code, responses) >= {club.get_absolute_url()}


@pytest.mark.parametrize("role", OUTSIDERS)
def test_an_outsider_can_read_nothing_of_a_member_or_their_club(urls, member, club, make_client):
    client = make_client()
    responses = read_responses(client, urls)
    for text in (SECRET, CLUB_SECRET, Club.objects.get(pk=club.pk).invitation_code):
        assert find_urls_with(text, responses) == set()
    # A page that told anything of the member's ratings, or that the club exists, would now differ.
    invert_ratings(member)
    club.delete()
    assert find_changed_urls(client, responses) == set()


@pytest.mark.parametrize("role", ["clubmate"])
def test_a_clubmate_reads_the_club_and_only_its_shortlist_depends_on_a_private_member(urls, member, club, make_client):
    client = make_client()
    responses = read_responses(client, urls)
    assert find_urls_with(SECRET, responses) == find_urls_with(club.invitation_code, responses) == set()
    shared_objects = club, club.film_lists.get(), *club.nights.all()
    assert {row.get_absolute_url() for row in shared_objects} < find_urls_with(CLUB_SECRET, responses)
    invert_ratings(member)
    shortlist_urls = {f"/clubs/{club.pk}/shortlist/", f"/api/v1/me/clubs/{club.pk}/shortlist"}
    assert find_changed_urls(client, responses) == shortlist_urls


@pytest.mark.parametrize("role", OUTSIDERS)
def test_an_outsider_can_change_nothing_of_a_member_or_their_club(urls, member, club, make_client):
    expected = get_member_data(member), get_club_data(club)
    status_codes = send_every_write(make_client, urls)
    # A 422 would mean that the body was rejected before the access check.
    assert [url for url in filter(CLUB_ENDPOINT.match, urls) if status_codes[url] - {401, 404, 405}] == []
    assert (get_member_data(member), get_club_data(club)) == expected


@pytest.mark.parametrize("role", ["clubmate"])
def test_a_clubmate_can_change_nothing_of_a_member_or_of_what_an_organizer_manages(urls, member, club, make_client):
    expected = get_member_data(member), get_managed_club_data(club)
    send_every_write(make_client, sorted(urls, key=lambda url: bool(LEAVING_URL.search(url))))
    assert (get_member_data(member), get_managed_club_data(club)) == expected


@pytest.mark.parametrize("with_data", [False, True])
def test_every_page_works_before_there_is_a_model(request, client, staff_client, staff, with_data):
    if with_data:
        request.getfixturevalue("community")
        rate_film(staff, FILM, 5)
    for url in [*list_site_urls(film_id=FILM), "/search/?q=film1"]:
        read_response(client, url)
        read_response(staff_client, url)
    assert "recsite recompute" in staff_client.get("/recommendations/").text
