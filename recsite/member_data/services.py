"""The write operations on an import (preview, confirm, resolve rows, undo, delete), for views, commands and jobs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction

from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.core.errors import InputError
from recsite.member_data.conflicts import (
    apply_rows,
    make_values_permanent,
    resolve_conflicts,
    revert_import,
    revert_value,
)
from recsite.member_data.entries import (
    apply_entries,
    make_entries_permanent,
    resolve_entries,
    revert_entries,
    update_entry_films,
)
from recsite.member_data.matching import (
    get_current_film_ids,
    mark_waiting,
    match_rows,
    promote_delegated_rows,
    refresh_film_ids,
    resolve_delegated_rows,
)
from recsite.member_data.models import HistoryImport, ImportRow, Outcome
from recsite.member_data.parser import ParsedUpload, parse_sheets
from recsite.member_data.pending_films import assign_pending_films, get_or_create_films
from recsite.member_data.queries import get_mutable_state, insert_rows, update_rows
from recsite.member_data.sheets import storage
from recsite.member_data.sheets.mapping import map_sheet
from recsite.ratings.models import Rater
from recsite.tabular.options import ImportOptions

State = HistoryImport.State
MAX_ROWS_PER_MEMBER = 300_000
MAX_PREVIEWS = 5

EXPIRED_NOTE = f"Only your {MAX_PREVIEWS} newest previews are kept, and this one was not imported. Upload it again."
DISCARDED_NOTE = "You discarded this preview, and it was not imported."
DELETED_NOTE = "You had this import forgotten, which changed none of your ratings, diary and lists."
UNDONE_NOTE = (
    "Ratings, diary entries and list entries taken back: {change_count:,}. "
    "What you changed since, and what another import also holds, was left alone."
)


@contextmanager
def lock_member_imports(member: User) -> Iterator[None]:
    """Open a transaction that locks the `Rater` row of `member`, which serializes changes to their imports."""
    with transaction.atomic():
        Rater.objects.select_for_update(no_key=True).get(member=member)
        yield


def create_preview(member: User, upload: ParsedUpload) -> HistoryImport:
    """Match and save the rows of `upload` with their expected outcomes. No rating or list changes."""
    _check_row_limit(member, len(upload.rows))
    match_rows(member, upload.rows)
    with lock_member_imports(member):
        for expired_preview in member.history_imports.filter(state=State.PREVIEW).order_by("-id")[MAX_PREVIEWS - 1 :]:
            _mark_deleted(expired_preview, EXPIRED_NOTE)
        history_import = member.history_imports.create(name=upload.name, format=upload.format, notes=upload.notes)
        _save_preview(history_import, upload)
    return history_import


def remap_preview(history_import: HistoryImport, sheet_options: Sequence[ImportOptions]) -> None:
    """Replace the rows of a preview by parsing each of its custom sheets with the corresponding `sheet_options`."""
    if not (contents := storage.load_contents(history_import)):
        return
    if all(options.is_skipped for options in sheet_options):
        raise InputError("Every sheet would be left out. Keep one, or discard this preview.")
    upload = parse_sheets(history_import.name, list(map(map_sheet, contents, sheet_options, strict=True)))
    _check_row_limit(history_import.member, len(upload.rows))
    match_rows(history_import.member, upload.rows)
    with lock_member_imports(history_import.member):
        if _has_state(history_import, State.PREVIEW):
            _delete_rows(history_import)
            _set_state(history_import, State.PREVIEW, upload.notes)
            _save_preview(history_import, upload)


def resolve_outcomes(member: User, rows: Sequence[ImportRow]) -> None:
    """Set the outcome that each of an upload's `rows` would have if it were applied now. Nothing is saved."""
    resolve_conflicts(member, rows)
    resolve_entries(member, rows)


def confirm_import(history_import: HistoryImport) -> None:
    """Apply a preview atomically. Conflicts are resolved again, because the member's ratings may have changed."""
    with lock_member_imports(history_import.member):
        if _has_state(history_import, State.PREVIEW):
            if any(summary.mapping.questions for summary in storage.load_summaries(history_import)):
                raise InputError("Nothing was imported. Say first how to read your sheet.")
            _check_row_limit(history_import.member, history_import.rows.count())
            _create_own_films(history_import)
            rows = list((history_import.rows.filter(film__isnull=False) | history_import.rows.entries()).order_by("id"))
            stored_states = set(map(get_mutable_state, rows))
            apply_rows(history_import, rows)
            apply_entries(history_import.member, rows)
            update_rows(row for row in rows if get_mutable_state(row) not in stored_states)
            _set_state(history_import, State.DONE, history_import.notes)


