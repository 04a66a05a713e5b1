"""Syncs a synthetic Wikidata from the tests' stand-in while members rate, then again with 1% changed.

python -m benchmarks.sync [--films 150000] [--members 4]

The pauses between requests are switched off. It fails if a member sees an error or loses a rating, if a film or a
plot is missing, if the sync's process peaks over 500 MB, or if the second run makes over 5% of the requests.
"""

import argparse
import http.client
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.load import LOAD_SAMPLE, Member
from tests.support.loopback import serve_on_loopback
from tests.support.site_process import PROJECT_ROOT, SiteProcess
from tests.sync.entities import make_claim
from tests.sync.stand_in import StandIn, get_endpoint_settings

MAX_PEAK_MEGABYTES = 500
MAX_SECOND_RUN_SHARE = 0.05
CHANGED_SHARE = 0.01
SECONDS_BETWEEN_RATINGS = 0.5
SAMPLE_FILM_IDS = range(1, 1001)
GENRE_LABELS = ("drama film", "comedy film", "horror film", "romantic comedy", "heist film", "silent film", "Western")
# About 200 kB, as the references and identifiers of a famous film are.
PADDING_CLAIMS = [make_claim("0" * 100)] * 1000
SYNC_WITHOUT_PAUSES = """
from dataclasses import replace
from django.core.management import call_command
from recsite.sync import wikimedia
wikimedia.POLICY = replace(wikimedia.POLICY, min_interval_seconds=0, slow_pause_seconds=0)
call_command("sync_catalog")
"""


def build_stand_in(film_count: int, rng: random.Random) -> StandIn:
    """Sitelink counts follow a power law, and recent years have the most films."""
    stand_in = StandIn()
    words = ["".join(rng.choices("aeioubdklmnrst", k=rng.randint(3, 8))) for _ in range(20_000)]
    plots = [" ".join(rng.choices(words, k=rng.randint(30, 500))) + "." for _ in range(1000)]
    people = [" ".join(rng.choices(words, k=2)).title() for _ in range(2 * film_count)]
    for number in range(film_count):
        title = " ".join(rng.choices(words, k=rng.randint(1, 3))).title()
        sitelinks = min(150, int(3 * rng.paretovariate(1.5)) - 2)
        stand_in.add_film(
            title,
            article_title=f"{title} ({number} film)",
            years=(max(1895, 2026 - int(rng.expovariate(1 / 32))),) if number % 100 else (),
            sitelinks=sitelinks,
            directors=rng.choices(people, k=1),
            cast=rng.choices(people, k=rng.randint(0, 12)),
            genres=rng.sample(GENRE_LABELS, 2),
            subjects=rng.choices(words[:3000], k=rng.randint(0, 2)),
            countries=("France",),
            languages=("French",),
            runtime=rng.randint(60, 180),
            imdb_id=f"tt{900_000_000 + number}",
            series=[(f"Series {number // 200}", number % 200 + 1)] if number % 200 < 4 else (),
            plot=rng.choice(plots),
            entity_overrides={"aliases": {"unread": PADDING_CLAIMS}} if sitelinks >= 40 else {},
        )
    return stand_in


def rate_until_stopped(member: Member, stop: threading.Event) -> None:
    while not stop.wait(SECONDS_BETWEEN_RATINGS):
        film_id, stars = member.random.choice(SAMPLE_FILM_IDS), member.random.randint(1, 10) / 2
        try:
            member.time_request("rate", member.post, f"/films/{film_id}/rate/", stars=stars)
            member.stars[film_id] = stars
            member.time_request("film", member.get, f"/films/{film_id}/")
        except (OSError, http.client.HTTPException) as error:
            member.errors.append(repr(error))
            member.connection.close()


def measure_sync(site: SiteProcess, stand_in: StandIn, label: str) -> tuple[int, Counter[str]]:
    """Return the process's peak megabytes, and its requests to the Action API by kind."""
    stand_in.get_store()
    stand_in.request_counts.clear()
    command = [sys.executable, PROJECT_ROOT / "manage.py", "shell", "--command", SYNC_WITHOUT_PAUSES]
    wrapper = [sys.executable, PROJECT_ROOT / "benchmarks/site/measure_process.py"]
    seconds, megabytes = subprocess.check_output([*wrapper, *command], env=site.environment).split()
    print(f"{label}: {float(seconds):.0f} s, {int(megabytes)} MB, {dict(stand_in.request_counts)}", flush=True)
    return int(megabytes), Counter({kind: n for kind, n in stand_in.request_counts.items() if kind != "query"})


def change_films(stand_in: StandIn, rng: random.Random) -> None:
    films, changed_count = list(stand_in.films.values()), round(CHANGED_SHARE * len(stand_in.films))
    for film in rng.sample(films, changed_count):
        stand_in.edit_film(film, runtime=999)
    for film in rng.sample(films, changed_count):
        stand_in.edit_plot(film, "A changed plot.")


def count_wrong_films(data_directory: Path, stand_in: StandIn) -> int:
    with closing(sqlite3.connect(data_directory / "recsite.sqlite3")) as database:
        rows = database.execute("SELECT wikidata_id, runtime, description FROM catalog_film WHERE wikidata_id != ''")
        expected = {f"Q{film.id}": (film.runtime, film.plot) for film in stand_in.films.values()}
        return len(expected) - sum(expected.get(key) == (runtime, plot) for key, runtime, plot in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--films", type=int, default=150_000)
    parser.add_argument("--members", type=int, default=4)
    options, rng, stop = parser.parse_args(), random.Random(0), threading.Event()
    stand_in = build_stand_in(options.films, rng)
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_on_loopback(stand_in.respond) as base_url,
        closing(SiteProcess(Path(directory), RECSITE_RATE_LIMITS="off")) as site,
        ThreadPoolExecutor(options.members) as pool,
    ):
        site.environment |= {f"RECSITE_{name}": url for name, url in get_endpoint_settings(base_url).items()}
        site.environment["RECSITE_SYNC_CONTACT"] = "operator@example.org"
        site.check_output("migrate")
        site.check_output("shell", "--command", LOAD_SAMPLE)
        site.start_server("serve")
        members = [Member(number, site.port) for number in range(options.members)]
        list(pool.map(Member.sign_up, members))
        visits = [pool.submit(rate_until_stopped, member, stop) for member in members]
        try:
            first_peak, first_counts = measure_sync(site, stand_in, "First run")
            change_films(stand_in, rng)
            second_peak, second_counts = measure_sync(site, stand_in, "Second run")
        finally:
            stop.set()
        for visit in visits:
            visit.result()
        lost_count = sum(member.count_lost_ratings(site) for member in members)
        wrong_count = count_wrong_films(Path(directory), stand_in)
        print(f"Database: {Path(directory, 'recsite.sqlite3').stat().st_size / 2**20:.0f} MB")
    errors = [error for member in members for error in member.errors]
    times = [1000 * seconds for member in members for seconds in member.seconds["rate"]]
    share = second_counts.total() / first_counts.total()
    print(f"The second run made {share:.1%} of the entity and article requests. {wrong_count} films are wrong.")
    print(
        f"{len(times):,} ratings: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms, "
        f"{len(errors)} errors, {lost_count} lost. {stand_in.overlap_count} requests overlapped.",
        *errors[:5],
        sep="\n",
    )
    is_over_limit = max(first_peak, second_peak) > MAX_PEAK_MEGABYTES or share > MAX_SECOND_RUN_SHARE
    return bool(errors or lost_count or wrong_count or stand_in.overlap_count or is_over_limit)


if __name__ == "__main__":
    sys.exit(main())
