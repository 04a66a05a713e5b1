"""Poster files in the data directory. A file's key is the hash of its content, so its URL can be cached forever."""

import hashlib
from collections.abc import Set
from pathlib import Path

from django.conf import settings

from recsite.core.files import open_atomic_writer

KEY_LENGTH = 32


def get_poster_path(key: str) -> Path:
    return _get_directory() / key[:2] / f"{key}.webp"


def save_poster(content: bytes) -> str:
    """Store `content`, and return its key."""
    key = hashlib.sha256(content).hexdigest()[:KEY_LENGTH]
    path = get_poster_path(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_atomic_writer(path) as file:
        file.write(content)
    return key


def has_files() -> bool:
    return any(_get_directory().glob("*/*"))


def prune_files(expected_keys: Set[str]) -> set[str]:
    """Delete every file but those of `expected_keys`. Return the expected keys that have no file."""
    missing_keys = set(expected_keys)
    for path in _get_directory().glob("*/*"):
        if (key := path.name.removesuffix(".webp")) in expected_keys:
            missing_keys.discard(key)
        else:
            path.unlink(missing_ok=True)
    return missing_keys


def _get_directory() -> Path:
    return Path(settings.DATA_DIR, "posters")
