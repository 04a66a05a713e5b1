"""The two sites. The large one's ratings and descriptions are noise, fit only for timing."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.importing import write_dataset
from benchmarks.site.commands import time_command
from recsite.catalog.genres import GENRES
from tests.support.site_process import PROJECT_ROOT, SiteProcess

FILM_COUNT, DESCRIBED_FILM_COUNT = 150_000, 50_000
LOAD_SAMPLE = (
    "from recsite.core.progress_bars import open_progress_bars\n"
    "from recsite.imports.sample import load_sample\n"
    "with open_progress_bars() as progress: load_sample(progress)"
)


def seed_site(site: SiteProcess, millions: float | None, seed: int) -> None:
    time_command(site, "migrate", "migrate")
    if millions is None:
        time_command(site, "load the sample", "shell", "--command", LOAD_SAMPLE)
    else:
        with tempfile.TemporaryDirectory() as temporary_directory:
            write_dataset(Path(temporary_directory), int(millions * 10**6))
            _generate_catalog(np.random.default_rng(seed)).to_csv(Path(temporary_directory, "movies.csv"), index=False)
            time_command(site, f"import_data, {millions:g} million ratings", "import_data", temporary_directory)
    for engine in ("search", "classifier", "recommender"):
        time_command(site, f"recompute {engine}", "recompute", engine)


def _generate_catalog(rng: np.random.Generator) -> pd.DataFrame:
    """Titles, names and plots made of the sample's words, at their own frequencies."""
    sample = pd.read_csv(PROJECT_ROOT / "fixtures" / "films.csv")
    words, names = (
        np.array(" ".join(column).replace("|", " ").split()) for column in (sample.overview, sample.director)
    )

    def draw_texts(pool: np.ndarray, length: int, count: int = FILM_COUNT, separator: str = " ") -> pd.Series:
        return pd.Series(map(separator.join, rng.choice(pool, (count, length)).tolist()))

    columns = {
        "movieId": np.arange(1, FILM_COUNT + 1),
        "title": draw_texts(words, 3).str.title(),
        "year": rng.integers(1920, 2026, FILM_COUNT),
        "genres": draw_texts(np.array(GENRES), 2, separator="|"),
        "overview": draw_texts(words, 45, DESCRIBED_FILM_COUNT),
        "director": draw_texts(names, 2, DESCRIBED_FILM_COUNT),
        "cast": draw_texts(draw_texts(names, 2).to_numpy(), 6, DESCRIBED_FILM_COUNT, "|"),
    }
    facts = sample[["runtime", "country", "language", "site_tags"]].sample(FILM_COUNT, replace=True, random_state=rng)
    return pd.DataFrame(columns).join(facts.reset_index(drop=True)[:DESCRIBED_FILM_COUNT].convert_dtypes())
