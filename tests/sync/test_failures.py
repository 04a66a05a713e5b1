"""Wikimedia's rules for clients, and each documented way in which its services fail."""

import re
from itertools import pairwise, repeat

import pytest
from django.core.management.base import CommandError

from recsite.catalog.models import Film
from recsite.sync import listing
from tests.support.loopback import Reply
from tests.sync.stand_in import get_request_kind, make_error_reply
from tests.sync.support import get_film, get_start_times, get_titles, run_command, script_replies

TIMEOUT_REPLIES = [
    Reply(b'{"head":{"vars":[]},"results":{"bindings":[{"film":\njava.util.concurrent.TimeoutException'),
    Reply(b'{"results":{"bindings":[]}}', is_cut_off=True),
    Reply(b"java.util.concurrent.TimeoutException", 500),
    Reply(b"upstream request timeout", 504),
    Reply(b'{"exception":"Operation timed out."}', 429),
]


@pytest.fixture
def salt(wiki, few_partitions):
    return wiki.add_film("Salt", directors=["Ines Varga"], plot="A plot.")


def get_years(request):
    """The range of years that a query selects, or None."""
    match = re.search(r"\n  \?film wdt:P577 .*?>= (\d+) .*?<= (\d+)", request.parameters.get("query", ""))
    return match and (int(match[1]), int(match[2]))


def test_every_request_obeys_the_robot_policy(wiki, salt):
    run_command()
    assert min(end - start for start, end in pairwise(wiki.start_times)) > 60 / 200
    for request in wiki.requests:
        assert "(operator@example.org)" in request.headers["User-Agent"]
        if request.path == "/sparql":
            assert request.headers["Accept"] == "application/sparql-results+json"
            assert not re.search("SERVICE|bd:|hint:", request.parameters["query"])
        else:
            assert request.parameters["maxlag"] == "5"


def test_a_slow_request_is_followed_by_a_pause_of_five_seconds(wiki, salt, clock):
    wiki.intercept = lambda request: clock.sleep(2)
    run_command()
    assert {end - start for start, end in pairwise(wiki.start_times)} == {7}


@pytest.mark.parametrize("kind", ["query", "entities", "labels", "article"])
def test_a_429_is_retried_after_retry_after(wiki, salt, kind):
    script_replies(wiki, kind, [Reply(status=429, headers={"Retry-After": 45})])
    run_command()
    first, second = get_start_times(wiki, kind)[:2]
    assert (second - first, get_film(salt).description) == (pytest.approx(45), "A plot.")


@pytest.mark.parametrize("kind", ["entities", "article"])
def test_minutes_of_maxlag_refusals_are_waited_out(wiki, salt, kind):
    script_replies(wiki, kind, [make_error_reply("maxlag", {"Retry-After": 6})] * 40)
    run_command()
    start_times = get_start_times(wiki, kind)
    assert (start_times[-1] - start_times[0], get_film(salt).description) == (pytest.approx(240), "A plot.")


def test_a_ban_stops_the_command_and_outlasts_it(wiki, salt):
    script_replies(wiki, "query", [Reply(status=429, headers={"Retry-After": 86400})])
    for _ in range(2):
        with pytest.raises(CommandError, match=r"86,400 seconds\. Run the command again"):
            run_command()
    assert len(wiki.requests) == 1


@pytest.mark.parametrize("reply", TIMEOUT_REPLIES)
def test_a_query_that_times_out_is_split_by_decade_and_then_by_year(wiki, reply):
    wiki.add_film("Dated", years=(1994,))
    wiki.add_film("Undated", years=())

    def time_out(request):
        is_first = request is wiki.requests[0]
        return reply if is_first or (get_years(request) == (1990, 1999)) else None

    wiki.intercept = time_out
    run_command()
    assert get_titles() == ["Dated", "Undated"]
    assert (1994, 1994) in map(get_years, wiki.requests)