def undo_import(history_import: HistoryImport) -> None:
    with lock_member_imports(history_import.member):
        if _has_state(history_import, State.DONE):
            change_count = revert_import(history_import) + revert_entries(history_import)
            _delete_rows(history_import)
            _set_state(history_import, State.UNDONE, [UNDONE_NOTE.format(change_count=change_count)])


def discard_preview(history_import: HistoryImport) -> bool:
    """Delete `history_import` unless it has been confirmed meanwhile. Return whether it is now deleted."""
    with lock_member_imports(history_import.member):
        if _has_state(history_import, State.PREVIEW):
            _mark_deleted(history_import, DISCARDED_NOTE)
        return _has_state(history_import, State.DELETED)


def delete_import(history_import: HistoryImport) -> None:
    """Delete a preview, or the rows and undo log of a confirmed import. The values that it wrote remain."""
    with lock_member_imports(history_import.member):
        if not discard_preview(history_import):
            make_values_permanent(history_import)
            make_entries_permanent(history_import)
            _mark_deleted(history_import, DELETED_NOTE)


def resolve_ambiguous_rows(history_import: HistoryImport, selections: Mapping[int, int | None]) -> None:
    """Apply `selections`, which maps a row id to the id of one of its candidates, or to None to exclude them all."""
    with lock_member_imports(history_import.member):
        rows = list(history_import.rows.filter(outcome=Outcome.AMBIGUOUS).order_by("id")) if selections else []
        selections = _extend_selections(rows, selections)
        rows = [row for row in rows if row.pk in selections]
        current_ids = get_current_film_ids([film_id for film_id in selections.values() if film_id])
        for row in rows:
            if (film_id := selections[row.pk]) is None:
                _exclude_films(row, row.candidate_ids or [])
            elif current_ids.get(film_id) in (row.candidate_ids or []):
                row.film_id, row.is_manual_match, row.candidate_ids = current_ids[film_id], True, None
        save_matches(history_import, rows)


def reject_match(history_import: HistoryImport, row_id: int) -> None:
    """Revert the approximate match of row `row_id`, which becomes UNMATCHED.

    So do the rows with the same `film_key`, which would otherwise keep the film rated or listed: those of
    `history_import`, and unless it is a preview, those of the member's other imports.
    """
    with lock_member_imports(history_import.member):
        row = history_import.rows.filter(pk=row_id, is_approximate=True).first()
        if row and row.film_id:
            imports = history_import.member.history_imports.filter(rows__film=row.film_id).distinct().order_by("id")
            for affected_import in imports if _has_state(history_import, State.DONE) else [history_import]:
                _revert_approximate_matches(affected_import, row.film_id, row.film_key)


def save_matches(history_import: HistoryImport, rows: Sequence[ImportRow]) -> None:
    """Save `rows`, which were waiting. Unless `history_import` is a preview, apply those that now have a film."""
    refresh_film_ids(rows)
    _save_rows(history_import, rows)
    if _has_state(history_import, State.DONE):
        for other_import, delegated_rows in resolve_delegated_rows(history_import, rows).items():
            _save_rows(other_import, delegated_rows)


def create_pending_film(member: User, title: str, year: int) -> Film:
    with lock_member_imports(member):
        return get_or_create_films(member, [ImportRow(title=title, year=year)])[0]


def create_unmatched_films(history_import: HistoryImport, row_ids: Collection[int] | None = None) -> int:
    """Create pending films for the unmatched rows in `row_ids` (default: all), and apply those rows.

    Return the number of rows in `history_import` with a pending film, so that a repeated call returns the same number.
    """
    with lock_member_imports(history_import.member):
        unmatched_rows = ImportRow.objects.filter(history_import=history_import, outcome=Outcome.UNMATCHED)
        addable_rows = unmatched_rows.confirmed().addable()
        # An unmatched row with a `message` is a series or a game, which is added only if it is in `row_ids`.
        rows = list(addable_rows.filter(message="") if row_ids is None else addable_rows)
        if row_ids is not None:
            film_keys = {row.film_key for row in rows if row.pk in row_ids}
            rows = [row for row in rows if row.film_key in film_keys]
        assign_pending_films(history_import.member, rows)
        save_matches(history_import, rows)
    return history_import.rows.filter(film__status=Film.Status.PENDING).count()


