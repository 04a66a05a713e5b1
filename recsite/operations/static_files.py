"""Serves the static files from their source directories, versioned and compressed, so that there is no build step."""

import gzip
import re
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import patch_vary_headers
from whitenoise.middleware import WhiteNoiseMiddleware

from recsite.core.static_version import VERSION_LENGTH

VERSIONED_PREFIX_PATTERN = re.compile(rf"^/static/[0-9a-f]{{{VERSION_LENGTH}}}/")
ACCEPTS_GZIP_PATTERN = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))")
COMPRESSIBLE_SUFFIXES = (".css", ".js", ".svg", ".map")
IMMUTABLE_CACHE_CONTROL = f"public, max-age={365 * 24 * 3600}, immutable"


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """A URL with another version, as in a page from before an upgrade, or with none is cached only briefly."""

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not (request.path_info.startswith(self.static_prefix) and (static_file := self._find_file(request))):
            return cast("HttpResponseBase", self.get_response(request))
        response: HttpResponseBase = self.serve(static_file, request)
        if request.path_info.endswith(COMPRESSIBLE_SUFFIXES):
            response = _compress_response(request, response)
            patch_vary_headers(response, ["Accept-Encoding"])
        # With DEBUG on, files change while the server, and so the version, stays.
        if request.path_info.startswith(settings.STATIC_URL) and response.has_header("ETag") and not settings.DEBUG:
            response["Cache-Control"] = IMMUTABLE_CACHE_CONTROL
        return response

    def _find_file(self, request: HttpRequest) -> object:
        url = VERSIONED_PREFIX_PATTERN.sub(self.static_prefix, request.path_info)
        return self.find_file(url) if self.autorefresh else self.files.get(url)


def _compress_response(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """WhiteNoise serves only files that a build step has compressed. HEAD, 206 and 304 responses are left alone."""
    file = getattr(response, "file_to_stream", None)
    accepts_gzip = ACCEPTS_GZIP_PATTERN.search(request.headers.get("Accept-Encoding", ""))
    if not (file and accepts_gzip and response.status_code == HTTPStatus.OK):
        return response
    file.close()
    content = _compress_file(file.name, response["ETag"])
    return HttpResponse(
        content, headers={**response.headers, "Content-Encoding": "gzip", "Content-Length": len(content)}
    )


@cache
def _compress_file(path: str, etag: str) -> bytes:
    """`etag` is only part of the cache key."""
    return gzip.compress(Path(path).read_bytes(), compresslevel=6)
