"""The jobs that retry waiting rows and follow feeds."""

from contextlib import suppress

from recsite.catalog.matching import Matcher
from recsite.catalog.models import Film
from recsite.core.http import DeferredError, HttpClient
from recsite.diary.models import Viewing
from recsite.lists.models import ListItem
from recsite.lists.services import assign_list_item_film
from recsite.member_data.feeds import services as feeds
from recsite.member_data.feeds.schedule import enqueue_due_feeds, get_due_subscriptions
from recsite.member_data.matching import build_matcher, mark_collisions_ambiguous, mark_waiting, match_row
from recsite.member_data.models import HistoryImport, ImportRow, MatchRule, Outcome
from recsite.member_data.queries import get_mutable_state
from recsite.member_data.services import lock_member_imports, save_matches

FEEDS_PER_JOB = 30


def retry_waiting_rows() -> None:
    import_ids = ImportRow.objects.waiting().values("history_import")
    for history_import in HistoryImport.objects.filter(pk__in=import_ids).select_related("member").order_by("id"):
        matcher = build_matcher(list(history_import.rows.waiting()), Film.objects.listed())
        # Matching is slow and seldom changes a row, so it runs first without the lock, which blocks other writers.
        if _rematch_waiting_rows(history_import, matcher):
            with lock_member_imports(history_import.member):
                save_matches(history_import, _rematch_waiting_rows(history_import, matcher))
    _match_detached_entries()


def follow_feeds() -> None:
    """Check a few feeds, and queue the rest as another job. If Letterboxd asks for a long pause, they wait a day."""
    with HttpClient(feeds.POLICY) as client, suppress(DeferredError):
        for subscription in get_due_subscriptions()[:FEEDS_PER_JOB]:
            feeds.check_feed(client, subscription)
        enqueue_due_feeds()


def _match_detached_entries() -> None:
    """Match the entries without a film whose import was forgotten. No receipt lists them, so a match must be exact."""
    for model, link_field in ((Viewing, "viewing"), (ListItem, "list_item")):
        linked_ids = ImportRow.objects.filter(**{f"{link_field}__isnull": False}).values(link_field)
        entries = list(model.objects.filter(film=None).exclude(pk__in=linked_ids))
        rows = [
            ImportRow(
                title=entry.title,
                year=entry.year,
                imdb_id=entry.imdb_id,
                tmdb_id=entry.tmdb_id,
                match_rule=MatchRule.EXACT,
            )
            for entry in entries
        ]
        matcher = build_matcher(rows, Film.objects.listed())
        for entry, row in zip(entries, rows, strict=True):
            match_row(row, matcher)
            if row.film_id and model is ListItem:
                assign_list_item_film(entry.pk, row.film_id)
            elif row.film_id:
                Viewing.objects.filter(pk=entry.pk).update(film=row.film_id)


def _rematch_waiting_rows(history_import: HistoryImport, matcher: Matcher) -> list[ImportRow]:
    """Match the waiting rows again, and return those that changed, unsaved."""
    rows = list(history_import.rows.waiting().order_by("id"))
    stored_states = set(map(get_mutable_state, rows))
    for row in rows:
        match_row(row, matcher)
        # An approximate match does not resolve an ambiguous row, which awaits the member's selection.
        if row.film_id and row.is_approximate and row.outcome == Outcome.AMBIGUOUS:
            mark_waiting(row, [row.film_id])
    mark_collisions_ambiguous(rows)
    return [row for row in rows if get_mutable_state(row) not in stored_states]
