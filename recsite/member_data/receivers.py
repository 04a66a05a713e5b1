"""The signal receivers that update import rows when films are added, merged or deleted."""

from django.db.models import Q

from recsite.catalog.models import Film
from recsite.diary.models import Viewing
from recsite.jobs.queue import enqueue_job
from recsite.lists.models import ListItem
from recsite.member_data.models import ImportRow, Outcome
from recsite.member_data.queries import update_rows


def enqueue_retry(**_: object) -> None:
    """Enqueue `retry_waiting_rows`. Its duration grows with all members' waiting rows, so no request runs it."""
    if any(
        rows.exists()
        for rows in (ImportRow.objects.waiting(), Viewing.objects.filter(film=None), ListItem.objects.filter(film=None))
    ):
        enqueue_job("retry_waiting_rows")


def repoint_merged_film(kept: int, merged: int, **_: object) -> None:
    """Replace the film id `merged` with `kept` in all import rows."""
    ImportRow.objects.filter(film=merged).update(film=kept)
    # The substring lookup is only a prefilter: SQLite has no containment lookup for JSON.
    may_contain_id = Q(candidate_ids__icontains=merged) | Q(excluded_film_ids__icontains=merged)
    rows = list(ImportRow.objects.waiting().filter(may_contain_id))
    for row in rows:
        row.candidate_ids = _replace_film_id(row.candidate_ids, merged, kept)
        row.excluded_film_ids = _replace_film_id(row.excluded_film_ids, merged, kept)
    update_rows(rows)
    enqueue_retry()


def detach_deleted_film(instance: Film, **_: object) -> None:
    """Clear the match of the rows whose film is about to be deleted. The rows of a preview become UNMATCHED.

    Those of a confirmed import become FILM_DELETED and are not retried: a film can be deleted only after the member
    has removed the imported value.
    """
    rows = ImportRow.objects.filter(film=instance)
    cleared_fields = {
        "film": None,
        "is_approximate": False,
        "is_manual_match": False,
        "previous_stars": None,
        "previous_timestamp": None,
    }
    rows.confirmed().update(outcome=Outcome.FILM_DELETED, **cleared_fields)
    rows.update(outcome=Outcome.UNMATCHED, **cleared_fields)


def _replace_film_id(film_ids: list[int] | None, old_id: int, new_id: int) -> list[int] | None:
    return film_ids and list(dict.fromkeys(new_id if film_id == old_id else film_id for film_id in film_ids))
