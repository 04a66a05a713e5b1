import numpy as np
import pytest

from recsite.arrays.ann import SketchIndex, build_sketch_index


@pytest.fixture
def unit_vectors():
    vectors = np.random.default_rng(1).standard_normal((2000, 100), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_the_candidates_include_nearly_all_nearest_neighbors(unit_vectors):
    index = SketchIndex(build_sketch_index(unit_vectors))
    recalls = [
        np.isin(np.argsort(-unit_vectors @ query)[:5], index.select_candidates(query, 200)).mean()
        for query in unit_vectors[:40]
    ]
    assert np.mean(recalls) > 0.85


@pytest.mark.parametrize("stride", [2, 100])
def test_the_candidates_are_allowed_rows(unit_vectors, stride):
    rows = SketchIndex(build_sketch_index(unit_vectors)).select_candidates(
        unit_vectors[1], 50, np.arange(2000) % stride == 0
    )
    assert len(rows) == min(50, 2000 // stride)
    assert not (rows % stride).any()
