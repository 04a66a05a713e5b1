"""The public data sets that the site can fetch. TMDB's are excluded, because its terms restrict use."""

import hashlib
import re
import shutil
import ssl
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from django.conf import settings

from recsite.core.errors import InputError
from recsite.core.progress import Progress
from recsite.imports.formats.licenses import CMU, GROUPLENS, WIKIPEDIA, WIKIPEDIA_POSTERS
from recsite.tabular.limits import MB

SOCKET_TIMEOUT_SECONDS = 30
MAX_DOWNLOAD_SECONDS = 2 * 3600
MAX_DOWNLOAD_BYTES = 2048 * MB
STALE_DIRECTORY_AGE_SECONDS = 12 * MAX_DOWNLOAD_SECONDS
MANUAL_DOWNLOAD_HINT = "Download it another way, then upload it in the admin or run `recsite import_data FILE`."
WIKIPEDIA_URL = "https://raw.githubusercontent.com/prust/wikipedia-movie-data/91ae721d3672e8ef4f15b213c763a634250ef61a"


@dataclass(frozen=True)
class Download:
    description: str
    license: str
    urls: tuple[str, ...]
    # Whether each file's MD5 checksum is published at its URL plus `.md5`.
    has_checksums: bool = False


def _make_movielens_entry(name: str, description: str) -> tuple[str, Download]:
    url = f"https://files.grouplens.org/datasets/movielens/{name}.zip"
    return name, Download(f"MovieLens: {description}", GROUPLENS, (url,), has_checksums=True)


DOWNLOADS = dict(
    [
        _make_movielens_entry("ml-latest-small", "100,000 ratings, with tags and IMDb and TMDB ids"),
        _make_movielens_entry("ml-100k", "100,000 ratings, the oldest set"),
        _make_movielens_entry("ml-1m", "1 million ratings"),
        _make_movielens_entry("ml-10m", "10 million ratings"),
        _make_movielens_entry("ml-20m", "20 million ratings"),
        _make_movielens_entry("ml-25m", "25 million ratings"),
        _make_movielens_entry("ml-32m", "32 million ratings"),
        _make_movielens_entry("ml-latest", "the full set, as last published"),
    ],
    cmu=Download(
        "42,000 plots of films to 2012",
        CMU,
        ("https://www.cs.cmu.edu/~ark/personas/data/MovieSummaries.tar.gz",),
    ),
    wikipedia=Download(
        "American films to 2023, with cast, genres and the article's opening",
        f"{WIKIPEDIA} {WIKIPEDIA_POSTERS}",
        tuple(f"{WIKIPEDIA_URL}/movies-{decade}s.json" for decade in range(1900, 2030, 10)),
    ),
)


@contextmanager
def download_files(download: Download, progress: Progress) -> Iterator[list[tuple[Path, str]]]:
    """Download `download.urls` to a temporary directory. Yield a (path, file name) pair for each."""
    for old_directory in Path(settings.DATA_DIR).glob("download-*"):  # left by a killed process
        if time.time() - old_directory.stat().st_mtime > STALE_DIRECTORY_AGE_SECONDS:
            shutil.rmtree(old_directory, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="download-", dir=settings.DATA_DIR) as directory:
        files = []
        for url in download.urls:
            name = url.rpartition("/")[2]
            expected_checksum = _fetch_checksum(url, progress) if download.has_checksums else None
            actual_checksum = _download_file(url, Path(directory, name), progress)
            if expected_checksum not in (None, actual_checksum):
                raise InputError(
                    f"{name} does not match its published checksum, so the download is corrupt. Try again."
                )
            files.append((Path(directory, name), name))
        yield files


def _fetch_checksum(url: str, progress: Progress) -> str | None:
    try:
        with _open_url(f"{url}.md5") as response:
            match = re.search(rb"\b[0-9a-f]{32}\b", response.read(1000).lower())
    except InputError as error:
        if not (isinstance(error.__cause__, HTTPError) and error.__cause__.code == 404):
            raise
        progress.add_note(f"No checksum is published for {url}.")
        return None
    if not match:
        raise InputError(f"{url}.md5 does not contain an MD5 checksum. {MANUAL_DOWNLOAD_HINT}")
    return match[0].decode()


def _download_file(url: str, path: Path, progress: Progress) -> str:
    """Stream `url` to `path`, and return the MD5 hex digest of the content."""
    checksum, received_bytes, deadline = hashlib.md5(usedforsecurity=False), 0, time.monotonic() + MAX_DOWNLOAD_SECONDS
    with path.open("wb") as file, _open_url(url) as response:
        content_length = response.length or 0
        advance = progress.start_step(f"Downloading {path.name}", content_length or MAX_DOWNLOAD_BYTES)
        while block := response.read1(MB):
            received_bytes += file.write(block)
            if max(received_bytes, content_length) > MAX_DOWNLOAD_BYTES or time.monotonic() > deadline:
                raise InputError(
                    f"{url} is over the limit of {MAX_DOWNLOAD_BYTES // MB:,} MB or two hours. {MANUAL_DOWNLOAD_HINT}"
                )
            checksum.update(block)
            advance(len(block))
    if received_bytes < content_length:
        raise InputError(f"{url} was truncated after {received_bytes:,} of {content_length:,} bytes. Try again.")
    return checksum.hexdigest()


@contextmanager
def _open_url(url: str) -> Iterator[HTTPResponse]:
    try:
        with urlopen(url, timeout=SOCKET_TIMEOUT_SECONDS) as response:
            if urlsplit(response.url).scheme != urlsplit(url).scheme:
                raise InputError(f"{url} redirects to an insecure URL. {MANUAL_DOWNLOAD_HINT}")
            yield response
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            cause = f"the server's certificate is not valid: {cause.verify_message}"
        raise InputError(
            f"{url.removesuffix('.md5')} could not be downloaded ({cause}). {MANUAL_DOWNLOAD_HINT}"
        ) from error
