"""The two queries of every signed-in request, in raw SQL to avoid the ORM's query compilation time."""

from django.db import connection
from django.utils import timezone

from recsite.accounts.models import User
from recsite.core import sql

SESSION_QUERY = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"
# In the model's field order, as `from_db` requires. The other fields are deferred.
USER_FIELDS = ("id", "password", "is_superuser", "username", "is_staff", "is_active")
USER_QUERY = f"SELECT {', '.join(USER_FIELDS)} FROM accounts_user WHERE id = %s AND is_active"


def get_session_data(session_key: str | None) -> str | None:
    """Return the encoded data of a session, or None if it is unknown or expired."""
    rows = sql.fetch_rows(SESSION_QUERY, [session_key, connection.ops.adapt_datetimefield_value(timezone.now())])
    return rows[0][0] if rows else None


def get_active_user(user_id: int) -> User | None:
    for pk, password, is_superuser, username, is_staff, _ in sql.fetch_rows(USER_QUERY, [user_id]):
        return User.from_db("default", USER_FIELDS, (pk, password, bool(is_superuser), username, bool(is_staff), True))
    return None
