"""Headed rows of film cards, as on the home and film pages. No film appears in two rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from recsite.browse.cards import Card
from recsite.catalog.queries import FilmSummary

ROW_LENGTH = 6


class FilmRow(NamedTuple):
    heading: str
    url: str  # of the whole list; empty if there is none
    films: Sequence[FilmSummary]
    has_explanations: bool = False


def deduplicate_rows(rows: Iterable[FilmRow]) -> list[FilmRow]:
    """Remove the films of earlier rows, truncate to `ROW_LENGTH`, and omit empty rows."""
    displayed_ids: set[int] = set()
    distinct_rows = []
    for row in rows:
        if films := [film for film in row.films if film.id not in displayed_ids][:ROW_LENGTH]:
            displayed_ids.update(film.id for film in films)
            distinct_rows.append(row._replace(films=films))
    return distinct_rows


def flatten_rows(rows: Iterable[FilmRow]) -> list[FilmSummary]:
    return [film for row in rows for film in row.films]


def attach_cards(rows: Iterable[FilmRow], cards: Iterable[Card]) -> list[tuple[FilmRow, list[Card]]]:
    """Return the `rows` of `pages/rows.html`. `cards` is in the order of `flatten_rows(rows)`."""
    remaining: Iterator[Card] = iter(cards)
    return [(row, list(islice(remaining, len(row.films)))) for row in rows]
