"""Delete the records that identify a member but have no foreign key to them, so that no cascade reaches them."""

from itertools import batched

from axes.models import AccessAttempt
from django.contrib.admin.models import LogEntry
from django.contrib.auth import SESSION_KEY
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session

from recsite.accounts.counters import delete_member_counters
from recsite.accounts.models import User
from recsite.accounts.sessions import SessionStore

DELETE_BATCH_SIZE = 500


def delete_member_records(instance: User, **_: object) -> None:
    """A `post_delete` receiver. The admin logs a deletion before it happens, so that entry is deleted too."""
    delete_member_counters(instance.pk)
    AccessAttempt.objects.filter(username__iexact=instance.username).delete()
    LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(User), object_id=str(instance.pk)).delete()
    _delete_sessions(instance.pk)


def _delete_sessions(member_id: int) -> None:
    """The member's id is only in a session's signed data, so each session is decoded."""
    store, rows = SessionStore(), Session.objects.values_list("session_key", "session_data").iterator()
    session_keys = [key for key, data in rows if store.decode(data).get(SESSION_KEY) == str(member_id)]
    for batch in batched(session_keys, DELETE_BATCH_SIZE):
        Session.objects.filter(session_key__in=batch).delete()
