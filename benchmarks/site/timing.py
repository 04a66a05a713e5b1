"""Requests interleaved with the baseline page, and the table of their medians."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

from django.urls import get_resolver

from benchmarks.browser import Browser
from benchmarks.site import club_requests, diary_requests, import_requests, requests
from benchmarks.site.baseline import enable_baseline
from benchmarks.site.inputs import Inputs
from benchmarks.site.users import Member, SeededClub
from tests.support.urls import list_routes


def print_timings(members: dict[int, Member], club: SeededClub, rounds: int, seed: int) -> None:
    inputs, visitor = Inputs(seed), Browser(members[0].browser.connection.port)
    calls = {
        count: requests.build_page_requests(member, inputs)
        | requests.build_account_requests(member)
        | import_requests.build_import_requests(member, inputs)
        | requests.build_api_requests(member, inputs)
        | diary_requests.build_diary_requests(member, inputs)
        | diary_requests.build_list_requests(member, inputs)
        | club_requests.build_member_requests(member, club, inputs)
        | club_requests.build_club_requests(member, club, inputs)
        | club_requests.build_organizer_requests(member, members[0 if count else 10], inputs)
        | club_requests.build_night_requests(member, club, inputs)
        for count, member in members.items()
    }
    calls[0] |= requests.build_visitor_requests(visitor, inputs) | requests.build_admin_requests(members[0], inputs)
    browsers = [visitor, *(member.browser for member in members.values())]
    get_baseline_page = enable_baseline(members[200].name)
    times: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    baseline_times = []
    for number in range(rounds):
        for count in members:
            for browser in browsers:
                browser.connection.close()  # The server may have dropped it while it lay idle.
            baseline_times.append(_time_milliseconds(partial(get_baseline_page, number)))
            for name, call in calls[count].items():
                times[name, count].append(_time_milliseconds(call))
    baseline_ms = median(baseline_times)
    print(f"\nMedian milliseconds (and multiples of the {baseline_ms:.1f} ms baseline) by number of ratings\n")
    print(f"{'':38}" + "".join(f"{count:16}" for count in members))
    for name in {**calls[200], **calls[0]}:
        medians = [median(times.get((name, count), [0])) for count in members]
        print(f"{name:38}" + "".join(f"{ms:8.1f} ({ms / baseline_ms:5.2f})" if ms else " " * 16 for ms in medians))
    print("\nNot timed:", *_find_untimed_routes({path for browser in browsers for path in browser.paths}))


def _find_untimed_routes(paths: set[str]) -> list[str]:
    """The site's addresses that no request reached, outside the admin."""
    resolver = get_resolver("recsite.urls")
    reached = {f"/{resolver.resolve(path).route}" for path in paths if not path.startswith(("/static/", "/healthz"))}
    return sorted(
        route for route in set(list_routes(resolver.url_patterns)) - reached if not route.startswith("/admin/")
    )


def _time_milliseconds(call: Callable[[], object]) -> float:
    if isinstance(call, requests.PreparedRequest):
        call.prepare()
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)
