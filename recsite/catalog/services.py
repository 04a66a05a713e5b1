"""Bulk writes to the catalog from `FilmRecord`s, whatever their source."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import batched

from django.utils import timezone

from recsite.catalog.attributes import ATTRIBUTES, ID_FIELDS
from recsite.catalog.film_state import apply_records
from recsite.catalog.matching import IndexedFilm, find_candidate_ids
from recsite.catalog.merge import merge_films
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.planning import FilmPair, UpsertPlan
from recsite.catalog.priors import refresh_renown
from recsite.catalog.records import FilmRecord
from recsite.catalog.signals import catalog_changed
from recsite.catalog.storage import FilmChange, build_default_state, load_film_states, write_changes
from recsite.core import bulk, locks

# Serializes upserts, data set removals and film merges. An upsert holds it from planning to its last write.
IMPORT_LOCK = "import"
FILMS_PER_TRANSACTION = 500
# The longest expected delay between the `updated_at` of an edit and its commit.
MAX_COMMIT_DELAY = timedelta(seconds=5)

type PairsByFilm = dict[IndexedFilm, list[FilmPair]]


@dataclass(frozen=True)
class UpsertCounts:
    """Numbers of films, except for `duplicate_candidates` (pairs) and `unmatched_records`."""

    added: int
    updated: int
    unchanged: int
    merged: int
    duplicate_candidates: int
    unmatched_records: int


def upsert_films(records: Iterable[FilmRecord]) -> UpsertCounts:
    """Create or update the film of each record. Blocks until `IMPORT_LOCK` is free."""
    with locks.acquire_lock(IMPORT_LOCK):
        return apply_plan(plan_upsert(records))


def plan_upsert(records: Iterable[FilmRecord]) -> UpsertPlan:
    """Match `records` to films, for `preview_plan` or `apply_plan`. Modifies neither the database nor `records`."""
    copies = [replace(record, ids=dict(record.ids)) for record in records]
    declared_names = {attribute.name for attribute in ATTRIBUTES if not attribute.id_kind}
    if unknown_names := {name for record in copies for name in record.attributes} - declared_names:
        raise ValueError(f"FilmRecord.attributes has undeclared names or ids: {sorted(unknown_names)}.")
    plan = UpsertPlan(_find_candidate_film_ids(copies))
    if titled_records := [record for record in copies if record.title]:
        plan.add_records(titled_records, source_name=titled_records[0].source or "these records")
    for record in copies:
        if not record.title:
            plan.add_record(record)
    return plan


def preview_plan(plan: UpsertPlan, advance: Callable[[int], None] = lambda film_count: None) -> UpsertCounts:
    """Return the counts that `apply_plan` would return, without writing."""
    updated_count = 0
    for films in batched(plan.records, FILMS_PER_TRANSACTION):
        updated_count += _count_updates(_compute_changes(plan, films))
        advance(len(films))
    return _build_counts(plan, _find_new_duplicate_pairs(plan), _count_new_films(plan), updated_count)


def apply_plan(
    plan: UpsertPlan,
    advance: Callable[[int], None] = lambda film_count: None,
    before_writing: Callable[[], None] = lambda: None,
) -> UpsertCounts:
    """Write `plan` in short transactions, then send `catalog_changed`. The caller holds `IMPORT_LOCK`.

    `before_writing` is called before each batch that has something to write, and `advance` after every batch.
    """
    throttle, pairs_by_film = bulk.WriteThrottle(), _find_new_duplicate_pairs(plan)
    added_count, updated_count = _count_new_films(plan), 0
    for films in batched(plan.records, FILMS_PER_TRANSACTION):
        read_at, changes = timezone.now(), _compute_changes(plan, films)
        pairs = [pair for film in films for pair in pairs_by_film.get(film, ())]
        updated_count += _count_updates(changes)
        if changes or pairs:
            before_writing()
            with throttle.open_transaction():
                write_changes(_compute_changes(plan, films) if _lock_and_detect_edits(films, read_at) else changes)
                _save_duplicate_pairs(pairs)
                refresh_renown([change.film.pk for change in changes])
        advance(len(films))
    for merged in plan.merges:
        with throttle.open_transaction():
            merge_films(plan.resolve_merges(merged).pk, merged.pk)
    # Records without a title, such as a batch of plots, give a waiting row nothing new to match, except an id.
    affects_matching = any(record.title or len(record.ids) > 1 for group in plan.records.values() for record in group)
    if affects_matching and (added_count or updated_count):
        catalog_changed.send(Film)
    return _build_counts(plan, pairs_by_film, added_count, updated_count)


def _find_candidate_film_ids(records: Sequence[FilmRecord]) -> set[int] | None:
    """Return the films that `records` could match, so that a batch costs the same in any catalog. None means all."""
    # `find_candidate_ids` does not search `SourceId`, which also holds the id of a record that has none.
    if not all(record.ids and record.ids.keys() <= ID_FIELDS.keys() for record in records):
        return None
    titles = (title for record in records for title in record.titles)
    return find_candidate_ids(titles, [record.ids for record in records])


def _compute_changes(plan: UpsertPlan, films: Sequence[IndexedFilm]) -> list[FilmChange]:
    """Skips the films that would not change, and those deleted since the plan was made."""
    states = load_film_states([film.pk for film in films if film.pk])
    states[0] = build_default_state()
    changes = []
    for film in films:
        if old := states.get(film.pk):
            new = apply_records(old, plan.records[film])
            if new != old or new.provenance != old.provenance:
                changes.append(FilmChange(film, old, new))
    return changes


def _lock_and_detect_edits(films: Sequence[IndexedFilm], read_at: datetime) -> bool:
    """Lock the rows of `films`, and return whether any may have been edited or deleted since `read_at`."""
    film_ids = [film.pk for film in films if film.pk]
    rows = Film.objects.select_for_update(no_key=True).filter(pk__in=film_ids)
    update_times = rows.values_list("updated_at", flat=True)
    return len(update_times) < len(film_ids) or any(time > read_at - MAX_COMMIT_DELAY for time in update_times)


def _find_new_duplicate_pairs(plan: UpsertPlan) -> PairsByFilm:
    """Return the pairs that are neither stored nor about to be merged, each under both of its films."""
    if not plan.duplicate_pairs:
        return {}
    stored_pairs = set(map(frozenset, DuplicateCandidate.objects.values_list("film", "other")))
    pairs_by_film: PairsByFilm = defaultdict(list)
    for pair in plan.duplicate_pairs:
        first, second = pair
        will_merge = plan.resolve_merges(first) is plan.resolve_merges(second)
        if not will_merge and frozenset((first.pk, second.pk)) not in stored_pairs:
            for film in pair:
                pairs_by_film[film].append(pair)
    return pairs_by_film


def _save_duplicate_pairs(pairs: list[FilmPair]) -> None:
    """Skips a pair with an unsaved film: the batch of that film saves it."""
    id_pairs = {(max(a.pk, b.pk), min(a.pk, b.pk)) for a, b in pairs if a.pk and b.pk}
    candidates = (DuplicateCandidate(film_id=film_id, other_id=other_id) for film_id, other_id in id_pairs)
    DuplicateCandidate.objects.bulk_create(candidates, ignore_conflicts=True)


def _count_new_films(plan: UpsertPlan) -> int:
    return sum(not film.pk for film in plan.records)


def _count_updates(changes: list[FilmChange]) -> int:
    return sum(bool(film.pk) and old != new for film, old, new in changes)


def _build_counts(plan: UpsertPlan, pairs_by_film: PairsByFilm, added_count: int, updated_count: int) -> UpsertCounts:
    return UpsertCounts(
        added=added_count,
        updated=updated_count,
        unchanged=len(plan.records) - added_count - updated_count,
        merged=len(plan.merges),
        duplicate_candidates=len({frozenset(pair) for pairs in pairs_by_film.values() for pair in pairs}),
        unmatched_records=plan.unmatched_record_count,
    )
