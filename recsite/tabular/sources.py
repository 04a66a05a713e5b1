"""Opens a directory, an archive or a single file as a list of files, without extracting it and within `Limits`."""

import gzip
import io
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from recsite.core.errors import InputError
from recsite.tabular.errors import LimitError
from recsite.tabular.limits import MB, Budget, Limits
from recsite.tabular.source_file import SourceFile, translate_read_errors

ZIP_MAGIC = b"PK\x03\x04", b"PK\x05\x06"
GZIP_MAGIC = b"\x1f\x8b"
ZIP_DIRECTORY_ENTRY_MAGIC = b"PK\x01\x02"
ZIP_DIRECTORY_SAMPLE_BYTES = 16 * MB
# Directories are entries of an archive too, but do not count as files.
MAX_ENTRIES_PER_FILE = 5
TAR_EXTENDED_HEADER_TYPES = tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE, b"X"
MAX_SPOOLED_TAR_BYTES = 512 * MB


@dataclass(frozen=True)
class Source:
    """The data files of one input. `name` is the directory's name, or the file's without its extensions."""

    name: str
    files: list[SourceFile]


@contextmanager
def open_source(content: Path | bytes, name: str = "", limits: Limits | None = None) -> Iterator[Source]:
    """Open a directory, a ZIP or tar archive, or a single file. A non-empty `name` overrides the path's own."""
    budget = Budget(limits or Limits())
    name = _replace_unprintable(name or (content.resolve().name if isinstance(content, Path) else "upload"))
    with ExitStack() as stack:
        with translate_read_errors(name, ValueError):
            if isinstance(content, Path) and content.is_dir():
                source_name, file_iterator = name, _iter_directory_files(content, budget)
            else:
                source_name, file_iterator = (
                    _strip_extensions(name),
                    _iter_contained_files(_make_source_file(content, name, budget), stack),
                )
            files = _collect_files(name, file_iterator, budget.limits)
        yield Source(source_name, sorted(filter(_is_data_file, files), key=lambda file: file.path))


def _replace_unprintable(name: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in name)


def _strip_extensions(name: str) -> str:
    return PurePosixPath(name.removesuffix(".gz").removesuffix(".bz2").removesuffix(".xz")).stem or name


def _is_data_file(file: SourceFile) -> bool:
    """Return False for hidden files, Office lock files and macOS metadata."""
    return not any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in file.path.parts)


def _collect_files(name: str, file_iterator: Iterator[SourceFile], limits: Limits) -> list[SourceFile]:
    files, total_bytes = [], 0
    for file in islice(file_iterator, limits.max_file_count + 1):
        files.append(file)
        total_bytes += file.size
        if total_bytes > limits.max_unpacked_bytes:
            raise LimitError(f"{name} holds more than the limit of {limits.max_unpacked_bytes // MB:,} MB, unpacked.")
    if len(files) > limits.max_file_count:
        raise LimitError(f"{name} holds more than the limit of {limits.max_file_count:,} files.")
    return files


def _make_source_file(content: Path | bytes, name: str, budget: Budget) -> SourceFile:
    path = PurePosixPath(name)
    if isinstance(content, bytes):
        return SourceFile(path, len(content), lambda: io.BytesIO(content), budget)
    if content.exists() and not content.is_file():
        raise InputError(f"{name} is not a regular file. Save its contents to a file, and import that.")
    return SourceFile(path, content.stat().st_size, lambda: content.open("rb"), budget)


def _iter_directory_files(directory: Path, budget: Budget) -> Iterator[SourceFile]:
    for path in directory.rglob("*"):
        if path.is_file():
            file = _make_source_file(path, _replace_unprintable(path.relative_to(directory).as_posix()), budget)
            if _is_data_file(file):
                yield _unwrap_gzip(file)


