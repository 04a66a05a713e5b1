"""Buffer a large or chunked request body in a temporary file, within a size limit and a disk quota."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from io import RawIOBase
from tempfile import SpooledTemporaryFile
from typing import IO, NoReturn

from django.conf import settings
from django.core.exceptions import RequestDataTooBig

from recsite.operations.server.transport import BodyError

# A body up to this size stays in memory and is exempt from the quota, so that forms work when the quota is used up.
MAX_MEMORY_BYTES = 64 * 2**10
# Bodies with the same size limit share a disk quota of this multiple of it. Anonymous clients therefore cannot use up
# the quota of members' uploads, nor members that of staff's.
QUOTA_FACTOR = 16

_spooled_bytes_by_limit: Counter[int] = Counter()


class OversizedBody(RawIOBase):
    """Replaces a body that exceeds its limit. The limits middleware responds 413 without reading it."""

    def read(self, size: int = -1) -> NoReturn:
        raise RequestDataTooBig("The request body exceeds its size limit and was not received.")


@asynccontextmanager
async def spool_body(
    chunks: AsyncIterable[bytes], declared_size: int, max_bytes: int
) -> AsyncIterator[tuple[IO[bytes] | RawIOBase, int]]:
    """Yield the body as a file, and its size. Reading stops as soon as the size is known to exceed `max_bytes`."""
    if declared_size > max_bytes:
        yield OversizedBody(), declared_size
        return
    size = reserved_bytes = 0
    # The system's temporary directory is often in memory.
    with SpooledTemporaryFile(MAX_MEMORY_BYTES, dir=str(settings.DATA_DIR)) as file:
        try:
            async for chunk in chunks:
                size += len(chunk)
                if size > max_bytes:
                    break
                if size <= MAX_MEMORY_BYTES:
                    file.write(chunk)
                    continue
                _reserve_quota(max_bytes, size - reserved_bytes)
                reserved_bytes = size
                await asyncio.to_thread(_write_to_disk, file, chunk)
            file.seek(0)
            yield (file if size <= max_bytes else OversizedBody()), size
        finally:
            _spooled_bytes_by_limit[max_bytes] -= reserved_bytes


def _reserve_quota(max_bytes: int, byte_count: int) -> None:
    if _spooled_bytes_by_limit[max_bytes] + byte_count > QUOTA_FACTOR * max_bytes:
        raise BodyError(HTTPStatus.SERVICE_UNAVAILABLE, "Too many large requests are in progress. Try again later.")
    _spooled_bytes_by_limit[max_bytes] += byte_count


def _write_to_disk(file: IO[bytes], chunk: bytes) -> None:
    try:
        file.write(chunk)
        file.flush()
    except OSError as error:
        with suppress(OSError):  # Closing flushes again. Left to the caller, that error would replace BodyError.
            file.close()
        message = f"The server cannot store the request body: {error.strerror}."
        raise BodyError(HTTPStatus.INSUFFICIENT_STORAGE, message) from error
