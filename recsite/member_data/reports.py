"""Row counts by outcome, and the per-row data of an import's page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

from django.db.models import Count
from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from recsite.catalog.models import Credit
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.diary.text import MARKUP_PATTERN
from recsite.member_data.models import WRITTEN_OUTCOMES, HistoryImport, ImportRow, ImportRowQuerySet, Kind, Outcome

APPROXIMATE_GROUP = "approximate"
MAX_EXCERPT_LENGTH = 120
# Singular and plural.
KIND_LABELS = {
    Kind.RATING: ("rating", "ratings"),
    Kind.WATCHLIST: ("watchlist film", "watchlist films"),
    Kind.SEEN: ("seen film", "seen films"),
    Kind.HIDDEN: ("hidden film", "hidden films"),
    Kind.LIKED: ("like", "likes"),
    Kind.VIEWING: ("diary entry", "diary entries"),
    Kind.LIST: ("list", "lists"),
    Kind.LIST_ITEM: ("list entry", "list entries"),
}
MISSING_PHRASES = {
    Outcome.REJECTED: "that could not be read",
    Outcome.UNMATCHED: "whose film is not in the catalogue yet",
    Outcome.AMBIGUOUS: "whose film you need to choose",
}


class RowGroup(NamedTuple):
    # An `Outcome` value, or `APPROXIMATE_GROUP`.
    name: str
    label: str
    row_count: int


class HistoryReport:
    def __init__(self, counts: Iterable[tuple[str, str, bool, bool, int]]) -> None:
        """Aggregate `counts`, whose items are `(outcome, kind, is_approximate, is_entry_creator, row_count)`."""
        self.counts_by_outcome, self.written_counts_by_kind, self.approximate_count = Counter[str](), Counter[str](), 0
        for outcome, kind, is_approximate, is_entry_creator, row_count in counts:
            self.counts_by_outcome[outcome] += row_count
            self.written_counts_by_kind[kind] += row_count * (
                is_entry_creator or outcome in (*WRITTEN_OUTCOMES, Outcome.NEW_FILM)
            )
            self.approximate_count += row_count * is_approximate

    @classmethod
    def from_import(cls, history_import: HistoryImport) -> Self:
        return cls(
            history_import.rows.values_list("outcome", "kind", "is_approximate", "is_entry_creator").annotate(
                count=Count("*")
            )
        )

    @property
    def summary(self) -> str:
        """For example `12 ratings, 1 seen film`. Empty if the import changes nothing."""
        return ", ".join(
            f"{count:,} {labels[count != 1]}"
            for kind, labels in KIND_LABELS.items()
            if (count := self.written_counts_by_kind[kind])
        )

    @property
    def missing_summary(self) -> str:
        """For example `Missing: 3 rows whose film is not in the catalogue.` Empty if every row has its film."""
        phrases = [
            f"{count:,} row{pluralize(count)} {phrase}"
            for outcome, phrase in MISSING_PHRASES.items()
            if (count := self.counts_by_outcome[outcome])
        ]
        return f"Missing: {', '.join(phrases)}." if phrases else ""

    @property
    def groups(self) -> list[RowGroup]:
        """The non-empty groups: one per outcome, which partition the rows, and then the approximate matches."""
        groups = [RowGroup(name, str(label), self.counts_by_outcome[name]) for name, label in Outcome.choices]
        groups.append(RowGroup(APPROXIMATE_GROUP, "Close matches", self.approximate_count))
        return [group for group in groups if group.row_count]


class Candidate(NamedTuple):
    film: FilmSummary
    # Distinguishes candidates, which share a title and often a year.
    details: str


class ReportItem(NamedTuple):
    row: ImportRow
    date: datetime | None
    film: FilmSummary | None
    candidates: list[Candidate]

    @property
    def excerpt(self) -> str:
        """The start of the row's review, note or description."""
        details = self.row.details or {}
        text = details.get("review") or details.get("note") or details.get("description") or ""
        return Truncator(MARKUP_PATTERN.sub(" ", text[:1000])).chars(MAX_EXCERPT_LENGTH)


def get_group_rows(history_import: HistoryImport, group_name: str) -> ImportRowQuerySet:
    rows = ImportRow.objects.filter(history_import=history_import).order_by("id")
    return rows.filter(is_approximate=True) if group_name == APPROXIMATE_GROUP else rows.filter(outcome=group_name)


def build_report_items(rows: Sequence[ImportRow], member_id: int) -> list[ReportItem]:
    candidate_ids = [film_id for row in rows for film_id in row.candidate_ids or []]
    matched_ids = [row.film_id for row in rows if row.film_id]
    films = {
        film.id: film for film in get_film_summaries([*candidate_ids, *matched_ids], member_id, include_withdrawn=True)
    }
    director_credits = Credit.objects.filter(film__in=candidate_ids, role=Credit.Role.DIRECTOR)
    directors = dict(director_credits.values_list("film", "name"))
    return [
        ReportItem(
            row,
            None if row.timestamp is None else datetime.fromtimestamp(row.timestamp, UTC),
            films.get(row.film_id or 0),
            [_make_candidate(films[pk], directors.get(pk)) for pk in row.candidate_ids or [] if pk in films],
        )
        for row in rows
    ]


def _make_candidate(film: FilmSummary, director: str | None) -> Candidate:
    rating_count = f"{film.rating_count:,} ratings" if film.rating_count > 1 else ""
    return Candidate(film, " · ".join(filter(None, [director, ", ".join(film.genres), rating_count, film.imdb_id])))
