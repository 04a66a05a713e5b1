"""Random inputs for the requests, drawn anew for each."""

import csv
import io
import random
import zipfile
from collections.abc import Sequence
from datetime import date, timedelta

from recsite.catalog.models import Credit, Film
from recsite.ratings.models import Rater


class Inputs:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.choose = self.random.choice
        self.titles = list(Film.objects.listed().order_by("id").values_list("title", "year"))
        described = Film.objects.exclude(description="").order_by("-rating_count")[:1000]
        self.films = list(described.values_list("id", "title", "description"))
        self.directors = list(Credit.objects.filter(role="director").values_list("name", flat=True)[:500])
        self.raters = list(Rater.objects.filter(member=None).values_list("id", flat=True)[:500])
        self.last_page = Film.objects.count() // 24

    def draw_film_id(self) -> int:
        return int(self.choose(self.films)[0])

    def draw_title(self) -> str:
        return str(self.choose(self.films)[1])

    def draw_plot(self, word_count: int = 60) -> str:
        return " ".join(self.choose(self.films)[2].split()[:word_count])


def build_letterboxd_export(films: list[tuple[str, int | None]], rng: random.Random) -> bytes:
    """Return a ZIP with `films` in ratings.csv and watched.csv. Every tenth title is altered to match no film."""
    rows = [
        (date(2012, 1, 1) + timedelta(rng.randrange(4500)), f"{title} Returns" if n % 10 == 0 else title, year, "")
        for n, (title, year) in enumerate(films)
    ]
    header = ("Date", "Name", "Year", "Letterboxd URI")
    rated = [(*header, "Rating"), *((*row, rng.randint(1, 10) / 2) for row in rows)]
    tables: dict[str, Sequence[Sequence[object]]] = {"ratings.csv": rated, "watched.csv": [header, *rows]}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in tables.items():
            csv.writer(text := io.StringIO()).writerows(table)
            archive.writestr(name, text.getvalue())
    return content.getvalue()


def build_spreadsheet(films: list[tuple[str, int | None]], rng: random.Random) -> bytes:
    """Return a CSV of `films` with whole stars. Every second year is off by one, which makes a match approximate."""
    rows = [(title, year and year + n % 2, rng.randint(1, 5)) for n, (title, year) in enumerate(films)]
    csv.writer(text := io.StringIO()).writerows([("Title", "Year", "Rating"), *rows])
    return text.getvalue().encode()
