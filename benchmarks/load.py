"""Members rate and read as fast as they can, on loopback, while a recompute swaps the models. Any error fails it.

python -m benchmarks.load [--database-url URL] [--members 32] [--seconds 60] [--web-workers 1]

The site is a throwaway one, with the sample. A PostgreSQL database must be empty, and is left filled.
"""

import argparse
import csv
import http.client
import io
import random
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.browser import Browser
from tests.support.site_process import SiteProcess

PASSWORD = "correct horse battery"
QUERIES = ("heist", "space station", "a boy and his dog", "wedding", "godfather", "detective in the rain")
# The web server must be seen to work with the new models too.
SECONDS_AFTER_SWAP = 5
LOAD_SAMPLE = "from recsite.operations.startup import load_initial_data; load_initial_data(with_sample=True)"


class Member(Browser):
    def __init__(self, number: int, port: int) -> None:
        super().__init__(port)
        self.name, self.random = f"member{number}", random.Random(number)
        self.stars: dict[int, float] = {}
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []

    def time_request(self, kind: str, request: Callable[..., bytes], path: str, **fields: object) -> bytes:
        start = time.perf_counter()
        page = request(path, **fields)
        self.seconds[kind].append(time.perf_counter() - start)
        return page

    def sign_up(self) -> None:
        self.get("/accounts/signup/")
        self.post("/accounts/signup/", username=self.name, password1=PASSWORD, password2=PASSWORD)

    def visit_pages(self) -> None:
        picks = re.findall(rb'data-film="(\d+)"', self.time_request("recommendations", self.get, "/recommendations/"))
        film, stars = int(self.random.choice(picks)), self.random.randint(1, 10) / 2
        self.time_request("film", self.get, f"/films/{film}/")
        self.time_request("rate", self.post, f"/films/{film}/rate/", stars=stars)
        self.stars[film] = stars
        self.time_request("browse", self.get, "/films/", page=self.random.randint(1, 20))
        self.time_request("search", self.get, "/search/", q=self.random.choice(QUERIES))

    def visit_until_stopped(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self.visit_pages()
            except (OSError, http.client.HTTPException, IndexError) as error:
                self.errors.append(repr(error))
                self.connection.close()

    def count_lost_ratings(self, site: SiteProcess) -> int:
        rows = csv.DictReader(io.StringIO(site.check_output("export_ratings", "--member", self.name)))
        return len(self.stars.items() - {(int(row["id"]), float(row["stars"])) for row in rows})


def run_load(site: SiteProcess, members: list[Member], seconds: float) -> float:
    """Return how long the members were busy."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(members)) as pool:
        list(pool.map(Member.sign_up, members))
        start = time.monotonic()
        visits = [pool.submit(member.visit_until_stopped, stop) for member in members]
        try:
            site.check_output("recompute")
            time.sleep(max(SECONDS_AFTER_SWAP, start + seconds - time.monotonic()))
        finally:
            stop.set()
    for visit in visits:
        visit.result()
    return time.monotonic() - start


def print_report(members: list[Member], seconds: float) -> None:
    print(f"{'':16}{'requests':>9}{'a second':>10}{'median ms':>11}{'99% ms':>9}{'worst ms':>10}")
    for kind in ("recommendations", "film", "rate", "browse", "search"):
        times = [1000 * elapsed for member in members for elapsed in member.seconds[kind]]
        median, percentile_99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(
            f"{kind:16}{len(times):9}{len(times) / seconds:10.1f}{median:11.0f}{percentile_99:9.0f}{max(times):10.0f}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database-url", default="")
    parser.add_argument("--members", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--web-workers", default="1")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(SiteProcess(Path(directory), RECSITE_RATE_LIMITS="off")) as site,
    ):
        site.environment |= {"DATABASE_URL": options.database_url, "RECSITE_WEB_WORKERS": options.web_workers}
        site.check_output("migrate")
        site.check_output("shell", "--command", LOAD_SAMPLE)
        site.start_server("serve")
        members = [Member(number, site.port) for number in range(options.members)]
        seconds = run_load(site, members, options.seconds)
        lost = sum(member.count_lost_ratings(site) for member in members)
    print_report(members, seconds)
    errors = [error for member in members for error in member.errors]
    print(
        f"{len(members)} members for {seconds:.0f} s: {len(errors)} errors, {lost} ratings lost", *errors[:5], sep="\n"
    )
    return bool(errors or lost)


if __name__ == "__main__":
    sys.exit(main())
