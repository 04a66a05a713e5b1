"""Sparse matrices, strings and model components as named arrays, the only type that a model version stores."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recsite.arrays.types import Arrays


def add_prefix(component: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """Return `arrays` with each name prefixed by `component` and a dot."""
    return {f"{component}.{name}": array for name, array in arrays.items()}


def select_prefix(component: str, arrays: Arrays) -> Arrays:
    """The inverse of `add_prefix`: return the arrays of `component`, without the prefix."""
    prefix = f"{component}."
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def pack_matrix(name: str, matrix: csr_array) -> dict[str, NDArray[Any]]:
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": np.array(matrix.shape)}
    return {f"{name}_{component}": array for component, array in parts.items()}


def unpack_matrix(name: str, arrays: Arrays) -> csr_array:
    """The inverse of `pack_matrix`. The result shares the memory of `arrays`."""
    parts = tuple(arrays[f"{name}_{component}"] for component in ("data", "indices", "indptr"))
    return csr_array(parts, shape=tuple(arrays[f"{name}_shape"]))


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """Encode `strings` as JSON bytes. NumPy's string dtype would pad each to the longest."""
    return np.frombuffer(json.dumps(list(strings)).encode(), dtype=np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    strings: list[str] = json.loads(packed.tobytes())
    return strings
