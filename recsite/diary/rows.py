"""View models of the diary's rows. Formatting here is several times faster than template filters."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from recsite.browse.covers import get_cover_classes, get_poster_url
from recsite.diary.queries import DiaryEntry
from recsite.diary.text import render_review

# A longer review is collapsed in a list.
MAX_EXPANDED_REVIEW_LENGTH = 1500

type Row = dict[str, Any]


def build_row(entry: DiaryEntry) -> Row:
    viewing, film, day = entry.viewing, entry.film, entry.viewing.watched_on
    is_long = len(viewing.review) > MAX_EXPANDED_REVIEW_LENGTH
    return {
        "id": str(viewing.pk),
        "film_id": str(film.id) if film else "",
        "title": entry.title,
        "year": str(entry.year or ""),
        "cover_classes": get_cover_classes(film) if film else "",
        "poster_url": get_poster_url(film) if film else "",
        "day": str(day.day) if day else "",
        "weekday": f"{day:%a}" if day else "",
        "month": f"{day:%B %Y}" if day else "No date",
        "stars": f"{viewing.stars:g}" if viewing.stars else "",
        "star_symbols": format_star_symbols(viewing.stars or 0),
        "is_rewatch": viewing.is_rewatch,
        "is_private": viewing.is_private,
        "tags": viewing.tags,
        "review": render_review(viewing.review) if viewing.review else "",
        "review_summary": "Review, with spoilers" if viewing.is_spoiler else "Read the review" if is_long else "",
    }


def build_shared_row(entry: DiaryEntry) -> Row:
    """Return the row as other members see it: tags are the member's own filing system, and stay private."""
    return build_row(entry) | {"tags": []}


def group_rows_by_month(rows: Iterable[Row]) -> list[tuple[str, list[Row]]]:
    return [(month, list(month_rows)) for month, month_rows in groupby(rows, lambda row: row["month"])]


def format_star_symbols(stars: float) -> str:
    return "★" * int(stars) + ("½" if stars % 1 else "")
