"""Linear algebra helpers that never divide by zero or copy a sparse matrix's indices."""

import numpy as np
from scipy.sparse import csr_array

from recsite.arrays.types import Floats


def divide_or_zero(numerator: Floats, denominator: Floats) -> Floats:
    """Return `numerator / denominator`, or 0 where `denominator` is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def compute_arcsinh(values: Floats) -> Floats:
    """Equal to `np.arcsinh` up to rounding, but faster on a processor without AVX-512."""
    result: Floats = np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)
    return result


def normalize_rows(vectors: Floats) -> Floats:
    """Return `vectors`, (rows, dimensions), with each non-zero row scaled to unit L2 norm."""
    return divide_or_zero(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))


def replace_values(matrix: csr_array, values: Floats) -> csr_array:
    """Return a matrix with the sparsity structure of `matrix`, whose indices it shares, and the data `values`."""
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_rows(matrix: csr_array, row_weights: Floats) -> csr_array:
    """Return `diag(row_weights) @ matrix`."""
    return replace_values(matrix, matrix.data * np.repeat(row_weights.astype(np.float32), np.diff(matrix.indptr)))
