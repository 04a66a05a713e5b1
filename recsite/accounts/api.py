from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer


class TokenAuth(HttpBearer):
    """Requires a bearer token. A session is insufficient, because the endpoints have no CSRF check."""

    def authenticate(self, request: HttpRequest, token: str) -> object:
        # `middleware.enforce_access` has rejected an invalid token, and set `request.user` to a valid one's owner.
        return request.user if request.user.is_authenticated else None


@contextmanager
def translate_validation_error() -> Iterator[None]:
    """Answer a service's `ValidationError` with 422."""
    try:
        yield
    except ValidationError as error:
        raise HttpError(422, error.messages[0]) from None
