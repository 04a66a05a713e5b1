"""Signal receivers that keep ratings consistent with users and films. `RatingsConfig.ready` connects them."""

from collections.abc import Collection
from itertools import batched

from recsite.accounts.models import User
from recsite.jobs.queue import enqueue_job
from recsite.ratings.aggregates import refresh_aggregates
from recsite.ratings.models import FilmFlag, ImportedHistogram, Rater, Rating
from recsite.ratings.services import set_privacy

RATINGS_PER_STATEMENT = 5000


def create_rater(instance: User, created: bool, raw: bool, **_: object) -> None:
    # A restored dump (`raw`) contains its own raters.
    if created and not raw:
        Rater.objects.create(member=instance)


def apply_saved_privacy(instance: User, raw: bool, update_fields: Collection[str] | None, **_: object) -> None:
    """Runs on `pre_save`, so that no form or command can change `privacy` without the effects of `set_privacy`."""
    if instance.pk and not raw and (update_fields is None or "privacy" in update_fields):
        set_privacy(instance, instance.privacy)


def withdraw_member_contributions(instance: User, **_: object) -> None:
    """Runs on `pre_delete`, in the deletion's transaction, so the jobs start only once the member is gone."""
    set_privacy(instance, User.Privacy.PRIVATE)
    enqueue_job("delete_orphaned_films")


def merge_ratings_and_flags(kept: int, merged: int, **_: object) -> None:
    _move_ratings(kept, merged)
    _move_flags(kept, merged)
    refresh_aggregates([kept, merged])
    ImportedHistogram.objects.filter(film=merged).delete()


def _move_ratings(kept_id: int, merged_id: int) -> None:
    """Keep each rater's newer rating. A dated rating is newer than an undated one, and a tie goes to `kept_id`."""
    rows = Rating.objects.for_films([kept_id, merged_id]).values_list("id", "rater", "film", "timestamp")
    oldest_first = sorted(rows, key=lambda row: (row[3] is not None, row[3], row[2] == kept_id))
    newest_by_rater = {rater_id: (pk, film_id) for pk, rater_id, film_id, _ in oldest_first}
    superseded_ids = [pk for pk, rater_id, _, _ in oldest_first if newest_by_rater[rater_id][0] != pk]
    moved_ids = [pk for pk, film_id in newest_by_rater.values() if film_id == merged_id]
    for rating_ids in batched(superseded_ids, RATINGS_PER_STATEMENT):
        Rating.objects.filter(pk__in=rating_ids).delete()
    for rating_ids in batched(moved_ids, RATINGS_PER_STATEMENT):
        Rating.objects.filter(pk__in=rating_ids).update(film=kept_id)


def _move_flags(kept_id: int, merged_id: int) -> None:
    flags = FilmFlag.objects.filter(film=merged_id)
    copies = [
        FilmFlag(member_id=flag.member_id, kind=flag.kind, timestamp=flag.timestamp, film_id=kept_id) for flag in flags
    ]
    FilmFlag.objects.bulk_create(copies, ignore_conflicts=True)
    flags.delete()
