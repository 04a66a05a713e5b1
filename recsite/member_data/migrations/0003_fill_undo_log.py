"""Build the undo log from the confirmed imports, whose rows record only the value that each was weighed against."""

from collections import defaultdict
from typing import Any

from django.db import migrations

WRITTEN = ("added", "replaced")
WAITING = ("doubtful", "unmatched")

# Stars, which are 0 for a list item, and a timestamp.
type Value = tuple[float, int | None]
# An upload's id, which is None for the member's own value, and a value.
type StackItem = tuple[int | None, Value]


def get_value(entry: Any) -> Value:
    return entry.stars or 0, entry.timestamp


def get_previous_value(entry: Any) -> Value | None:
    return (entry.stars_before, entry.timestamp_before) if entry.stars_before else None


def get_recency(item: StackItem) -> tuple[bool, int]:
    _, (_, timestamp) = item
    return timestamp is not None, timestamp or 0


def get_statement(entry: Any) -> tuple[object, ...]:
    return entry.kind, entry.title, entry.year, entry.movielens_id, entry.imdb_id, entry.tmdb_id, get_value(entry)


def resolve_delegated(entries: list[Any]) -> None:
    """Give a row that was left to an earlier import the film that the earlier row has found since."""
    owners = {get_statement(entry): entry for entry in reversed(entries) if entry.film_id}
    waiting = {get_statement(entry) for entry in entries if entry.outcome in WAITING}
    for entry in entries:
        statement = get_statement(entry)
        if entry.outcome == "unchanged" and not entry.film_id and statement in owners and statement not in waiting:
            owner = owners[statement]
            entry.film_id, entry.approximate, entry.chosen = owner.film_id, owner.approximate, owner.chosen
            if entry.stars:
                entry.stars_before, entry.timestamp_before = get_value(entry)
            entry.save()


def build_stack(entries: list[Any], current_value: Value, was_merged: bool) -> list[StackItem]:
    """Return the stack of one rating or list item, lowest first, by following the replacements back."""
    written = [entry for entry in entries if entry.outcome in WRITTEN]
    outranked = [entry for entry in entries if entry.outcome in ("kept", "unchanged")]
    stack: list[StackItem] = []
    value: Value | None = current_value
    while writer := next((entry for entry in reversed(written) if get_value(entry) == value), None):
        if writer.kind == "rating":
            losers = [entry for entry in outranked if get_previous_value(entry) == value]
        else:
            losers = [entry for entry in reversed(outranked) if entry.upload_id > writer.upload_id]
        stack[:0] = [(entry.upload_id, get_value(entry)) for entry in (*losers, writer)]
        written.remove(writer)
        value = get_previous_value(writer)
    if not stack:
        return []
    if value:
        stack.insert(0, (None, value))
    # After a merge, the other written rows are those of the duplicate. Otherwise the member has overridden them.
    for entry in reversed(written) if was_merged else ():
        stack.insert(0, (entry.upload_id, get_value(entry)))
        if previous_value := get_previous_value(entry):
            stack.insert(0, (None, previous_value))
    if entries[0].kind != "rating":
        return stack
    return sorted((item for item in stack if get_recency(item) <= get_recency(stack[-1])), key=get_recency)


def fill_undo_log(apps: Any, schema_editor: Any) -> None:
    entry_model, revision_model = apps.get_model("histories", "Entry"), apps.get_model("histories", "Revision")
    confirmed = apps.get_model("histories", "HistoryImport").objects.filter(state="done")
    merged_films = apps.get_model("catalog", "Film").objects.filter(status="merged")
    merge_target_ids = set(merged_films.values_list("merged_into", flat=True))
    for member_id in set(confirmed.values_list("member", flat=True)):
        ratings = apps.get_model("ratings", "Rating").objects.filter(rater__member=member_id)
        marks = apps.get_model("ratings", "Mark").objects.filter(member=member_id)
        current_values = {("rating", row.film_id): (row.half_stars / 2, row.timestamp) for row in ratings}
        current_values |= {(row.kind, row.film_id): (0, row.timestamp) for row in marks}
        entries = list(entry_model.objects.filter(upload__in=confirmed.filter(member=member_id)).order_by("id"))
        resolve_delegated(entries)
        entries_by_key = defaultdict(list)
        for entry in entries:
            entries_by_key[entry.kind, entry.film_id].append(entry)
        revision_model.objects.bulk_create(
            revision_model(
                member_id=member_id, kind=kind, film_id=film_id, upload_id=upload_id, stars=stars, timestamp=timestamp
            )
            for (kind, film_id), value in current_values.items()
            for upload_id, (stars, timestamp) in build_stack(
                entries_by_key[kind, film_id], value, film_id in merge_target_ids
            )
        )


class Migration(migrations.Migration):
    dependencies = [("histories", "0002_undo_log"), ("ratings", "0001_initial")]

    operations = [migrations.RunPython(fill_undo_log, migrations.RunPython.noop)]
