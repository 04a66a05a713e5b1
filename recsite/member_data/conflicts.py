"""Conflict resolution between imported rows and a member's current values, and the writes that apply or revert it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import batched

from recsite.accounts.models import User
from recsite.catalog.matching import VALUES_PER_QUERY
from recsite.member_data import revisions
from recsite.member_data.models import WRITTEN_OUTCOMES, HistoryImport, ImportRow, Kind, Outcome
from recsite.member_data.queries import update_rows
from recsite.member_data.revisions import Stack, StackItem, ValueKey, get_recency, get_top_value
from recsite.ratings.services import TimestampedRating, add_flags, remove_flags, save_ratings


def resolve_conflicts(member: User, rows: Iterable[ImportRow]) -> None:
    """Set the outcome that each matched row would have if it were applied now. Nothing is saved."""
    newest_rows = _deduplicate_rows(rows)
    current_values = revisions.load_current_values(member, newest_rows)
    for key, row in newest_rows.items():
        _set_outcome(row, current_values.get(key))


def apply_rows(history_import: HistoryImport, rows: Iterable[ImportRow]) -> None:
    """Set the outcome of each matched row, write the values that take precedence, and extend the undo log."""
    newest_rows = _deduplicate_rows(rows)
    old_stacks, new_stacks = revisions.load_stacks(history_import.member, newest_rows), {}
    for key, row in newest_rows.items():
        _set_outcome(row, get_top_value(old_stacks[key]))
        new_stacks[key] = revisions.push_item(row.kind, old_stacks[key], StackItem(history_import.pk, row.value))
    _write_stacks(history_import.member, old_stacks, new_stacks)


def revert_import(history_import: HistoryImport) -> int:
    """Remove all values of `history_import`, and return the number of ratings and list items that changed."""
    return _remove_items(history_import, revisions.load_stacks(history_import.member, _load_keys(history_import)))


def revert_value(history_import: HistoryImport, key: ValueKey) -> bool:
    """Remove the values of `history_import` for `key`. Return False if it has none, as after an edit by the member."""
    stacks = revisions.load_stacks(history_import.member, [key])
    _remove_items(history_import, stacks)
    return any(item.import_id == history_import.pk for item in stacks[key])


def make_values_permanent(history_import: HistoryImport) -> None:
    """Detach the values of `history_import` from it, so that no undo of another import removes them."""
    stacks = revisions.load_stacks(history_import.member, _load_keys(history_import))
    for stack in stacks.values():
        stack[:] = [item._replace(import_id=None) if item.import_id == history_import.pk else item for item in stack]
    revisions.save_stacks(history_import.member, stacks)


def _remove_items(history_import: HistoryImport, stacks: Mapping[ValueKey, Stack]) -> int:
    new_stacks = {key: [item for item in stack if item.import_id != history_import.pk] for key, stack in stacks.items()}
    _recompute_outcomes(new_stacks)
    return _write_stacks(history_import.member, stacks, new_stacks)


def _write_stacks(member: User, old_stacks: Mapping[ValueKey, Stack], new_stacks: Mapping[ValueKey, Stack]) -> int:
    """Save `new_stacks`, and write each top value that differs from that in `old_stacks`. Return their number."""
    changes = {
        key: value
        for key, stack in new_stacks.items()
        if (value := get_top_value(stack)) != get_top_value(old_stacks[key])
    }
    _write_values(member, changes)
    revisions.save_stacks(member, new_stacks)
    return len(changes)


def _write_values(member: User, changes: Mapping[ValueKey, TimestampedRating | None]) -> None:
    values_by_kind: defaultdict[str, dict[int, TimestampedRating | None]] = defaultdict(dict)
    for (kind, film_id), value in changes.items():
        values_by_kind[kind][film_id] = value
    save_ratings(member, values_by_kind.pop(Kind.RATING, {}))
    for kind, values in values_by_kind.items():
        # Every changed film is removed first, because `add_flags` does not update an existing timestamp.
        for film_ids in batched(values, VALUES_PER_QUERY):
            remove_flags(member, kind, film_ids)
        add_flags(member, kind, {film_id: value.timestamp for film_id, value in values.items() if value})


def _recompute_outcomes(stacks: Mapping[ValueKey, Stack]) -> None:
    """Update the rows whose values remain in `stacks`: after an undo, UNCHANGED may have become ADDED."""
    import_keys = {(item.import_id, key) for key, stack in stacks.items() for item in stack if item.import_id}
    values = {key: stack[0].value for key, stack in stacks.items() if stack and stack[0].import_id is None}
    import_ids = {import_id for import_id, _ in import_keys}
    rows = ImportRow.objects.filter(history_import__in=import_ids).exclude(outcome=Outcome.DUPLICATE)
    remaining_rows = [row for row in rows.order_by("id") if (row.history_import_id, _get_key(row)) in import_keys]
    for row in remaining_rows:
        _set_outcome(row, values.get(_get_key(row)))
        if row.outcome in WRITTEN_OUTCOMES:
            values[_get_key(row)] = row.value
    update_rows(remaining_rows)


def _deduplicate_rows(rows: Iterable[ImportRow]) -> dict[ValueKey, ImportRow]:
    """Return the newest row for each key. Every matched row is set to DUPLICATE, for the caller to overwrite."""
    newest_rows = {}
    for row in sorted(
        (row for row in rows if row.film_id and not row.is_entry), key=lambda row: get_recency(row.value)
    ):
        row.outcome, row.previous_value = Outcome.DUPLICATE, None
        newest_rows[_get_key(row)] = row
    return newest_rows


def _set_outcome(row: ImportRow, current_value: TimestampedRating | None) -> None:
    row.outcome, row.previous_value = _compute_outcome(row, current_value), current_value


def _compute_outcome(row: ImportRow, current_value: TimestampedRating | None) -> Outcome:
    if current_value is None:
        return Outcome.ADDED
    if row.kind != Kind.RATING or row.value == current_value:
        return Outcome.UNCHANGED
    if get_recency(row.value) >= get_recency(current_value):
        return Outcome.REPLACED
    return Outcome.UNCHANGED if row.stars == current_value.stars else Outcome.OUTDATED


def _get_key(row: ImportRow) -> ValueKey:
    return row.kind, row.film_id or 0


def _load_keys(history_import: HistoryImport) -> set[ValueKey]:
    return set(history_import.revisions.values_list("kind", "film"))
