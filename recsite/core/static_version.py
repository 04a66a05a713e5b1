"""The version in the static files' URLs. The settings compute it, so this module cannot use them."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

VERSION_LENGTH = 8
# A larger file is a library's bundle, which its size identifies. Reading it would slow the start of every command.
MAX_READ_BYTES = 128 * 2**10


def get_static_directory(package_name: str) -> Path:
    """Return the package's static directory, which need not exist, without importing the package."""
    return Path(str(getattr(find_spec(package_name), "origin", ""))).parent / "static"


def compute_static_version(directories: Iterable[Path]) -> str:
    """Return a checksum of the files' contents. Modification times would differ between a site's machines."""
    checksum = 0
    for directory in directories:
        for parent, _, file_names in sorted(directory.walk()):
            for file_name in sorted(file_names):
                with suppress(OSError):  # A link that leads to no file, such as an editor's lock.
                    checksum = zlib.crc32(_read_fingerprint(parent / file_name), checksum)
    return f"{checksum:0{VERSION_LENGTH}x}"


def _read_fingerprint(path: Path) -> bytes:
    size = path.stat().st_size
    return path.read_bytes() if size <= MAX_READ_BYTES else str(size).encode()
