"""Approximate string matching by edit distance (optimal string alignment) and by phonetic key."""

import re
from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from recsite.arrays.serialization import pack_strings, unpack_strings
from recsite.arrays.types import Arrays

# The maximum edit distance rises by one at each of these string lengths.
EDIT_DISTANCE_LENGTH_THRESHOLDS = (4, 9, 18)
# Almost any four letters are one substitution from a word, so up to this length a text that may be a word
# is matched only by a transposition.
MAX_TRANSPOSITION_ONLY_LENGTH = 4
MAX_PHONETIC_EXTRA_EDITS = 2
# Applied in order. Soundex and Metaphone drop the vowels, which gives too many titles the same key.
_PHONETIC_RULES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("ph", "f"),
        ("[ts]ion", "shon"),
        ("c(?=[eiy])|z", "s"),
        ("[cq]", "k"),
        ("x", "ks"),
        ("(?<=[a-z])h", ""),
        ("[aeiouy]+", "a"),
        (r"([a-z])\1+", r"\1"),
    )
)


def _compute_phonetic_hashes(strings: Sequence[str]) -> NDArray[np.int64]:
    """Hash each string's phonetic key, which ignores doubled letters, a silent h and the choice of vowel."""
    # One pass over the joined strings is much faster than one for each.
    keys = "".join(string.replace("\0", "") + "\0" for string in strings)
    for pattern, replacement in _PHONETIC_RULES:
        keys = pattern.sub(replacement, keys)
    return np.array([crc32(key) for key in keys.encode(errors="replace").split(b"\0")[:-1]], dtype=np.int64)


def _compute_parity_signature(text: str) -> int:
    """Return a 64-bit mask of the characters, by code point modulo 64, that occur an odd number of times."""
    signature = 0
    for character in text:
        signature ^= 1 << ord(character) % 64
    return signature


class FuzzyIndex:
    """Strings sorted by length, each with its parity signature.

    One edit (deletion, insertion, substitution or adjacent transposition) changes the length by at most one and the
    signature by at most two bits. These two filters leave few candidates whose edit distance must be computed.
    """

    def __init__(self, name: str, arrays: Arrays) -> None:
        self.strings = unpack_strings(arrays[f"{name}_strings"])
        self.indices, self.lengths, self.signatures = (
            arrays[f"{name}_{suffix}"] for suffix in ("indices", "lengths", "signatures")
        )
        self._phonetic_hashes = arrays[f"{name}_phonetic_hashes"]
        self._phonetic_indices = arrays[f"{name}_phonetic_indices"]

    @staticmethod
    def pack_arrays(name: str, strings: Sequence[str]) -> dict[str, NDArray[Any]]:
        lengths = np.array([len(text) for text in strings], dtype=np.int64)
        signatures = np.array([_compute_parity_signature(text) for text in strings], dtype=np.uint64)
        order = lengths.argsort(kind="stable")
        phonetic_hashes = _compute_phonetic_hashes(strings)
        phonetic_order = phonetic_hashes.argsort(kind="stable")
        return {
            f"{name}_phonetic_hashes": phonetic_hashes[phonetic_order],
            f"{name}_phonetic_indices": phonetic_order,
            f"{name}_strings": pack_strings(strings),
            f"{name}_indices": order,
            f"{name}_lengths": lengths[order],
            f"{name}_signatures": signatures[order],
        }

    def find_matches(self, text: str, *, is_misspelled: bool = False) -> dict[int, int]:
        """Return {index in `strings`: edit distance} for the strings within the maximum edit distance of `text`.

        If `text` is known to be misspelled, a short one may have any edit, and a string that has the same phonetic key
        may be MAX_PHONETIC_EXTRA_EDITS further away. One of its edits is not counted.
        """
        max_distance = sum(len(text) >= length for length in EDIT_DISTANCE_LENGTH_THRESHOLDS)
        allows_any_edit = is_misspelled or len(text) > MAX_TRANSPOSITION_ONLY_LENGTH
        distances = self._find_within_distance(text, max_distance, 2 * max_distance if allows_any_edit else 0)
        if is_misspelled and len(text) > MAX_TRANSPOSITION_ONLY_LENGTH:
            for index in self._find_homophones(text):
                distance = OSA.distance(text, self.strings[index])
                if 1 < distance <= max_distance + MAX_PHONETIC_EXTRA_EDITS:
                    distances[index] = distance - 1
        return distances

    def _find_within_distance(self, text: str, max_distance: int, max_differing_bits: int) -> dict[int, int]:
        start, stop = self.lengths.searchsorted([len(text) - max_distance, len(text) + max_distance + 1])
        differing_bits = np.bitwise_count(self.signatures[start:stop] ^ np.uint64(_compute_parity_signature(text)))
        indices = self.indices[start:stop][differing_bits <= max_differing_bits].tolist()
        candidates = [self.strings[index] for index in indices]
        matches = process.extract(text, candidates, scorer=OSA.distance, score_cutoff=max_distance, limit=None)
        return {indices[candidate_index]: int(distance) for _, distance, candidate_index in matches}

    def _find_homophones(self, text: str) -> list[int]:
        phonetic_hash = _compute_phonetic_hashes([text]).item()
        start, stop = self._phonetic_hashes.searchsorted([phonetic_hash, phonetic_hash + 1])
        indices: list[int] = self._phonetic_indices[start:stop].tolist()
        return indices
