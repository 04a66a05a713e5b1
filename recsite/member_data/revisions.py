"""The undo log: for each rating or list item that an import supplies, a stack of the values from all sources.

A stack is sorted by precedence, so its last item is the member's current value. Undoing an import removes its items
from every stack, which gives the state that the member would have without that import, in any order of undos.

Ratings and lists are edited elsewhere without updating this log. An edit shows as a current value that differs from
the top of the stack; such a stack is stale, and is replaced by the current value alone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import batched
from typing import NamedTuple

from recsite.accounts.models import User
from recsite.catalog.matching import VALUES_PER_QUERY
from recsite.core import bulk, sql
from recsite.member_data.models import VALUE_KINDS, Kind, Revision
from recsite.ratings.models import Rating
from recsite.ratings.services import TimestampedRating

REVISION_COLUMNS = ["member_id", "kind", "film_id", "history_import_id", "stars", "timestamp"]
DELETE_STACK_SQL = "DELETE FROM histories_revision WHERE member_id = %s AND kind = %s AND film_id = %s"

# `(kind, film_id)`, which identifies one rating or list item of a member.
type ValueKey = tuple[str, int]


class StackItem(NamedTuple):
    # None for a value that no undo removes: the member's own, or a deleted import's.
    import_id: int | None
    value: TimestampedRating


type Stack = list[StackItem]


def get_recency(value: TimestampedRating) -> tuple[bool, int]:
    """Return a sort key from old to new. A dated rating counts as newer than an undated one."""
    return value.timestamp is not None, value.timestamp or 0


def get_top_value(stack: Stack) -> TimestampedRating | None:
    return stack[-1].value if stack else None


def push_item(kind: str, stack: Stack, item: StackItem) -> Stack:
    """Return `stack` with `item`. A rating has precedence unless it is older; a list item keeps its timestamp."""
    return combine_stacks(kind, stack, [item]) if kind == Kind.RATING else combine_stacks(kind, [item], stack)


def combine_stacks(kind: str, lower: Stack, upper: Stack) -> Stack:
    """Return one stack in which `upper` has precedence, except over newer ratings."""
    items = [*lower, *upper]
    return sorted(items, key=lambda item: get_recency(item.value)) if kind == Kind.RATING else items


def load_current_values(member: User, keys: Collection[ValueKey]) -> dict[ValueKey, TimestampedRating]:
    """Return the member's values for the films of `keys`. The ratings stay locked until the transaction ends."""
    values: dict[ValueKey, TimestampedRating] = {}
    for film_ids in _batch_film_ids(keys):
        ratings = Rating.objects.filter(rater=member.rater, film__in=film_ids).select_for_update()
        for film_id, half_stars, timestamp in ratings.values_list("film", "half_stars", "timestamp"):
            values[Kind.RATING, film_id] = TimestampedRating(half_stars / 2, timestamp)
        for kind, film_id, timestamp in member.film_flags.filter(film__in=film_ids).values_list(
            "kind", "film", "timestamp"
        ):
            values[kind, film_id] = TimestampedRating(0, timestamp)
    return values


def load_stacks(member: User, keys: Collection[ValueKey]) -> dict[ValueKey, Stack]:
    """Return the stack of each of `keys`. Its top is the member's current value, and it is empty if there is none."""
    current_values, stored_stacks = load_current_values(member, keys), defaultdict[ValueKey, Stack](list)
    for film_ids in _batch_film_ids(keys):
        rows = (
            Revision.objects.filter(member=member, film__in=film_ids).order_by("id").values_list(*REVISION_COLUMNS[1:])
        )
        for kind, film_id, import_id, stars, timestamp in rows:
            stored_stacks[kind, film_id].append(StackItem(import_id, TimestampedRating(stars, timestamp)))
    return {key: _replace_if_stale(stored_stacks[key], current_values.get(key)) for key in keys}


def save_stacks(member: User, stacks: Mapping[ValueKey, Stack]) -> None:
    sql.execute_many(DELETE_STACK_SQL, [(member.pk, *key) for key in stacks])
    rows = (
        (member.pk, *key, item.import_id, *item.value) for key, stack in stacks.items() for item in _prune_stack(stack)
    )
    bulk.insert_rows(Revision, REVISION_COLUMNS, [value for row in rows for value in row])


def merge_stacks(kept: int, merged: int, **_: object) -> None:
    """Combine the stacks of two films by the rules of `merge_films`, which is about to delete the superseded values."""
    member_ids = Revision.objects.filter(film__in=[kept, merged]).values("member")
    keys = [(kind, film_id) for kind in VALUE_KINDS for film_id in (kept, merged)]
    for member in User.objects.filter(pk__in=member_ids).select_related("rater"):
        stacks = load_stacks(member, keys)
        for kind in VALUE_KINDS:
            stacks[kind, kept] = combine_stacks(kind, stacks[kind, merged], stacks[kind, kept])
            stacks[kind, merged] = []
        save_stacks(member, stacks)


def _replace_if_stale(stack: Stack, current_value: TimestampedRating | None) -> Stack:
    if get_top_value(stack) == current_value:
        return stack
    return [StackItem(None, current_value)] if current_value else []


def _prune_stack(stack: Stack) -> Stack:
    """Drop the items that no undo can restore: those under a permanent item, and all if it is the top."""
    start_index = max((index for index, item in enumerate(stack) if item.import_id is None), default=0)
    return stack[start_index:] if stack and stack[-1].import_id else []


def _batch_film_ids(keys: Collection[ValueKey]) -> Iterator[tuple[int, ...]]:
    return batched(sorted({film_id for _, film_id in keys}), VALUES_PER_QUERY)
