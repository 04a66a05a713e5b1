"""Adapt granian's RSGI interface to Django's WSGI handler, so that no thread waits for a slow client.

An ordinary request is handled entirely in granian's thread, because each switch of thread adds latency. Whatever would
wait for the client continues as a coroutine on an event loop.
"""

import asyncio
import logging
import sys
import threading
from collections.abc import Awaitable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http import HTTPStatus
from io import BytesIO
from typing import Any, cast
from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.db import Error as DatabaseError
from django.db import close_old_connections
from django.http import HttpResponse
from granian.rsgi import HTTPProtocol, Scope
from granian.rsgi.impl import SyncRSGIApp

from recsite.accounts import limits
from recsite.accounts.middleware import enforce_access
from recsite.operations.server import spooling, transport

logger = logging.getLogger(__name__)

# These run Django for the requests whose body was received on the event loop.
DEFERRED_THREAD_COUNT = 4
# Each may hold `spooling.MAX_MEMORY_BYTES` of memory, and granian's backpressure does not count them.
MAX_PENDING_BODIES = 1024
# A form's body normally arrives with its headers.
INLINE_READ_TIMEOUT_SECONDS = 0.005

# The part of a request that remains to be done on the event loop, if any.
type Continuation = Awaitable[None] | None


class Gateway(SyncRSGIApp):
    """Unlike its base class, this keeps a request open after `on_request` has returned."""

    def __init__(self, handler: WSGIHandler, access_log_format: str | None) -> None:
        super().__init__(handler, access_log_format)  # type: ignore[no-untyped-call]
        self._handler = handler
        self._executor = ThreadPoolExecutor(DEFERRED_THREAD_COUNT)
        self._pending_body_count = 0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def on_request(self, protocol: HTTPProtocol, scope: Scope) -> None:
        continuation = None
        try:
            environ = build_environ(scope)
            # granian omits a non-ASCII value, and with it the client's address that a proxy appended to that value.
            if "x-forwarded-for" in scope.headers and "HTTP_X_FORWARDED_FOR" not in environ:
                _send_error(protocol, HTTPStatus.BAD_REQUEST, "The X-Forwarded-For header must be ASCII.")
            else:
                continuation = self._dispatch_request(environ, protocol)
        finally:
            if continuation:
                asyncio.run_coroutine_threadsafe(_finish_request(continuation, protocol), self._loop)
            else:
                protocol.close()

    def _dispatch_request(self, environ: WSGIEnvironment, protocol: HTTPProtocol) -> Continuation:
        is_chunked = environ.pop("HTTP_TRANSFER_ENCODING", None) is not None
        declared_size = 0 if is_chunked else int(environ.get("CONTENT_LENGTH", 0))
        if is_chunked or declared_size > spooling.MAX_MEMORY_BYTES:
            return self._receive_large_body(environ, protocol, declared_size, _get_body_limit(environ))
        if declared_size:
            read_operation = transport.Operation(protocol.read)
            try:
                environ["wsgi.input"] = BytesIO(*read_operation.future.result(INLINE_READ_TIMEOUT_SECONDS))
            except TimeoutError, ConnectionError:
                return self._receive_small_body(environ, protocol, read_operation)
        return self._call_handler(environ, protocol)

    async def _receive_small_body(
        self, environ: WSGIEnvironment, protocol: HTTPProtocol, read_operation: transport.Operation
    ) -> None:
        with self._count_pending_body():
            environ["wsgi.input"] = BytesIO(
                *await transport.wait_for_read(read_operation, transport.READ_TIMEOUT_SECONDS)
            )
            await self._call_handler_in_thread(environ, protocol)

    async def _receive_large_body(
        self, environ: WSGIEnvironment, protocol: HTTPProtocol, declared_size: int, max_bytes: int
    ) -> None:
        with self._count_pending_body():
            chunks = transport.read_chunks(protocol)
            with _report_body_error(protocol):
                async with spooling.spool_body(chunks, declared_size, max_bytes) as (body, size):
                    environ |= {"wsgi.input": body, "CONTENT_LENGTH": str(size)}
                    await self._call_handler_in_thread(environ, protocol)
            await transport.discard_chunks(chunks)

    @contextmanager
    def _count_pending_body(self) -> Iterator[None]:
        if self._pending_body_count >= MAX_PENDING_BODIES:
            raise transport.BodyError(HTTPStatus.SERVICE_UNAVAILABLE, "Too many requests are in progress.")
        self._pending_body_count += 1
        try:
            yield
        finally:
            self._pending_body_count -= 1

    async def _call_handler_in_thread(self, environ: WSGIEnvironment, protocol: HTTPProtocol) -> None:
        if continuation := await self._loop.run_in_executor(self._executor, self._call_handler, environ, protocol):
            await continuation

    def _call_handler(self, environ: WSGIEnvironment, protocol: HTTPProtocol) -> Continuation:
        headers: transport.Headers = []
        response: Any = self._handler(environ, cast("Any", lambda _, all_headers: headers.extend(all_headers)))
        if getattr(response, "file_to_stream", None) and int(response.get("Content-Length", 0)) > transport.BLOCK_BYTES:
            return transport.stream_response(protocol, response.status_code, headers, response.file_to_stream)
        with closing(response):
            content = response.getvalue()
        if len(content) > transport.BLOCK_BYTES:
            return transport.stream_response(protocol, response.status_code, headers, BytesIO(content))
        protocol.write_bytes(response.status_code, headers, content)
        return None


async def _finish_request(continuation: Awaitable[None], protocol: HTTPProtocol) -> None:
    with closing(protocol):
        try:
            with _report_body_error(protocol):
                await continuation
        except Exception:
            logger.exception("The request failed outside Django.")


@contextmanager
def _report_body_error(protocol: HTTPProtocol) -> Iterator[None]:
    try:
        yield
    except transport.BodyError as error:
        _send_error(protocol, error.status, str(error))


def _send_error(protocol: HTTPProtocol, status: HTTPStatus, message: str) -> None:
    protocol.write_str(status, [("Content-Type", "text/plain; charset=utf-8"), ("Connection", "close")], f"{message}\n")


def build_environ(scope: Scope) -> WSGIEnvironment:
    server_name, _, server_port = scope.server.rpartition(":")
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": server_name,
        "SERVER_PORT": server_port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        # X_Forwarded_For would get the same key as X-Forwarded-For, and a proxy passes it on unchanged.
        if "_" in name:
            continue
        key = name.upper().replace("-", "_")
        if key not in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            key = f"HTTP_{key}"
            if key in environ:
                value = f"{environ[key]}{'; ' if key == 'HTTP_COOKIE' else ','}{value}"
        environ[key] = value
    return environ


def _get_body_limit(environ: WSGIEnvironment) -> int:
    """Authenticate from the headers alone, and return the size limit that the limits middleware will apply."""
    request = WSGIRequest(environ.copy())
    close_old_connections()
    try:
        SessionMiddleware(AuthenticationMiddleware(cast("Any", enforce_access(lambda _: HttpResponse()))))(request)
        return limits.get_max_body_bytes(request)
    except DatabaseError:
        return settings.DATA_UPLOAD_MAX_MEMORY_SIZE
