"""Request and response bodies over granian's RSGI callbacks, with timeouts and without occupying a thread."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from http import HTTPStatus
from typing import IO, Any

from granian.rsgi import HTTPProtocol

READ_TIMEOUT_SECONDS = 30
MIN_BYTES_PER_SECOND = 1024
LINGER_TIMEOUT_SECONDS = 5
# A response up to this size is sent in one call; a larger one in blocks of this size, as the client reads them.
BLOCK_BYTES = 256 * 2**10
BLOCK_TIMEOUT_SECONDS = 120

type Headers = list[tuple[str, str]]


class BodyError(Exception):
    """The request body was not received, so the application cannot be called."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Operation:
    """A started read or write. `future` resolves to the arguments of granian's success callback."""

    def __init__(self, start: Callable[..., Callable[[], None] | None]) -> None:
        self.future: Future[tuple[Any, ...]] = Future()
        self.future.set_running_or_notify_cancel()  # A callback may still arrive after a timeout.
        self._abort = start(
            lambda *values: self.future.set_result(values), lambda: self.future.set_exception(ConnectionError())
        )

    async def wait_for_result(self, timeout_seconds: float) -> tuple[Any, ...]:
        """Raise ConnectionError if the operation fails. On a timeout or cancellation, abort it."""
        if self._abort is None and not self.future.done():  # granian completed the write without a callback.
            return ()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self.future), timeout_seconds)
        except TimeoutError, asyncio.CancelledError:
            if self._abort:
                self._abort()
            raise


async def wait_for_read(operation: Operation, timeout_seconds: float) -> tuple[Any, ...]:
    try:
        return await operation.wait_for_result(timeout_seconds)
    except TimeoutError:
        raise BodyError(HTTPStatus.REQUEST_TIMEOUT, "The request body did not arrive in time.") from None
    except ConnectionError:
        raise BodyError(HTTPStatus.BAD_REQUEST, "The request body is incomplete or malformed.") from None


async def read_chunks(protocol: HTTPProtocol) -> AsyncIterator[bytes]:
    """Each chunk extends the deadline in proportion to its size, so a client below the minimum rate times out."""
    clock, reader = asyncio.get_running_loop().time, protocol.reader()
    remaining_seconds, is_last = float(READ_TIMEOUT_SECONDS), False
    while not is_last:
        deadline = clock() + remaining_seconds
        chunk, is_last = await wait_for_read(Operation(reader.read), remaining_seconds)
        remaining_seconds = min(deadline - clock() + len(chunk) / MIN_BYTES_PER_SECOND, READ_TIMEOUT_SECONDS)
        yield chunk


async def discard_chunks(chunks: AsyncIterator[bytes]) -> None:
    """Read what remains of a refused body, for at most LINGER_TIMEOUT_SECONDS.

    Closing a socket with unread data resets the connection, and a proxy then answers 502 instead of the refusal.
    """
    with suppress(TimeoutError, BodyError):
        async with asyncio.timeout(LINGER_TIMEOUT_SECONDS):
            async for _ in chunks:
                pass


async def stream_response(protocol: HTTPProtocol, status: int, headers: Headers, body: IO[bytes]) -> None:
    with closing(body), suppress(ConnectionError):
        writer = protocol.writer(status, headers)
        try:
            while block := await asyncio.to_thread(body.read, BLOCK_BYTES):
                await Operation(partial(writer.write_bytes, block)).wait_for_result(BLOCK_TIMEOUT_SECONDS)
        except TimeoutError:
            writer.abort()
