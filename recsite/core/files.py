"""Atomic file writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_atomic_writer(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a temporary file, open for reading and writing, that is synced and renamed to `path` on success."""
    temporary_path = path.with_name(f"{path.name}.partial")
    temporary_path.unlink(missing_ok=True)
    temporary_path.touch(mode, exist_ok=False)
    try:
        with temporary_path.open("r+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
