"""Time every page, endpoint and command, on the sample and on a large simulated site.

python -m benchmarks.site [sample] [large] [--millions 3] [--rounds 15] [--seed 0] [--keep DIR] [--requests-only]

Requests go over HTTP to `serve`, interleaved with the baseline: a stock Django page that recommends nothing.
"""

import argparse
import multiprocessing
import os
import tempfile
from contextlib import closing
from pathlib import Path

import django

from benchmarks.site import commands
from benchmarks.site.seed_data import seed_site
from tests.support.site_process import SiteProcess, wait_for_exit


def measure_site(size: str, directory: Path, options: argparse.Namespace) -> None:
    text_model = os.environ.get("RECSITE_TEXT_MODEL", "")
    with closing(SiteProcess(directory / size, RECSITE_RATE_LIMITS="off", RECSITE_TEXT_MODEL=text_model)) as site:
        print(f"\n# The {size} site\n\n{commands.HEADER}")
        if not site.data_directory.exists():
            seed_site(site, options.millions if size == "large" else None, options.seed)
        os.environ.update(site.environment)
        django.setup()
        from benchmarks.site import timing  # They import models.
        from benchmarks.site.users import create_members, get_dataset_name, seed_club

        members = create_members(site.port, options.seed)
        club = seed_club(members.values(), site.port, options.seed)
        if not options.requests_only:
            commands.time_commands(site, members[200].name, get_dataset_name())
            commands.time_start_up(site, "start").terminate()
            wait_for_exit(site.processes[-1])
        server = commands.time_start_up(site, "serve")
        timing.print_timings(members, club, options.rounds, options.seed)
        print(f"\n{commands.format_worker_memory(server.pid)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=["sample", "large"], metavar="sample|large")
    parser.add_argument("--millions", type=float, default=3, help="ratings on the large site")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0, help="chooses the members' films and the queries")
    parser.add_argument("--keep", type=Path, help="keep the sites here, and use them again next time")
    parser.add_argument("--requests-only", action="store_true", help="skip the commands")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        for size in options.sizes:
            # Django can be set up for only one site in a process.
            process = multiprocessing.get_context("fork").Process(
                target=measure_site, args=(size, options.keep or Path(temporary_directory), options)
            )
            process.start()
            process.join()
            if process.exitcode:
                raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
