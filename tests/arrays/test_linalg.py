import numpy as np
import pytest

from recsite.arrays.linalg import compute_arcsinh


def test_arcsinh_matches_numpy_for_either_sign_and_any_magnitude():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(size=1000) * 10 ** rng.uniform(-8, 8, 1000), 0).astype(np.float32)
    assert compute_arcsinh(values) == pytest.approx(np.arcsinh(values), rel=1e-6, abs=1e-6)
