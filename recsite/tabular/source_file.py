"""Binary and text access to one file of a source. Read errors are raised as `InputError`."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression.zstd import ZstdError
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import IO

from charset_normalizer import from_bytes

from recsite.core.errors import InputError
from recsite.tabular.errors import LimitError
from recsite.tabular.limits import MB, Budget, Limits, Quantity

# zipfile raises RuntimeError for an encrypted entry, and its subclass NotImplementedError for an unknown compression
# method. bz2 raises OSError for corrupt data.
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    ZstdError,
)
# In order of preference: bytes that are valid UTF-8 are almost never in another encoding.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
BLOCK_SIZE = 1 << 16
MAX_LINE_LENGTH = MB
TEXT_PREFIX_BYTES = 8192


@dataclass(frozen=True)
class SourceFile:
    """One file of a source. `path` is relative to the source, and is never used to write anything."""

    path: PurePosixPath
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    budget: Budget

    @property
    def limits(self) -> Limits:
        return self.budget.limits

    def record_usage(self, quantity: Quantity, amount: int) -> None:
        self.budget.record_usage(self.path, quantity, amount)

    @property
    def name(self) -> str:
        """The final component of `path`, in lowercase."""
        return self.path.name.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with translate_read_errors(str(self.path), ValueError):
            stream_context = self.opener()
        with translate_read_errors(str(self.path)), stream_context as stream:
            yield stream

    def read(self, size: int) -> bytes:
        """Return the first `size` bytes."""
        with self.open() as stream:
            return stream.read(size)

    @cached_property
    def encoding(self) -> str | None:
        """The detected codec name, or None for a binary file."""
        sample = self.read(sample_bytes := self.limits.encoding_sample_bytes)
        if len(sample) == sample_bytes:  # Truncate at a newline and an even offset, so that no character is split.
            end = sample.rfind(b"\n")
            sample = sample[: end + end % 2]
        # Titles contain many symbols, so charset_normalizer's threshold on its mess ratio is disabled.
        matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
        encoding = min((match.encoding for match in matches), key=ENCODINGS.index, default=None)
        return "utf_8_sig" if encoding == "utf_8" else encoding

    @cached_property
    def text_prefix(self) -> str:
        """The first `TEXT_PREFIX_BYTES`, decoded, for format detection. Empty for a binary file."""
        return self.read(TEXT_PREFIX_BYTES).decode(self.encoding, "ignore") if self.encoding else ""

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        encoding = self.encoding or "utf_8"
        try:
            with self.open() as stream:
                yield io.TextIOWrapper(stream, encoding)
        except UnicodeError as error:
            raise InputError(f"{self.path} mixes text encodings. Save it again as UTF-8.") from error

    def iter_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self._iter_blocks()))

    def _iter_blocks(self) -> Iterator[str]:
        """Yield blocks of about `BLOCK_SIZE` characters that end at a line boundary."""
        with self.open_text() as stream:
            while block := stream.read(BLOCK_SIZE):
                if len(line_remainder := stream.readline(MAX_LINE_LENGTH)) == MAX_LINE_LENGTH:
                    raise LimitError(f"{self.path} has a line longer than the limit of {MAX_LINE_LENGTH:,} characters.")
                yield block + line_remainder


@contextmanager
def translate_read_errors(file_name: str, *extra_errors: type[Exception]) -> Iterator[None]:
    """Re-raise I/O and decompression errors, and `extra_errors`, as an `InputError` that names `file_name`.

    Pass ValueError in `extra_errors` where only headers are read: zipfile raises it for an invalid name or offset.
    """
    corruption_errors: tuple[type[Exception], ...] = (*ARCHIVE_ERRORS, *extra_errors)
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{file_name} cannot be opened: {error.strerror}.") from error
    except corruption_errors as error:
        raise InputError(f"{file_name} is damaged, cut off or locked ({error}). Download or save it again.") from error
