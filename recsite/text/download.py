"""Download or copy a sentence model into the data directory, once."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from recsite.text import DEFAULT_TEXT_MODEL
from recsite.text.encoder import MODEL_FILE, TOKENIZER_FILE, SentenceEncoder, TextModelError

# The conventional paths of ONNX weights, smallest first.
_WEIGHTS_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", MODEL_FILE)
_SOURCE_FILE = "source.txt"
_METADATA_TIMEOUT_SECONDS, _MAX_TIMEOUT_SECONDS = 3, 24 * 3600


def fetch_model(source: str, models_directory: Path) -> Path:
    """Return the directory under `models_directory` that holds the model `source`, a path or a hub name.

    The directory is named by a hash of the model's files, so a name in a manifest always identifies the same model.
    """
    models_directory.mkdir(parents=True, exist_ok=True)
    if (directory := Path(source).expanduser()).is_dir():
        return _install_model(directory, models_directory)
    for source_file in models_directory.glob(f"*/{_SOURCE_FILE}"):
        if source_file.read_text() == source and _is_intact(source_file.parent):
            return source_file.parent
    with TemporaryDirectory(dir=models_directory) as download:
        _download_model(source, Path(download))
        model_directory = _install_model(Path(download), models_directory)
    (model_directory / _SOURCE_FILE).write_text(source)
    return model_directory


def _download_model(name: str, directory: Path) -> None:
    from huggingface_hub import constants, hf_hub_download

    # A mirror may set a timeout of years to mean none, and httpcore2 fails to connect with one of over 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    try:
        for file in (_find_weights_file(name), TOKENIZER_FILE):
            hf_hub_download(name, file, local_dir=directory, token=_get_token_option(name))
    except Exception as error:  # the hub's client passes on the errors of several HTTP libraries
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise TextModelError(f"it is not a directory, and could not be downloaded ({reason})") from error


def _get_token_option(name: str) -> bool | None:
    """The default model is public, so the operator's stored token is not sent. Another one may be private."""
    return False if name == DEFAULT_TEXT_MODEL else None


def _find_weights_file(name: str) -> str:
    """Return the path of the weights in the hub repository `name`. Offline, this fails faster than a download."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    for file in _WEIGHTS_FILES:
        with suppress(EntryNotFoundError):
            get_hf_file_metadata(
                hf_hub_url(name, file), token=_get_token_option(name), timeout=_METADATA_TIMEOUT_SECONDS
            )
            return file
    raise FileNotFoundError("it has no ONNX weights")


def _hash_files(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def _is_intact(model_directory: Path) -> bool:
    files = [model_directory / MODEL_FILE, model_directory / TOKENIZER_FILE]
    return all(file.is_file() for file in files) and _hash_files(files) == model_directory.name


def _install_model(directory: Path, models_directory: Path) -> Path:
    """Copy the weights and the tokenizer into `models_directory` atomically, after checking that they load."""
    weights = next((directory / file for file in _WEIGHTS_FILES if (directory / file).is_file()), None)
    if weights is None or not (directory / TOKENIZER_FILE).is_file():
        raise TextModelError(f"the directory needs {TOKENIZER_FILE} and one of {', '.join(_WEIGHTS_FILES)}")
    files = {MODEL_FILE: weights, TOKENIZER_FILE: directory / TOKENIZER_FILE}
    model_directory = models_directory / _hash_files(files.values())
    if not _is_intact(model_directory):
        shutil.rmtree(model_directory, ignore_errors=True)
        with TemporaryDirectory(dir=models_directory) as temporary_directory:
            staged_directory = Path(temporary_directory) / model_directory.name
            staged_directory.mkdir()
            for name, file in files.items():
                shutil.copyfile(file, staged_directory / name)
            SentenceEncoder(staged_directory)
            staged_directory.rename(model_directory)
    return model_directory
