import numpy as np

from classifier.algorithms.data import Text
from classifier.algorithms.neighbors import EmbeddingNeighbors, build_neighbor_index


def test_embedding_neighbors_equal_those_of_an_exact_search():
    rng = np.random.default_rng(0)
    embeddings = (rng.normal(size=(2000, 12)) @ rng.normal(size=(12, 128))).astype(np.float32)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    texts = [Text([], [], embedding) for embedding in embeddings]
    rows = EmbeddingNeighbors(build_neighbor_index(texts)).find_nearest_rows(texts[7], 6)
    assert rows.tolist() == np.argsort(-embeddings @ embeddings[7])[:6].tolist()
