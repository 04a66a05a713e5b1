"""The session engine and authentication backend. Stored sessions depend on both class names."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db

from recsite.accounts.models import User
from recsite.accounts.queries import get_active_user, get_session_data


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        session_data = get_session_data(self.session_key)
        return super().load() if session_data is None else self.decode(session_data)


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return get_active_user(user_id)
