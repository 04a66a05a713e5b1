"""Model versions on disk: `models/ENGINE/VERSION/` holds `.npy` files and a manifest, and `current` names one."""

import json
import logging
import mmap
import os
import shutil
import threading
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from recsite.arrays.types import Arrays
from recsite.core.files import open_atomic_writer
from recsite.engines.fingerprints import PRELIMINARY_FINGERPRINT

logger = logging.getLogger(__name__)

MANIFEST_FILE_NAME = "manifest.json"
POINTER_FILE_NAME = "current"
CHECKSUM_BLOCK_BYTES = 2**16

# The pointer file's inode and modification time, or None if it does not exist.
type PointerSignature = tuple[int, int] | None


@dataclass(frozen=True)
class ModelArtifact:
    """The result of a build. `metadata` is JSON; its `summary`, a line on size and accuracy, is for the operator."""

    arrays: Arrays
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelVersion:
    """A version read from disk. The arrays are memory-mapped read-only, so that web processes share their pages."""

    directory: Path
    built_at: datetime
    arrays: Arrays
    metadata: Mapping[str, Any]
    fingerprint: str = ""

    @property
    def is_preliminary(self) -> bool:
        return self.fingerprint == PRELIMINARY_FINGERPRINT

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    def release_pages(self) -> None:
        """Move the arrays' pages from this process to the page cache, where the system can reclaim them first.

        The arrays stay valid, also for concurrent readers: the next access maps a page again.
        """
        for array in self.arrays.values():
            owner: object = array
            while isinstance(owner, np.ndarray):
                owner = owner.base
            if isinstance(owner, mmap.mmap):
                owner.madvise(mmap.MADV_DONTNEED)


class ModelStore[Model]:
    """An engine's model versions, with the current one cached as the result of `load_model`.

    Increment `schema_version` when the arrays or metadata change meaning: versions with another value are rejected.
    """

    def __init__(self, engine_name: str, load_model: Callable[[ModelVersion], Model], schema_version: int = 1) -> None:
        self.engine_name, self._load_model, self.schema_version = engine_name, load_model, schema_version
        self.version: ModelVersion | None = None
        self.load_error = ""
        self._model: Model | None = None
        self._loaded_signature: PointerSignature = None
        self._lock = threading.Lock()

    @property
    def directory(self) -> Path:
        return Path(settings.DATA_DIR, "models", self.engine_name)

    @property
    def exists(self) -> bool:
        """Whether a version is published, even an unusable one."""
        return self._stat_pointer() is not None

    def get_model(self) -> Model | None:
        """Return the current model, or None if there is none or it fails to load. `load_error` then has the cause."""
        signature = self._stat_pointer()
        # While one thread loads a new version, the others keep using the old one.
        if signature != self._loaded_signature and self._lock.acquire(blocking=self._model is None):
            try:
                # A version may be replaced and pruned while it is being read; its successor is then loaded.
                while (signature := self._stat_pointer()) != self._loaded_signature:
                    self._reload_model(pointer_exists=signature is not None)
                    self._loaded_signature = signature
            finally:
                self._lock.release()
        return self._model

    def get_version(self) -> ModelVersion | None:
        """Return the version of the model that `get_model` returns."""
        self.get_model()
        return self.version

    def publish_version(self, artifact: ModelArtifact, fingerprint: str = "") -> None:
        """Write `artifact`, verify that it loads, then replace the pointer file atomically."""
        now = datetime.now(UTC)
        version_directory = self.directory / f"{now:%Y%m%d-%H%M%S-%f}"
        self.directory.mkdir(parents=True, exist_ok=True)
        self.prune_versions()
        header = {"schema_version": self.schema_version, "built_at": now.isoformat(), "fingerprint": fingerprint}
        try:
            _write_version(version_directory, artifact, header)
            self._load_model(self._read_version(version_directory))
            with open_atomic_writer(self.directory / POINTER_FILE_NAME) as pointer_file:
                pointer_file.write(version_directory.name.encode())
        except Exception:
            shutil.rmtree(version_directory, ignore_errors=True)
            raise

    def prune_versions(self, keep_prefix: str | None = None) -> None:
        """Delete the versions that are not current, except those whose input fingerprint starts with `keep_prefix`.

        `publish_version` alone keeps the version that it replaces, since a web process may still be opening it.
        """
        pointer_path = self.directory / POINTER_FILE_NAME
        current_name = pointer_path.read_text(errors="replace") if pointer_path.is_file() else ""
        for path in self.directory.glob("*/"):
            if path.name != current_name and not (keep_prefix and _read_fingerprint(path).startswith(keep_prefix)):
                shutil.rmtree(path, ignore_errors=True)

    def _stat_pointer(self) -> PointerSignature:
        try:
            # This runs on every request, and pathlib triples its cost.
            stat = os.stat(f"{settings.DATA_DIR}/models/{self.engine_name}/{POINTER_FILE_NAME}")  # noqa: PTH116
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns

    def _reload_model(self, pointer_exists: bool) -> None:
        model, version, load_error = None, None, ""
        try:
            if pointer_exists:
                version = self._read_version(self.directory / (self.directory / POINTER_FILE_NAME).read_text())
                model = self._load_model(version)
        except Exception as error:  # The site must keep serving, whatever the error.
            version, load_error = None, f"The {self.engine_name} model cannot be used: {error}"
            logger.warning(load_error)
        self._model, self.version, self.load_error = model, version, load_error

    def _read_version(self, version_directory: Path) -> ModelVersion:
        manifest = _read_manifest(version_directory)
        if manifest.get("schema_version") != self.schema_version:
            raise ValueError("it was built by another version of recsite")
        arrays = {}
        for name, expected_checksum in manifest["checksums"].items():
            path = version_directory / f"{name}.npy"
            mapped_array = np.load(path, mmap_mode="r", allow_pickle=False)
            if _compute_file_checksum(path, mapped_array.offset) != expected_checksum:
                raise ValueError(f"{name}.npy does not match its checksum")
            arrays[name] = np.asarray(mapped_array)
        built_at = datetime.fromisoformat(manifest["built_at"])
        return ModelVersion(version_directory, built_at, arrays, manifest["metadata"], manifest["fingerprint"])


def _read_manifest(version_directory: Path) -> Any:
    return json.loads((version_directory / MANIFEST_FILE_NAME).read_text())


def _read_fingerprint(version_directory: Path) -> str:
    try:
        return str(_read_manifest(version_directory)["fingerprint"])
    except OSError, ValueError, KeyError:
        return ""


def _compute_checksum(array: NDArray[Any]) -> int:
    return zlib.crc32(array.ravel(order="A").view(np.uint8).data)


def _compute_file_checksum(path: Path, offset: int) -> int:
    """Read the file from `offset`. Reading the mapping instead would make every page resident in this process."""
    checksum = 0
    with path.open("rb") as file:
        file.seek(offset)
        while block := file.read(CHECKSUM_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _write_version(version_directory: Path, artifact: ModelArtifact, header: dict[str, Any]) -> None:
    version_directory.mkdir()
    for name, array in artifact.arrays.items():
        with open_atomic_writer(version_directory / f"{name}.npy") as file:
            # Given a real file object, NumPy reports a full disk without its errno.
            np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
    checksums = {name: _compute_checksum(np.asarray(array)) for name, array in artifact.arrays.items()}
    with open_atomic_writer(version_directory / MANIFEST_FILE_NAME) as file:
        file.write(json.dumps(header | {"checksums": checksums, "metadata": dict(artifact.metadata)}).encode())