def test_a_partition_with_too_many_rows_is_split(wiki, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ROWS", 1)
    for year in (1990, 1991, 2005):
        wiki.add_film(str(year), years=(year,))
    run_command()
    assert get_titles() == ["1990", "1991", "2005"]


def test_a_year_that_always_times_out_costs_only_itself_and_is_reported(wiki):
    wiki.add_film("Lost", years=(1994,), sitelinks=2)
    wiki.add_film("Found", years=(1995,), sitelinks=2)
    wiki.intercept = lambda request: TIMEOUT_REPLIES[0] if get_years(request) in ((1990, 1999), (1994, 1994)) else None
    assert "Years that Wikidata failed to list, left to the next sync: 1." in run_command()
    assert get_titles() == ["Found"]


def test_a_query_service_that_always_times_out_stops_the_sync_within_its_error_budget(wiki):
    script_replies(wiki, "query", repeat(TIMEOUT_REPLIES[0]))
    with pytest.raises(CommandError, match="times out on every query"):
        run_command()
    assert min(end - start for start, end in pairwise(wiki.start_times)) > 60 / 30
    assert len(wiki.requests) < 30


@pytest.mark.parametrize("kind", ["entities", "labels", "article"])
@pytest.mark.parametrize(
    "reply", [Reply(status=503), Reply(b"<html>Maintenance</html>"), Reply(b'{"query":{}}', is_cut_off=True)]
)
def test_a_passing_fault_is_retried(wiki, salt, kind, reply):
    script_replies(wiki, kind, [reply])
    run_command()
    assert (get_film(salt).description, get_film(salt).credits.count()) == ("A plot.", 1)


@pytest.mark.parametrize("status", [403, 503])
@pytest.mark.parametrize("path", ["/sparql", "/wikidata", "/wikipedia"])
def test_an_outage_stops_the_sync_and_loses_nothing(wiki, salt, path, status):
    wiki.intercept = lambda request: Reply(status=status) if request.path == path else None
    with pytest.raises(CommandError, match=f"HTTP {status}"):
        run_command()
    wiki.intercept = lambda request: None
    run_command()
    assert get_film(salt).description == "A plot."


@pytest.mark.parametrize("reply", [make_error_reply("no-such-entity"), Reply(status=500)])
def test_an_id_that_fails_its_batch_costs_only_itself_until_the_next_sync(wiki, reply):
    for title in "ABCDE":
        wiki.add_film(title)
    wiki.intercept = lambda request: reply if "Q3" in request.parameters.get("ids", "").split("|") else None
    assert "skipped as unreadable or not films: 1." in run_command()
    assert get_titles() == list("ABDE")
    wiki.intercept = lambda request: None
    run_command()
    assert get_titles() == list("ABDEC")


def test_an_article_that_fails_costs_only_itself_until_the_next_sync(wiki, salt):
    fog = wiki.add_film("Fog", plot="Fog falls.")
    wiki.intercept = lambda request: Reply(status=500) if request.parameters.get("titles") == "Salt" else None
    run_command()
    assert (get_film(salt).description, get_film(fog).description) == ("", "Fog falls.")
    wiki.intercept = lambda request: None
    run_command()
    assert get_film(salt).description == "A plot."


@pytest.mark.parametrize("overrides", [{"claims": "vandalized"}, {"claims": []}, {"sitelinks": None}])
def test_a_malformed_entity_costs_only_itself_and_is_not_read_again(wiki, salt, overrides):
    wiki.add_film("Malformed", sitelinks=99, entity_overrides=overrides)
    run_command()
    run_command()
    assert (get_titles(), wiki.request_counts["entities"]) == (["Salt"], 1)


def test_a_malformed_page_costs_only_its_plot(wiki, salt):
    wiki.add_film("Malformed", sitelinks=99, page_overrides={"extract": 7, "lastrevid": "x", "pageprops": []})
    run_command()
    assert dict(Film.objects.values_list("title", "description")) == {"Malformed": "", "Salt": "A plot."}


def test_an_item_that_was_deleted_after_the_listing_is_skipped(wiki, salt):
    deleted_film, stale_store = wiki.add_film("Deleted"), wiki.get_store()
    del wiki.films[deleted_film.id]
    wiki.get_store = lambda: stale_store
    assert "skipped as unreadable or not films: 1." in run_command()
    assert get_titles() == ["Salt"]


def test_the_entities_that_a_truncated_reply_omits_are_requested_again(wiki):
    wiki.max_entities_per_reply = 2
    for title in "ABCDE":
        wiki.add_film(title)
    run_command()
    assert get_titles() == list("ABCDE")
    assert [get_request_kind(request) for request in wiki.requests].count("entities") == 3
