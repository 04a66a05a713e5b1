"""The client for outside services: one request at a time across processes, paced, retried and bounded in size."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management.base import CommandError

from recsite.core import locks

MAX_RETRY_AFTER_SECONDS = 7 * 24 * 3600
CONNECT_TIMEOUT_SECONDS = 15


class HttpError(CommandError):
    """A request has failed. `status` is that of the last response, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TransientError(HttpError):
    """A repeated request may succeed."""


class ThrottledError(TransientError):
    """The service has asked the client to slow down."""


class DeferredError(HttpError):
    """The service may not be called before the Unix time `retry_at`, which is too far away to wait for."""

    def __init__(self, host: str, retry_at: float) -> None:
        super().__init__(f"{host} may not be called for another {retry_at - time.time():,.0f} seconds.")
        self.retry_at = retry_at


class Response(NamedTuple):
    host: str
    status: int
    headers: Mapping[str, str]
    content: bytes
    # False if the body was cut off, by the server or by the timeout.
    is_complete: bool = True


@dataclass(frozen=True, kw_only=True)
class ServicePolicy:
    """The limits of one service. All clients with the same `name`, in any process, share its turn and its pauses."""

    name: str
    min_interval_seconds: float = 1
    # A request that takes over `slow_request_seconds` is followed by `slow_pause_seconds`.
    slow_request_seconds: float = 1
    slow_pause_seconds: float = 0
    timeout_seconds: float = 30
    max_response_bytes: int = 8 * 2**20
    max_attempts: int = 4
    max_throttled_attempts: int = 20
    # Doubles with each failure, unless the response has `Retry-After`.
    backoff_seconds: float = 5
    # A longer pause raises `DeferredError`.
    max_wait_seconds: float = 120


def check_response(response: Response) -> Response:
    """Return `response` if it is a complete 200. Otherwise raise the `HttpError` that its status implies."""
    message = f"{response.host} responded with HTTP {response.status}."
    if response.status == HTTPStatus.TOO_MANY_REQUESTS:
        raise ThrottledError(message, response.status)
    if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise TransientError(message, response.status)
    if response.status != HTTPStatus.OK:
        raise HttpError(message, response.status)
    if not response.is_complete:
        raise TransientError(f"The response from {response.host} was cut off.", response.status)
    return response


class HttpClient:
    """A context manager. It never follows a redirect, so it calls no host but the one that the caller has checked."""

    def __init__(self, policy: ServicePolicy, contact: str = "") -> None:
        import httpx2  # Slow to import, and every command imports this module.

        self.policy = policy
        self._pause_path = Path(settings.DATA_DIR, "locks", f"http-{policy.name}.next")
        comment = f" ({contact})" if contact else ""
        user_agent = f"recsite/{version('recsite')}{comment} httpx2/{httpx2.__version__}"
        self._client = httpx2.Client(
            headers={"User-Agent": user_agent, "Accept-Encoding": "gzip"},
            timeout=httpx2.Timeout(policy.timeout_seconds, connect=CONNECT_TIMEOUT_SECONDS),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def fetch[Result](
        self,
        url: str,
        parse: Callable[[Response], Result],
        parameters: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Result:
        """GET `url` and return `parse(response)`, retrying while either raises `TransientError`.

        `parse` receives every response, whatever its status. It is `check_response`, or usually starts by calling it.
        """
        failure_count = throttled_count = 0
        while True:
            try:
                return self._attempt_request(url, parse, parameters, headers, failure_count)
            except ThrottledError:
                throttled_count += 1
                if throttled_count >= self.policy.max_throttled_attempts:
                    raise
            except TransientError:
                failure_count += 1
                if failure_count >= self.policy.max_attempts:
                    raise

    def _attempt_request[Result](
        self,
        url: str,
        parse: Callable[[Response], Result],
        parameters: Mapping[str, str | int] | None,
        headers: Mapping[str, str] | None,
        failure_count: int,
    ) -> Result:
        policy = self.policy
        # A file lock on either database: an advisory lock would open a connection for each request.
        with locks.acquire_lock(f"http-{policy.name}", backend=locks.open_file_lock):
            self._wait_for_turn(urlsplit(url).netloc)
            started_at, retry_after_seconds = time.time(), None
            pause_seconds = policy.backoff_seconds * 2**failure_count
            try:
                response = self._send_request(url, parameters, headers)
                retry_after_seconds = _parse_retry_after(response.headers.get("Retry-After", ""))
                result = parse(response)
                pause_seconds = 0
                return result
            finally:
                ended_at = time.time()
                if retry_after_seconds is not None:
                    pause_seconds = retry_after_seconds
                if ended_at - started_at > policy.slow_request_seconds:
                    pause_seconds = max(pause_seconds, policy.slow_pause_seconds)
                self._save_next_start(max(ended_at + pause_seconds, started_at + policy.min_interval_seconds))

    def _wait_for_turn(self, host: str) -> None:
        next_start = 0.0
        with suppress(FileNotFoundError, ValueError):
            next_start = float(self._pause_path.read_text())
        if (wait_seconds := next_start - time.time()) > self.policy.max_wait_seconds:
            raise DeferredError(host, next_start)
        time.sleep(max(0, wait_seconds))

    def _save_next_start(self, next_start: float) -> None:
        self._pause_path.write_text(repr(next_start))

    def _send_request(
        self, url: str, parameters: Mapping[str, str | int] | None, headers: Mapping[str, str] | None
    ) -> Response:
        import httpx2

        host, content, response = urlsplit(url).netloc, bytearray(), None
        # The client's timeout applies to each read, so a body that trickles in needs a deadline too.
        deadline = time.time() + 2 * self.policy.timeout_seconds
        try:
            with self._client.stream("GET", url, params=parameters, headers=headers) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > self.policy.max_response_bytes:
                        message = f"The response from {host} is over {self.policy.max_response_bytes:,} bytes."
                        raise HttpError(message, response.status_code)
                    if time.time() > deadline:
                        return Response(host, response.status_code, response.headers, bytes(content), False)
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol) as error:
            raise HttpError(f"{url!r} is not a valid URL.") from error
        except httpx2.RequestError as error:
            if response is None:
                raise TransientError(f"{host} could not be reached: {str(error).rstrip('.')}.") from error
            return Response(host, response.status_code, response.headers, bytes(content), False)
        return Response(host, response.status_code, response.headers, bytes(content))


def _parse_retry_after(value: str) -> float | None:
    """Return the seconds that a `Retry-After` header asks for, as a number or as a date. None if it is invalid."""
    try:
        is_number = re.fullmatch(r"\d+(\.\d+)?", value)
        seconds = float(value) if is_number else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError, OverflowError:
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
