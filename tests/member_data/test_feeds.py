"""Following a Letterboxd feed, against a stand-in on loopback."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from recsite.core import http
from recsite.jobs.models import Heartbeat
from recsite.member_data import services
from recsite.member_data.models import FeedSubscription
from recsite.operations.worker import enqueue_due_jobs
from recsite.ratings.services import rate_film
from tests.member_data.test_entries import get_diary, import_diary
from tests.member_data.uploads import get_list_titles, get_stars_by_title
from tests.support.jobs import run_queued_jobs
from tests.support.loopback import FakeClock, Reply, serve_on_loopback

pytestmark = pytest.mark.usefixtures("heat", "jaws")
NAMESPACES = 'xmlns:letterboxd="https://letterboxd.com" xmlns:tmdb="https://themoviedb.org"'
REVIEW_HTML = (
    '<p><img src="https://example.org/poster.jpg"/></p> <p><em>This review may contain spoilers.</em></p> '
    '<p>Cops &amp; <i>robbers</i>.<br/>Both <a href="https://example.org">tired</a>.</p><p>Again &lt;3</p>'
)


def make_item(guid, title, year, extra="", description="<p>Watched on a Saturday.</p>", **fields):
    elements = "".join(
        f"<letterboxd:{name}>{value}</letterboxd:{name}>"
        for name, value in {"filmTitle": title, "filmYear": year, **fields}.items()
    )
    description_element = f"<description><![CDATA[{description}]]></description>"
    return f"<item><guid>letterboxd-{guid}</guid>{elements}{extra}{description_element}</item>"


def make_feed(*items):
    return Reply(
        f'<?xml version="1.0" encoding="utf-8"?><rss {NAMESPACES}><channel>{"".join(items)}</channel></rss>'.encode()
    )


HEAT_ITEM = make_item(
    "watch-1", "Heat", 1995, watchedDate="2021-03-04", memberRating="4.0", rewatch="No", memberLike="No"
)


@pytest.fixture
def letterboxd(settings, monkeypatch):
    service = SimpleNamespace(reply=make_feed(HEAT_ITEM), paths=[])

    def respond(request):
        service.paths.append(request.path)
        return service.reply

    monkeypatch.setattr(http, "time", FakeClock())
    with serve_on_loopback(respond) as settings.LETTERBOXD_URL:
        settings.LETTERBOXD_FEEDS = True
        yield service


def follow_account(client, account="night_owl"):
    client.post("/import/feed/", {"account": account})
    return client.get("/import/").text


def run_daily_jobs(settings):
    settings.SCHEDULE = settings.BACKUP_SCHEDULE = "off"
    yesterday = timezone.now() - timedelta(days=1)
    FeedSubscription.objects.update(checked_at=yesterday)
    Heartbeat.objects.all().delete()
    Heartbeat.objects.create(recorded_at=yesterday)
    enqueue_due_jobs(timezone.now())
    run_queued_jobs()


def test_a_feed_brings_viewings_ratings_reviews_and_likes_of_films_alone(letterboxd, member, member_client):
    letterboxd.reply = make_feed(
        make_item(
            "review-4",
            "Les Dents de la mer",
            1975,
            "<tmdb:movieId>578</tmdb:movieId>",
            REVIEW_HTML,
            watchedDate="2022-01-02",
            rewatch="Yes",
            memberLike="Yes",
        ),
        make_item("watch-3", "Heat", 1995, "<tmdb:tvId>949</tmdb:tvId>", watchedDate="2022-01-01", memberRating="1.0"),
        "<item><guid>letterboxd-list-2</guid></item>",
        HEAT_ITEM,
    )
    page = follow_account(member_client, " https://letterboxd.com/Night_Owl/films/ ")
    assert (letterboxd.paths, "Last checked" in page) == (["/night_owl/rss/"], True)
    assert get_diary(member) == [
        ("Heat", "2021-03-04", 4, "", [], False),
        ("Jaws", "2022-01-02", None, "Cops & <i>robbers</i>.\nBoth tired.\n\nAgain <3", [], True),
    ]
    assert member.viewings.last().is_spoiler
    assert (get_stars_by_title(member), get_list_titles(member, "liked")) == ({"Heat": 4}, {"Jaws"})


def test_the_daily_job_adds_only_new_entries_and_restores_nothing_undone(letterboxd, member, member_client, settings):
    follow_account(member_client)
    services.undo_import(member.history_imports.get())
    run_daily_jobs(settings)
    assert (get_diary(member), member.history_imports.count()) == ([], 1)
    letterboxd.reply = make_feed(make_item("watch-5", "Lost Reel", 1931, watchedDate="2024-05-06"), HEAT_ITEM)
    run_daily_jobs(settings)
    assert [entry[0] for entry in get_diary(member)] == ["?Lost Reel"]


def test_a_feed_repeats_no_entry_of_an_export_and_keeps_a_newer_rating(letterboxd, member, member_client, heat):
    import_diary(member, "2021-03-05,Heat,1995,a,4,,,2021-03-04")
    rate_film(member, heat.pk, 2)
    follow_account(member_client)
    assert (member.viewings.count(), get_stars_by_title(member)) == (1, {"Heat": 2})


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=404), "no public feed of that name"),
        (Reply(status=503), "HTTP 503"),
        (Reply(b"<html><body>Just a moment</body></html>"), "something other than a feed"),
        (Reply(make_feed(HEAT_ITEM).body[:-30]), "something other than a feed"),
    ],
)
def test_a_failure_is_shown_and_the_next_day_recovers(letterboxd, member, member_client, settings, reply, message):
    letterboxd.reply = reply
    assert message in follow_account(member_client)
    letterboxd.reply = make_feed(HEAT_ITEM)
    run_daily_jobs(settings)
    assert (member.viewings.count(), FeedSubscription.objects.get().error) == (1, "")


@pytest.mark.parametrize("account", ["", "two words", "../admin", "https://example.org/night_owl"])
def test_an_invalid_name_is_never_requested(letterboxd, member_client, account):
    assert "A Letterboxd username has" in follow_account(member_client, account)
    assert letterboxd.paths == []


@pytest.mark.parametrize("stopped_by", ["member", "operator"])
def test_a_stopped_feed_is_not_requested(letterboxd, member_client, settings, stopped_by):
    follow_account(member_client)
    if stopped_by == "member":
        member_client.post("/import/feed/", {"stop": ""})
    else:
        settings.LETTERBOXD_FEEDS = False
    run_daily_jobs(settings)
    assert len(letterboxd.paths) == 1
