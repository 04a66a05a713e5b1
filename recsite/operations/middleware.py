"""`/healthz`. As the first middleware, it is exempt from host validation, the HTTPS redirect and access control."""

from django.db import Error as DatabaseError
from django.http import HttpResponse

from recsite.accounts.auth import Handler
from recsite.core import sql
from recsite.engines.registry import ENGINES


def handle_health_checks(get_response: Handler) -> Handler:
    return lambda request: _check_health() if request.path == "/healthz" else get_response(request)


def _check_health() -> HttpResponse:
    try:
        sql.fetch_rows("SELECT 1 FROM django_migrations LIMIT 1")
    except DatabaseError:
        return _build_response("The database does not respond.", 503)
    for engine in ENGINES.values():
        engine.model_store.get_model()
    return _build_response("ok", 200)


def _build_response(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", "text/plain", status, headers={"Cache-Control": "no-store"})
