"""Times `import_data`, start to finish, beside a bare `bulk_create` of the same simulated ratings.

python -m benchmarks.importing [MILLIONS]

A member rates all through the import, to show how long they wait. Set DATABASE_URL to an empty PostgreSQL database
to measure there. Past a million ratings, `bulk_create` is timed on a million and scaled.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import django
import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
RATINGS_PER_RATER = 160
RATERS_PER_BATCH = 2000
MILLION = 10**6


def write_dataset(directory: Path, count: int) -> None:
    """Write about `count` ratings in MovieLens's layout, with popular films rated far more often."""
    rng, films = np.random.default_rng(0), min(87_585, max(4000, count // 365))
    ids = np.arange(1, films + 1)
    titles = [f"Film {number}, The ({1920 + number % 100})" for number in ids]
    pd.DataFrame({"movieId": ids, "title": titles, "genres": "Crime|Drama"}).to_csv(
        directory / "movies.csv", index=False
    )
    popularity, raters = (ids + 400.0) ** -1.8, count // RATINGS_PER_RATER
    for first in range(0, raters, RATERS_PER_BATCH):
        users = np.arange(first, min(first + RATERS_PER_BATCH, raters)).repeat(int(RATINGS_PER_RATER * 1.09))
        table = pd.DataFrame({"userId": users, "movieId": rng.choice(ids, len(users), p=popularity / popularity.sum())})
        table = table.drop_duplicates()
        table["rating"] = rng.integers(1, 11, len(table)) / 2
        table["timestamp"] = rng.integers(10**9, 17 * 10**8, len(table))
        table.to_csv(directory / "ratings.csv", index=False, header=not first, mode="a")


def time_import(directory: Path) -> float:
    from recsite.accounts.models import User
    from recsite.catalog.models import Film
    from recsite.ratings.services import rate_film

    member, film, longest_wait = User.objects.create(username="member"), Film.objects.create(title="Heat"), 0.0
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, ROOT / "manage.py", "import_data", directory])
    while not (wait_result := os.wait4(process.pid, os.WNOHANG))[0]:
        request_start = time.perf_counter()
        rate_film(member, film.pk, 4)
        longest_wait = max(longest_wait, time.perf_counter() - request_start)
        time.sleep(0.05)
    seconds, usage, process.returncode = time.perf_counter() - start, wait_result[2], wait_result[1]
    if process.returncode:
        sys.exit("The import failed.")
    print(f"import_data: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {usage.ru_maxrss >> 10} MB")
    print(f"Longest wait to rate: {longest_wait:.2f} s")
    return seconds


def time_bulk_create(directory: Path) -> float:
    from recsite.catalog.models import Film
    from recsite.ratings.models import Dataset, Rater, Rating

    table, total = pd.read_csv(directory / "ratings.csv", nrows=MILLION), Dataset.objects.get().rating_count
    dataset = Dataset.objects.create(name="baseline")
    raters = [rater.pk for rater in Rater.objects.bulk_create(Rater(dataset=dataset) for _ in set(table.userId))]
    films = dict(Film.objects.values_list("movielens_id", "id"))
    start, cpu = time.perf_counter(), time.process_time()
    Rating.objects.bulk_create(
        Rating(rater_id=raters[user], film_id=films[film], half_stars=int(stars * 2))
        for user, film, stars, _ in table.itertuples(index=False)
    )
    seconds, cpu = (
        elapsed * total / len(table) for elapsed in (time.perf_counter() - start, time.process_time() - cpu)
    )
    print(f"bulk_create: {seconds:.1f} s ({cpu:.1f} s of CPU)")
    return seconds


def main(millions: float) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ.update(RECSITE_DATA_DIR=f"{temporary_directory}/site", DJANGO_SETTINGS_MODULE="recsite.settings")
        subprocess.run([sys.executable, ROOT / "manage.py", "migrate", "-v0"], check=True)
        django.setup()
        directory = Path(temporary_directory, "dataset")
        directory.mkdir()
        write_dataset(directory, int(millions * MILLION))
        print(f"Ratio: {time_import(directory) / time_bulk_create(directory):.2f}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
