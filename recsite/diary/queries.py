"""Reads of a member's diary, for its pages and the API."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.http import Http404

from recsite.accounts.models import User
from recsite.catalog.models import Title
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.catalog.titles import make_title_key
from recsite.core import sql
from recsite.diary.models import NEWEST_FIRST, Viewing
from recsite.diary.text import make_tag_marker
from recsite.text.normalization import split_words

MAX_QUERY_LENGTH = 200
MAX_QUERY_WORD_COUNT = 12
LAST_DATE_QUERY = "SELECT max(watched_on) FROM diary_viewing WHERE member_id = %s AND watched_on < %s"
FIRST_DATE_QUERY = "SELECT min(watched_on) FROM diary_viewing WHERE member_id = %s AND watched_on > %s"


class DiaryEntry(NamedTuple):
    """`film` is None if the viewing is unmatched, or if its film is no longer visible to the member."""

    viewing: Viewing
    film: FilmSummary | None

    @property
    def title(self) -> str:
        return (self.film or self.viewing).title or "Untitled film"

    @property
    def year(self) -> int | None:
        return (self.film or self.viewing).year


class EntryCounts(NamedTuple):
    private_count: int
    shareable_count: int
    shareable_review_count: int


@dataclass(frozen=True)
class DiaryFilter:
    """`q` is part of a film's title, or words of a review and its tags. `month` applies to every year by default."""

    q: str = ""
    tag: str = ""
    year: int | None = None
    month: int | None = None
    film: int | None = None
    reviews: bool = False

    def __bool__(self) -> bool:
        return self != DiaryFilter()


def find_viewings(member: User, diary_filter: DiaryFilter) -> QuerySet[Viewing]:
    """Return the matching viewings, newest first."""
    viewings = member.viewings.order_by(*NEWEST_FIRST)
    if diary_filter.film:
        viewings = viewings.filter(film=diary_filter.film)
    if diary_filter.year:
        viewings = viewings.filter(watched_on__year=diary_filter.year)
    if diary_filter.month:
        # On SQLite, the `month` lookup calls a Python function for each row.
        viewings = viewings.filter(watched_on__contains=f"-{diary_filter.month:02}-")
    if diary_filter.reviews:
        viewings = viewings.exclude(review="")
    if diary_filter.tag:
        viewings = viewings.filter(search_text__contains=make_tag_marker(diary_filter.tag))
    if diary_filter.q:
        viewings = viewings.filter(_build_search_condition(member, diary_filter.q))
    return viewings


def find_shareable_viewings(member: User) -> QuerySet[Viewing]:
    """Return the viewings that other members may see, newest first. The caller checks that `member` is named."""
    return Viewing.objects.filter(member=member).shareable().order_by(*NEWEST_FIRST)


def count_entries(member: User) -> EntryCounts:
    is_shareable = Q(is_private=False)
    return EntryCounts(
        **member.viewings.aggregate(
            private_count=Count("id", filter=~is_shareable),
            shareable_count=Count("id", filter=is_shareable),
            shareable_review_count=Count("id", filter=is_shareable & ~Q(review="")),
        )
    )


def _build_search_condition(member: User, query: str) -> Q:
    # Reads each logged film's titles once and in index order, which is faster than a correlated subquery.
    titles = Title.objects.filter(film__in=member.viewings.values("film"), key__contains=make_title_key(query))
    words = split_words(query)[:MAX_QUERY_WORD_COUNT]
    return Q(*(Q(search_text__contains=word) for word in words)) | Q(film__in=titles.values("film"))


def build_entries(member: User, viewings: Iterable[Viewing]) -> list[DiaryEntry]:
    viewings = list(viewings)
    film_ids = list({viewing.film_id for viewing in viewings if viewing.film_id})
    films = {film.id: film for film in get_film_summaries(film_ids, member.pk, include_withdrawn=True)}
    return [DiaryEntry(viewing, films.get(viewing.film_id or 0)) for viewing in viewings]


def get_own_entry_or_404(member: User, viewing_id: int) -> DiaryEntry:
    for entry in build_entries(member, member.viewings.filter(pk=viewing_id)):
        return entry
    raise Http404("There is no such diary entry.")


def find_last_year(member: User, *, before: date = date.max) -> int | None:
    """Return the year of the member's last viewing before `before`."""
    return _fetch_year(LAST_DATE_QUERY, member, before)


def find_first_year(member: User, *, after: date = date.min) -> int | None:
    """Return the year of the member's first viewing after `after`."""
    return _fetch_year(FIRST_DATE_QUERY, member, after)


def _fetch_year(query: str, member: User, bound: date) -> int | None:
    [(day,)] = sql.fetch_rows(query, [member.pk, bound.isoformat()])
    return int(str(day)[:4]) if day else None  # SQLite returns a string, and PostgreSQL a date
