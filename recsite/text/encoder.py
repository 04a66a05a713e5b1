"""The ONNX sentence encoder."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL_FILE, TOKENIZER_FILE = "model.onnx", "tokenizer.json"
# The default model was trained on texts of this many tokens.
MAX_TOKENS = 256
_MAX_CHARACTERS = 10 * MAX_TOKENS
_WORD_BATCH_SIZE = 64


class TextModelError(Exception):
    """There is no usable sentence model. The message says why."""


class SentenceEncoder:
    """Mean pooling of token embeddings, L2-normalized (Reimers and Gurevych, 2019). Thread-safe."""

    def __init__(self, directory: Path, thread_count: int = 1) -> None:
        try:
            import onnxruntime
        except ModuleNotFoundError as error:
            raise TextModelError("onnxruntime is not installed") from error
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Threads must not spin between runs.
        options.enable_cpu_mem_arena = False  # The arena keeps its peak size, and saves no measurable time.
        try:
            tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
            tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(directory / MODEL_FILE, options, ["CPUExecutionProvider"])
            self._inputs = [model_input.name for model_input in self._session.get_inputs()]
            self.dimensions = len(self.encode("film"))
        except Exception as error:  # neither library's errors share a narrower base
            raise TextModelError(f"its files cannot be used ({error})") from error

    def has_token(self, word: str) -> bool:
        """Return whether `word` is a single ASCII token, and hence a real word of the model's language."""
        return len(self._tokenizer.encode(word, add_special_tokens=False)) == 1 and word.isascii()

    def encode(self, text: str) -> NDArray[np.float32]:
        """Return the text's unit vector, of shape (dimensions,).

        Texts are never batched: a quantized model scales by the whole batch, so a vector would depend on
        the other texts.
        """
        # The tokenizer refuses lone surrogates.
        text = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        total: NDArray[np.float32] = self._sum_token_embeddings(ids)[0]
        return total / np.float32(np.linalg.norm(total) or 1)

    def encode_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return unit vectors of shape (words, dimensions).

        Words are batched, which is several times faster than `encode`. A vector depends slightly on its batch.
        """
        token_ids = [self._tokenizer.encode(word).ids for word in words]
        indices_by_length = defaultdict(list)
        for index, ids in enumerate(token_ids):
            indices_by_length[len(ids)].append(index)
        vectors = np.zeros((len(words), self.dimensions), dtype=np.float32)
        for indices in indices_by_length.values():
            for batch in map(list, batched(indices, _WORD_BATCH_SIZE)):
                vectors[batch] = self._sum_token_embeddings(np.array([token_ids[i] for i in batch], dtype=np.int64))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=np.finfo(np.float32).tiny)
        return vectors

    def _sum_token_embeddings(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        """Map token ids of shape (texts, tokens) to vectors of shape (texts, dimensions)."""
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        totals: NDArray[np.float32] = tokens.sum(axis=1, dtype=np.float32)
        return totals
