"""Sentence embeddings: training uses the configured model, and serving the one that a manifest names."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from recsite.text.download import fetch_model
from recsite.text.encoder import SentenceEncoder, TextModelError
from recsite.text.runtime import get_runtime_problem

logger = logging.getLogger(__name__)

# The signature of `Progress.step`.
type Step = Callable[[str, int], Callable[[int], None]]
_CACHE_FILE, _WORD_CACHE_FILE = "vectors.sqlite3", "word_vectors.sqlite3"
_BATCH_SIZE = 256
# A request embeds one text, so only threads within the model can shorten it. Training has a text on each core instead.
MAX_SERVING_THREADS = 2


def ignore_progress(label: str, total: int) -> Callable[[int], None]:
    return lambda amount: None


def _embed_with_cache(texts: Sequence[str], model_directory: Path, step: Step = ignore_progress) -> NDArray[np.float32]:
    """Return unit vectors, (texts, dimensions), from the model in `model_directory`."""
    encoder = SentenceEncoder(model_directory)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        vectors = _encode_missing(texts, partial(pool.map, encoder.encode), model_directory / _CACHE_FILE, step)
    return vectors.reshape(len(texts), encoder.dimensions)


class CachingEncoder(SentenceEncoder):
    """Caches the vectors of words on disk. For training only: a request must not write to the model's directory."""

    def __init__(self, directory: Path) -> None:
        super().__init__(directory, os.process_cpu_count() or 1)
        self._cache_file = directory / _WORD_CACHE_FILE

    def encode_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        return _encode_missing(words, super().encode_words, self._cache_file).reshape(len(words), self.dimensions)


def _encode_missing(
    texts: Sequence[str],
    encode_batch: Callable[[list[str]], Iterable[NDArray[np.float32]]],
    cache_file: Path,
    step: Step = ignore_progress,
) -> NDArray[np.float32]:
    """Return the concatenated vectors of `texts`, and call `encode_batch` only for those that `cache_file` lacks.

    Vectors are cached by a hash of their text. Each batch is committed, so an interrupted run loses at most one.
    """
    keys = [hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts]
    vectors_by_key = _load_cache(cache_file)
    with closing(sqlite3.connect(cache_file)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in vectors_by_key}.items())
        advance = step("Embedding descriptions", len(missing))
        for batch in map(dict, batched(missing, _BATCH_SIZE)):
            encoded = (vector.astype(np.float16).tobytes() for vector in encode_batch(list(batch.values())))
            new_vectors = dict(zip(batch, encoded, strict=True))
            with cache:
                cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new_vectors.items())
            vectors_by_key |= new_vectors
            advance(len(batch))
    return np.frombuffer(b"".join(vectors_by_key[key] for key in keys), dtype=np.float16).astype(np.float32)


def _load_cache(file: Path) -> dict[bytes, bytes]:
    """Return the cached vectors by key. A missing or corrupt cache is reset."""
    try:
        with closing(sqlite3.connect(file)) as cache:
            return dict(cache.execute("SELECT key, vector FROM vectors"))
    except sqlite3.DatabaseError:
        file.unlink(missing_ok=True)
        return {}


@dataclass(frozen=True)
class Embedding:
    """Either `vectors`, (texts, dimensions), and the name of their `model`, or the `problem` that prevented them."""

    vectors: NDArray[np.float32] | None = None
    model: str = ""
    problem: str = ""

    @property
    def metadata(self) -> dict[str, str]:
        """The manifest entries that `load_encoder` and the status page read."""
        return {"text_model": self.model, "text_model_problem": self.problem}

    def load_caching_encoder(self) -> CachingEncoder | None:
        return CachingEncoder(_get_models_directory() / self.model) if self.model else None


def _get_models_directory() -> Path:
    return Path(settings.DATA_DIR, "models", "text")


def embed_texts(texts: Sequence[str], step: Step = ignore_progress, words_only: bool = False) -> Embedding:
    """Embed `texts` with the configured model, unless `words_only`. It may download, so no request may call it."""
    if words_only or settings.TEXT_MODEL == "off":
        return Embedding(problem="The sentence model is turned off, so only words are used.")
    if problem := get_runtime_problem():
        return Embedding(problem=problem)
    try:
        model_directory = fetch_model(settings.TEXT_MODEL, _get_models_directory())
        return Embedding(_embed_with_cache(texts, model_directory, step), model_directory.name)
    except TextModelError as error:
        problem = f"Only words are used, because the sentence model {settings.TEXT_MODEL} is unavailable: {error}."
        logger.warning(problem)
        return Embedding(problem=problem)


def load_encoder(facts: Mapping[str, Any]) -> SentenceEncoder | None:
    """Return the encoder that the manifest names, or None. Raise `TextModelError` if it cannot be loaded."""
    name = facts.get("text_model")
    return _load_cached_encoder(_get_models_directory() / name) if name else None


@lru_cache(maxsize=2)
def _load_cached_encoder(model_directory: Path) -> SentenceEncoder:
    return SentenceEncoder(model_directory, min(MAX_SERVING_THREADS, os.process_cpu_count() or 1))
