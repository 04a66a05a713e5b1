"""No page, list or endpoint runs more queries when it has more rows to show."""

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from classifier.models import Suggestion
from recsite.accounts.auth import issue_token
from recsite.accounts.models import Invitation, User
from recsite.catalog.models import Credit, DuplicateCandidate
from recsite.imports.models import DataImport
from recsite.jobs.models import Run
from recsite.lists.services import create_list
from recsite.ratings.services import add_flag, rate_film
from tests.support.club_factories import add_club_activity, make_club, make_pair
from tests.support.factories import make_dataset, make_film, make_signed_in_client
from tests.support.synthetic_site import FIRST_RATER, HORROR, MUSICALS, WESTERNS, rate_films
from tests.support.urls import list_site_urls

FILM = HORROR[-1]
FIXED_LISTS = {"/admin/catalog/genre/"}


def add_a_row_to_every_list(user, client, number):
    name = f"Extra{number}"
    film, duplicate = (make_film(name, added_by=user, description="A plot.", director=name) for _ in range(2))
    Credit.objects.create(film_id=FILM, role="actor", name=name)
    make_dataset([{film: 4}], name)
    DuplicateCandidate.objects.create(film=duplicate, other=film)
    Suggestion.objects.create(film=film, description=film.description, genres=[["War", 0.9]], confidence=0.9)
    rate_film(user, HORROR[number], 5 - number / 2)
    rate_film(user, MUSICALS[number], 1)
    for index, kind in enumerate(("watchlist", "seen", "hidden")):
        add_flag(user, kind, HORROR[10 + 6 * index + number])
    add_flag(user, "liked", HORROR[number])
    for film_id in (FILM, film.pk, None):
        user.viewings.create(film_id=film_id, watched_on="2024-03-09", half_stars=8, review=name, tags=[name])
    user.film_lists.create(name=name)
    for film_id in (film.pk, None):
        user.film_lists.first().items.create(film_id=film_id, position=number, title=name, note=name)
    issue_token(user, name)
    upload = SimpleUploadedFile("ratings.csv", f"Title,Year,Rating\nUnknown{number},1999,4\n".encode())
    client.post(client.post("/import/", {"file": upload}).url + "confirm/")
    clubmate = User.objects.create_user(name, privacy=User.Privacy.NAMED)
    rate_film(clubmate, FILM, 4)
    create_list(clubmate, name, is_shared=True)
    make_pair(user, clubmate)
    add_club_activity(make_club(user, clubmate), clubmate, WESTERNS[number : number + 2], name)
    clubmate.groups.add(Group.objects.create(name=name))
    Invitation.objects.create(note=name)
    AccessAttempt.objects.create(username=name, failures_since_start=1)
    DataImport.objects.create(name=name, state="done")
    Run.objects.create(task=name, outcome="failed")


def count_queries_and_rows(client, url):
    """The number of queries, and of rows if it is one of the admin's lists."""
    client.get(url)  # a first visit may write to the session
    with CaptureQueriesContext(connection) as queries:
        context = client.get(url).context
    return len(queries), context["cl"].result_count if context and "cl" in context else None


@pytest.mark.usefixtures("site")
def test_twice_the_rows_add_no_queries(staff):
    client = make_signed_in_client(staff, headers={"Authorization": f"Bearer {issue_token(staff, 'phone')}"})
    rate_films(staff, dict.fromkeys(HORROR[6:10], 5) | dict.fromkeys(MUSICALS[6:10], 1))  # enough to have neighbours
    club, rounds = make_club(staff), []
    for numbers in (range(3), range(3, 6)):
        for number in numbers:
            add_a_row_to_every_list(staff, client, number)
        urls = list_site_urls(
            FILM,
            FIRST_RATER,
            import_id=staff.history_imports.first().pk,
            list_id=staff.film_lists.first().pk,
            club_id=club.pk,
            night_id=club.nights.first().pk,
            username="Extra0",
        )
        rounds.append({url: count_queries_and_rows(client, url) for url in [*urls, "/search/?q=extra"]})
    before, after = rounds
    # A shortlist reads the history and the cited films of each attendee, and the second round has three more.
    extra_queries = {url: after[url][0] - before[url][0] for url in before}
    assert {url: count for url, count in extra_queries.items() if count > (6 if "/shortlist" in url else 0)} == {}
    # A new list in the admin fails here until it is given rows above.
    unchanged = {url for url, (_, rows) in before.items() if rows is not None and rows == after[url][1]}
    assert unchanged == FIXED_LISTS