def is_workbook(file: SourceFile) -> bool:
    if file.read(4) not in ZIP_MAGIC:
        return False
    with translate_read_errors(str(file.path), ValueError), file.open() as stream, _open_zip(file, stream) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _iter_contained_files(file: SourceFile, stack: ExitStack) -> Iterator[SourceFile]:
    stream = stack.enter_context(file.opener())
    if is_workbook(file):
        yield file
    elif file.read(4) in ZIP_MAGIC:
        yield from _iter_zip_files(stack.enter_context(_open_zip(file, stream)), file.budget)
    elif file.read(1).strip(b"\0") and (archive := _open_tar(stream)):
        yield from _iter_tar_files(stack.enter_context(archive), file, stack)
    else:
        yield _unwrap_gzip(file)


def _check_entry_count(file: SourceFile, entry_count: int) -> None:
    if entry_count > MAX_ENTRIES_PER_FILE * file.limits.max_file_count:
        raise LimitError(f"{file.path} holds more than the limit of {file.limits.max_file_count:,} files.")


def _open_zip(file: SourceFile, stream: IO[bytes]) -> zipfile.ZipFile:
    """zipfile loads the entire central directory, which is at the end of the file, whatever entry count it declares."""
    stream.seek(max(file.size - ZIP_DIRECTORY_SAMPLE_BYTES, 0))
    _check_entry_count(file, stream.read().count(ZIP_DIRECTORY_ENTRY_MAGIC))
    return zipfile.ZipFile(stream)


class _BoundedTarInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It reads an extended header into memory, whatever its size."""
        if self.type in TAR_EXTENDED_HEADER_TYPES and self.size > MB:
            raise ValueError("a tar header is over 1 MB")
        return super()._proc_member(archive)  # type: ignore[misc]


def _open_tar(stream: IO[bytes]) -> tarfile.TarFile | None:
    try:
        return tarfile.open(fileobj=stream, tarinfo=_BoundedTarInfo)
    except tarfile.TarError:
        return None


def _iter_zip_files(archive: zipfile.ZipFile, budget: Budget) -> Iterator[SourceFile]:
    # zipfile stops at an entry's declared size, so the declared sizes bound the decompressed data.
    for entry in archive.infolist():
        if not entry.filename.endswith("/"):
            path = PurePosixPath(_replace_unprintable(entry.filename).replace("\\", "/"))
            yield SourceFile(path, entry.file_size, partial(archive.open, entry), budget)


def _iter_tar_files(archive: tarfile.TarFile, file: SourceFile, stack: ExitStack) -> Iterator[SourceFile]:
    for entry_count, entry in enumerate(archive, 1):
        _check_entry_count(file, entry_count)
        if entry.isfile():
            opener = cast("Callable[[], IO[bytes]]", partial(archive.extractfile, entry))
            yield SourceFile(PurePosixPath(_replace_unprintable(entry.name)), entry.size, opener, file.budget)
    # In a compressed archive, each backward seek decompresses again from the start.
    if file.size < archive.offset <= MAX_SPOOLED_TAR_BYTES:
        spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        archive.fileobj.seek(0)
        for _ in range(0, archive.offset, MB):
            spool.write(archive.fileobj.read(MB))
        stack.enter_context(closing(archive.fileobj))
        archive.fileobj = spool


def _unwrap_gzip(file: SourceFile) -> SourceFile:
    """Return a decompressing view of `file` if it is gzipped, else `file`.

    The size is measured by decompressing, because gzip's size field wraps at 4 GB.
    """
    if file.read(2) != GZIP_MAGIC:
        return file

    @contextmanager
    def open_decompressed() -> Iterator[IO[bytes]]:
        with file.opener() as compressed_stream, gzip.open(compressed_stream) as stream:
            yield cast("IO[bytes]", stream)

    with open_decompressed() as stream:
        size = stream.seek(file.limits.max_unpacked_bytes + 1)
    path = file.path.with_name(file.path.name.removesuffix(".gz") or "data")
    return SourceFile(path, size, open_decompressed, file.budget)
