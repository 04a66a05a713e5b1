"""Approval of the films that members have added, without listing one film twice."""

from collections.abc import Collection
from typing import NamedTuple

from django.utils import timezone

from recsite.catalog.matching import Matcher, find_candidate_ids
from recsite.catalog.merge import merge_films
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.services import IMPORT_LOCK
from recsite.catalog.signals import catalog_changed
from recsite.core import bulk, locks


class ApprovalCounts(NamedTuple):
    listed: int
    merged: int
    possible_duplicates: int


def approve_films(film_ids: Collection[int]) -> ApprovalCounts:
    """List each of `film_ids`, or merge it into the listed film that it matches. Other members' copies are merged too.

    Raises `LockTimeoutError` during an import, which may be adding ratings to a film that would be merged.
    """
    with locks.acquire_lock(IMPORT_LOCK, locks.SHORT_TIMEOUT_SECONDS):
        selected_ids = set(film_ids)
        unlisted_films = Film.objects.filter(status__in=[Film.Status.PENDING, Film.Status.WITHDRAWN]).order_by("id")
        films = list(unlisted_films.only("title", "year", "status", "imdb_id", "tmdb_id"))
        approval = _Approval([film for film in films if film.pk in selected_ids])
        approval.list_selected_films()
        approval.merge_copies([film for film in films if film.pk not in selected_ids and _is_pending(film)])
    catalog_changed.send(Film)
    return ApprovalCounts(len(approval.listed_ids), approval.merged_count, approval.pair_count)


class _Approval:
    def __init__(self, selected_films: list[Film]) -> None:
        self.selected_films = selected_films
        self.listed_ids: set[int] = set()
        self.merged_count = self.pair_count = 0
        self._throttle = bulk.WriteThrottle()
        candidate_ids = find_candidate_ids((film.title for film in selected_films), list(map(_get_ids, selected_films)))
        self._matcher = Matcher(Film.objects.listed(), candidate_ids)

    def list_selected_films(self) -> None:
        for film in self.selected_films:
            match = self._matcher.match_record(film.title, film.year, _get_ids(film))
            with self._throttle.open_transaction():
                if _is_pending(film) and match.film and not _was_declined(match.film.pk, film):
                    self.merged_count += merge_films(match.film.pk, film.pk)
                    continue
                Film.objects.filter(pk=film.pk).update(status=Film.Status.LISTED, updated_at=timezone.now())
                if _is_pending(film):
                    self._save_duplicate_pairs(film, [other.pk for other in match.candidates])
            self._matcher.add_film(film.pk, film.title, film.year, _get_ids(film))
            self.listed_ids.add(film.pk)

    def merge_copies(self, pending_films: list[Film]) -> None:
        """Merge each of `pending_films` that matches a film which has just been listed."""
        for film in pending_films:
            match = self._matcher.match_record(film.title, film.year, _get_ids(film))
            # Staff have not seen this copy, so it must not differ in year.
            if match.film and match.film.pk in self.listed_ids and match.film.year == film.year:
                with self._throttle.open_transaction():
                    self.merged_count += merge_films(match.film.pk, film.pk)

    def _save_duplicate_pairs(self, film: Film, other_ids: list[int]) -> None:
        pairs = [DuplicateCandidate(film_id=max(film.pk, pk), other_id=min(film.pk, pk)) for pk in other_ids]
        DuplicateCandidate.objects.bulk_create(pairs, ignore_conflicts=True)
        self.pair_count += len(pairs)


def _was_declined(listed_id: int, film: Film) -> bool:
    """Return whether the member who added `film` was offered the listed film, and said that theirs is another."""
    return listed_id < film.pk and Film.objects.filter(pk=listed_id, added_by=None).exists()


def _is_pending(film: Film) -> bool:
    return film.status == Film.Status.PENDING


def _get_ids(film: Film) -> dict[str, int | str]:
    ids: dict[str, int | str | None] = {"imdb": film.imdb_id, "tmdb": film.tmdb_id}
    return {kind: value for kind, value in ids.items() if value}
