"""The cleanup job that follows the deletion of a member."""

from contextlib import suppress

from django.db import connection
from django.db.models import ProtectedError

from recsite.catalog.models import Film
from recsite.core import sql
from recsite.core.bulk import WriteThrottle


def delete_orphaned_films() -> None:
    """Delete the pending films of deleted members. Each deletion scans the ratings table, so this is a job."""
    throttle = WriteThrottle()
    for film in Film.objects.filter(status=Film.Status.PENDING, added_by=None):
        # A film that staff moved back to pending is protected if other members have rated or flagged it.
        with suppress(ProtectedError), throttle.open_transaction():
            film.delete()
    # The write-ahead log still contains the deleted rows. SQLite cannot checkpoint it inside a transaction.
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        sql.fetch_rows("PRAGMA wal_checkpoint(TRUNCATE)")