def _save_preview(history_import: HistoryImport, upload: ParsedUpload) -> None:
    refresh_film_ids(upload.rows)
    resolve_outcomes(history_import.member, upload.rows)
    for row in upload.rows:
        row.history_import_id = history_import.pk
    insert_rows(upload.rows)
    storage.insert_sheets(history_import, upload.sheets)


def _extend_selections(rows: Sequence[ImportRow], selections: Mapping[int, int | None]) -> dict[int, int | None]:
    """Apply each selection to the film's other rows, such as its viewings. A second rating must be of another film."""
    selected_rows = {row.film_key: row for row in rows if row.pk in selections}
    inferred = {
        row.pk: selections[source.pk]
        for row in rows
        if (source := selected_rows.get(row.film_key)) and (row.is_entry or row.kind != source.kind)
    }
    return inferred | dict(selections)


def _save_rows(history_import: HistoryImport, rows: Sequence[ImportRow]) -> None:
    if _has_state(history_import, State.DONE):
        apply_rows(history_import, rows)
        update_entry_films(history_import.member, rows)
        update_rows(rows)
        return
    resolve_conflicts(history_import.member, rows)
    update_rows(rows)
    if any(row.is_entry for row in rows):
        # Which entry a row names depends on the rows before it.
        entry_rows = list(history_import.rows.entries().order_by("id"))
        resolve_entries(history_import.member, entry_rows)
        update_rows(entry_rows)


def _revert_approximate_matches(history_import: HistoryImport, film_id: int, film_key: tuple[object, ...]) -> None:
    rows = list(history_import.rows.filter(film=film_id).order_by("id"))
    reverted_rows = [row for row in rows if row.is_approximate and row.film_key == film_key]
    kinds = {row.kind for row in reverted_rows if row.outcome != Outcome.DUPLICATE and not row.is_entry}
    for row in reverted_rows:
        _exclude_films(row, [film_id])
    update_entry_films(history_import.member, reverted_rows)
    update_rows(reverted_rows)
    for kind in kinds:
        # The remaining rows for this film are applied again, unless the member has overridden them all.
        if not _has_state(history_import, State.DONE) or revert_value(history_import, (kind, film_id)):
            _save_rows(history_import, [row for row in rows if row.kind == kind and row.film_id])


def _create_own_films(history_import: HistoryImport) -> None:
    """Create the films that the member had added to the exporting site. Above the limit, their rows are UNMATCHED."""
    own_film_rows = history_import.rows.filter(is_own_film=True, film=None)
    rows = list(own_film_rows.exclude(outcome=Outcome.REJECTED).order_by("id"))
    for row in rows:
        mark_waiting(row, [])
    try:
        assign_pending_films(history_import.member, rows)
    except InputError as error:
        history_import.notes = [*history_import.notes, f"The films of your own are under Not found. {error}"]
    update_rows(rows)


def _check_row_limit(member: User, new_row_count: int) -> None:
    stored_row_count = ImportRow.objects.filter(history_import__member=member).confirmed().count()
    if stored_row_count + new_row_count > MAX_ROWS_PER_MEMBER:
        raise InputError(f"Your imports would hold more than {MAX_ROWS_PER_MEMBER:,} rows. Forget an old one first.")


def _delete_rows(history_import: HistoryImport) -> None:
    update_rows(promote_delegated_rows(history_import))
    history_import.rows.all().delete()


def _mark_deleted(history_import: HistoryImport, note: str) -> None:
    _delete_rows(history_import)
    history_import.name = history_import.format = ""
    _set_state(history_import, State.DELETED, [note])


def _exclude_films(row: ImportRow, film_ids: list[int]) -> None:
    row.excluded_film_ids = [*(row.excluded_film_ids or []), *film_ids]
    mark_waiting(row, [])


def _has_state(history_import: HistoryImport, state: State) -> bool:
    """Query the stored state, which a concurrent request may have changed since `history_import` was loaded."""
    return HistoryImport.objects.filter(pk=history_import.pk, state=state).exists()


def _set_state(history_import: HistoryImport, state: State, notes: list[str]) -> None:
    # The stored sheets serve only the preview that ends here.
    history_import.sheets.all().delete()
    history_import.state, history_import.notes = state, notes
    history_import.save()
