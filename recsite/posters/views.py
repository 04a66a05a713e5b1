import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.views.decorators.http import require_safe

from recsite.posters import services, storage

KEY_PATTERN = re.compile(rf"[0-9a-f]{{{storage.KEY_LENGTH}}}")
MAX_AGE_SECONDS = 365 * 24 * 3600


@require_safe
def serve_poster(request: HttpRequest, key: str) -> HttpResponse:
    """On a private site, `enforce_access` has required a member, and no shared cache may keep the response."""
    if not KEY_PATTERN.fullmatch(key):
        return HttpResponseNotFound()
    try:
        content = storage.get_poster_path(key).read_bytes()
    except FileNotFoundError:
        services.handle_missing_file(key)
        return HttpResponseNotFound()
    scope = "private" if settings.ACCESS == "private" else "public"
    return HttpResponse(
        content, "image/webp", headers={"Cache-Control": f"{scope}, max-age={MAX_AGE_SECONDS}, immutable"}
    )
