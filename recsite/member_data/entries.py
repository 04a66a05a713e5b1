"""Applies and reverts the rows of an import that are entries: viewings, custom lists and list items.

An entry is created even if its row has no film yet. A row that names an existing entry only fills in what is empty.
Every confirmed row is linked to its entry, and records whether it created it and which fields it set. An undo passes
these to the rows of other imports that also supply them, and takes back the rest, unless the member has edited it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import batched, islice
from typing import Any

from recsite.accounts.models import User
from recsite.catalog.matching import VALUES_PER_QUERY
from recsite.diary.services import assign_films
from recsite.lists.services import assign_list_item_film
from recsite.member_data.entry_types import ENTRY_TYPES, EntryType, ListRenames, get_details, load_list_renames
from recsite.member_data.models import HistoryImport, ImportRow, Kind, Outcome
from recsite.member_data.queries import update_rows

# Bounds the time for a file that logs one film on one day thousands of times.
MAX_CANDIDATES = 50
# Marking an entry private is not an edit that saves it from an undo, and an undo must never publish an entry.
PRIVACY_FIELD = "is_private"

type RowsByEntry = defaultdict[int, list[ImportRow]]


def resolve_entries(member: User, rows: Sequence[ImportRow]) -> None:
    """Set the outcome that each entry row would have if it were applied now. Nothing is saved."""
    renames = load_list_renames(member, rows)
    for entry_type, typed_rows in _group_by_type(rows):
        _plan_entries(member, entry_type, typed_rows, renames)


def apply_entries(member: User, rows: Sequence[ImportRow]) -> None:
    """Create or fill in the entries of `rows`, and link each row to its entry. The caller saves the rows."""
    renames = load_list_renames(member, rows)
    for entry_type, typed_rows in _group_by_type(rows):
        pairs = _plan_entries(member, entry_type, typed_rows, renames)
        entry_type.update_entries([entry for row, entry in pairs if row.filled_fields and entry.pk])
        entry_type.insert_entries(member, [entry for row, entry in pairs if row.is_entry_creator])
        for row, entry in pairs:
            setattr(row, f"{entry_type.link_field}_id", entry.pk)


def update_entry_films(member: User, rows: Iterable[ImportRow]) -> None:
    """Give the entries of confirmed `rows` the film that each row now has, or none. The caller saves the rows."""
    entry_rows = [row for row in rows if row.is_entry]
    assign_films(member, {row.viewing_id: row.film_id for row in entry_rows if row.viewing_id})
    for row in entry_rows:
        if row.list_item_id:
            assign_list_item_film(row.list_item_id, row.film_id)
        if row.film_id:
            row.outcome = _get_outcome(row)


def revert_entries(history_import: HistoryImport) -> int:
    """Take back what only `history_import` supplied, and return the number of entries that changed."""
    rows, change_count = list(history_import.rows.entries().order_by("id")), 0
    renames = load_list_renames(history_import.member, rows, excluded_import_id=history_import.pk)
    # Items go before their lists, which are deleted only if they are then empty.
    for entry_type, typed_rows in reversed(list(_group_by_type(rows))):
        entries = entry_type.get_queryset(history_import.member).in_bulk(
            filter(None, (_get_entry_id(entry_type, row) for row in typed_rows))
        )
        other_rows = _load_linked_rows(history_import.member, entry_type, excluded_import_id=history_import.pk)
        deleted_ids, cleared_entries = [], []
        for row in typed_rows:
            if entry := entries.get(_get_entry_id(entry_type, row)):
                successors = other_rows[entry.pk]
                is_edited = _is_edited(entry_type, entry, [row, *successors], renames)
                cleared_fields = _transfer_ownership(row, successors)
                if (
                    row.is_entry_creator
                    and not successors
                    and not is_edited
                    and not (row.kind == Kind.LIST and entry.items.exists())
                ):
                    deleted_ids.append(entry.pk)
                elif not (row.is_entry_creator and is_edited) and _clear_fields(entry_type, entry, row, cleared_fields):
                    cleared_entries.append(entry)
        update_rows(row for entry_id in entries for row in other_rows[entry_id])
        entry_type.update_entries(cleared_entries)
        for batch in batched(deleted_ids, VALUES_PER_QUERY):
            entry_type.model.objects.filter(pk__in=batch).delete()
        change_count += len(deleted_ids) + len(cleared_entries)
    return change_count


def make_entries_permanent(history_import: HistoryImport) -> None:
    """Ensure that no undo of another import takes back what `history_import` also supplies."""
    for entry_type, typed_rows in _group_by_type(list(history_import.rows.entries())):
        other_rows = _load_linked_rows(history_import.member, entry_type, excluded_import_id=history_import.pk)
        changed_rows = []
        for row in typed_rows:
            for other in other_rows[_get_entry_id(entry_type, row) or 0]:
                other.is_entry_creator = False
                other.filled_fields = [
                    name for name in other.filled_fields or [] if not _supplies_same(row, other, name)
                ] or None
                changed_rows.append(other)
        update_rows(changed_rows)


def _group_by_type(rows: Sequence[ImportRow]) -> Iterator[tuple[EntryType[Any], list[ImportRow]]]:
    for kind, entry_type in ENTRY_TYPES.items():
        if typed_rows := [row for row in rows if row.kind == kind and row.is_entry]:
            yield entry_type, typed_rows


def _plan_entries(
    member: User, entry_type: EntryType[Any], rows: Sequence[ImportRow], renames: ListRenames
) -> list[tuple[ImportRow, Any]]:
    """Pair each row with a stored or a new entry, whose empty fields it fills in memory. A repeated row gets none."""
    stored_entries, earlier_rows = list(entry_type.get_queryset(member)), _load_linked_rows(member, entry_type)
    entries_by_identity, identities_by_entry = defaultdict[Hashable, dict[int, Any]](dict), {}
    for entry in stored_entries:
        # The member may since have changed the date by which an earlier import knew a viewing.
        versions = [
            entry,
            *(entry_type.build_entry(row, renames) for row in earlier_rows[entry.pk] if row.kind == Kind.VIEWING),
        ]
        identities_by_entry[entry.pk] = {key for version in versions for key in entry_type.get_identities(version)}
        for identity in identities_by_entry[entry.pk]:
            entries_by_identity[identity][entry.pk] = entry
    pairs, planned_identities = [], set[Hashable]()
    for row in rows:
        new_entry = entry_type.build_entry(row, renames)
        identities = entry_type.get_identities(new_entry)
        if identities[0] in planned_identities and not entry_type.is_repeatable:
            row.is_entry_creator, row.filled_fields = False, None
            row.outcome = Outcome.DUPLICATE if row.film_id or row.kind == Kind.LIST else row.outcome
            continue
        planned_identities.add(identities[0])
        candidates = [
            entry
            for identity in identities
            for entry in islice(entries_by_identity.get(identity, {}).values(), MAX_CANDIDATES)
        ]
        entry = max(candidates, key=lambda entry: _count_equal_fields(entry_type, entry, row), default=new_entry)
        for identity in identities_by_entry.get(entry.pk, ()):
            del entries_by_identity[identity][entry.pk]
        row.is_entry_creator = entry is new_entry
        row.filled_fields = _fill_fields(entry_type, entry, row, earlier_rows[entry.pk or 0]) or None
        if row.film_id or row.kind == Kind.LIST:
            is_kept = any(getattr(entry, name) != value for name, value in _get_content(entry_type, row).items())
            row.outcome = Outcome.OUTDATED if is_kept and not row.filled_fields else _get_outcome(row)
        pairs.append((row, entry))
    return pairs


def _get_outcome(row: ImportRow) -> Outcome:
    return Outcome.ADDED if row.is_entry_creator else Outcome.COMPLETED if row.filled_fields else Outcome.UNCHANGED


def _get_content(entry_type: EntryType[Any], row: ImportRow) -> dict[str, Any]:
    """Return the content fields that `row` supplies. It has none that is empty."""
    return {name: value for name, value in get_details(row).items() if name in entry_type.empty_content}


def _count_equal_fields(entry_type: EntryType[Any], entry: Any, row: ImportRow) -> int:
    return sum(
        getattr(entry, name) == get_details(row).get(name, empty) for name, empty in entry_type.empty_content.items()
    )


def _fill_fields(entry_type: EntryType[Any], entry: Any, row: ImportRow, earlier_rows: list[ImportRow]) -> list[str]:
    """Skips a value that an earlier import supplied: the member has cleared it."""
    names = [
        name
        for name in _get_content(entry_type, row)
        if not getattr(entry, name) and not any(_supplies_same(row, earlier, name) for earlier in earlier_rows)
    ]
    for name in names:
        setattr(entry, name, get_details(row)[name])
    return names


def _clear_fields(entry_type: EntryType[Any], entry: Any, row: ImportRow, names: list[str]) -> bool:
    """Clear those of `names` that still have the value of `row`, and return whether there were any."""
    unedited_names = [
        name for name in names if name != PRIVACY_FIELD and getattr(entry, name) == get_details(row)[name]
    ]
    for name in unedited_names:
        setattr(entry, name, entry_type.empty_content[name])
    return bool(unedited_names)


def _is_edited(entry_type: EntryType[Any], entry: Any, rows: list[ImportRow], renames: ListRenames) -> bool:
    """Return whether `entry` has an identity or a value that none of `rows` supplies."""
    supplied_identities = {
        key for row in rows for key in entry_type.get_identities(entry_type.build_entry(row, renames))
    }
    return supplied_identities.isdisjoint(entry_type.get_identities(entry)) or any(
        (value := getattr(entry, name)) and all(get_details(row).get(name) != value for row in rows)
        for name in entry_type.empty_content.keys() - {PRIVACY_FIELD}
    )


def _transfer_ownership(row: ImportRow, successors: list[ImportRow]) -> list[str]:
    """Pass what `row` created or filled to the first of `successors` that supplies it. Return the other fields."""
    if row.is_entry_creator and successors:
        successors[0].is_entry_creator = True
    remaining_names = []
    for name in row.filled_fields or []:
        if successor := next((other for other in successors if _supplies_same(row, other, name)), None):
            successor.filled_fields = [*(successor.filled_fields or []), name]
        else:
            remaining_names.append(name)
    for successor in successors:
        if successor.film_id or successor.kind == Kind.LIST:
            successor.outcome = _get_outcome(successor)
    return remaining_names


def _supplies_same(row: ImportRow, other: ImportRow, name: str) -> bool:
    return bool(get_details(row).get(name) == get_details(other).get(name))


def _get_entry_id(entry_type: EntryType[Any], row: ImportRow) -> int | None:
    entry_id: int | None = getattr(row, f"{entry_type.link_field}_id")
    return entry_id


def _load_linked_rows(member: User, entry_type: EntryType[Any], excluded_import_id: int = 0) -> RowsByEntry:
    rows = ImportRow.objects.filter(history_import__member=member, **{f"{entry_type.link_field}__isnull": False})
    rows_by_entry: RowsByEntry = defaultdict(list)
    for row in rows.exclude(history_import=excluded_import_id).order_by("id"):
        rows_by_entry[_get_entry_id(entry_type, row) or 0].append(row)
    return rows_by_entry
