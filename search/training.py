"""`recompute search`: index the catalog for every method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsite.catalog.genres import GENRES
from recsite.core.progress import Progress
from recsite.engines.cluster import limit_blas_threads
from recsite.engines.store import ModelArtifact
from recsite.text.embeddings import embed_texts
from search.algorithms.evaluation import generate_misspelled_queries
from search.algorithms.hybrid.scorer import HybridSearcher
from search.algorithms.protocol import Corpus, Document
from search.algorithms.registry import METHODS
from search.dataset import load_dataset

VALIDATION_QUERY_COUNT = 200


@limit_blas_threads()
def build_model(progress: Progress, preliminary: bool = False) -> ModelArtifact:
    film_ids, documents, last_updated_at = load_dataset(progress)
    descriptions = [document.description for document in documents if document.description]
    embedding = embed_texts(descriptions, progress.start_step, words_only=preliminary)
    arrays: dict[str, NDArray[Any]] = {
        "film_ids": np.array(film_ids),
        "is_described": np.array([bool(document.description) for document in documents]),
        "film_years": np.array([document.year or 0 for document in documents], dtype=np.int32),
        "film_genres": np.array([[genre in document.genres for document in documents] for genre in GENRES]),
    }
    corpus = Corpus(documents, embedding.vectors, embedding.load_caching_encoder())
    advance_progress = progress.start_step("Indexing words", len(METHODS))
    for method in METHODS.values():
        arrays |= method.fit(corpus)
        advance_progress(1)
    summary = f"{len(documents):,} films, by {'words alone' if embedding.vectors is None else 'words and meaning'}."
    summary += _summarize_title_accuracy(HybridSearcher(arrays), documents)
    metadata = {"summary": summary, "last_change": last_updated_at.isoformat()}
    return ModelArtifact(arrays, metadata | embedding.metadata)


def _summarize_title_accuracy(searcher: HybridSearcher, documents: list[Document]) -> str:
    """Report how many misspelled titles retrieve their own film first."""
    titles_by_row = {row: document.title for row, document in enumerate(documents)}
    if not (judgments := generate_misspelled_queries(titles_by_row, VALIDATION_QUERY_COUNT)):
        return ""
    correct_count = sum(
        row in relevant_rows
        for query, relevant_rows in judgments.items()
        for row in searcher.search(query, 1).rows.tolist()
    )
    return f" The right film comes first for {correct_count} of {len(judgments)} misspelt titles."
