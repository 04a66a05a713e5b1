"""CPU time and accuracy of search beside bm25s and SQLite's FTS5, in process, on this site's films.

    recsite import_data FILMS && recsite recompute search
    python -m benchmarks.search QUERIES.csv

The queries are judged ones, as for `evaluate search`. The peers come with the `bench` extra. Every engine gets the
same text, stems with a warm cache, and returns ten films. FTS5 has no stop list of its own, so it runs both as it
comes and with ours.
"""

import argparse
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from statistics import mean, median

import bm25s
import django
import Stemmer
from threadpoolctl import threadpool_limits

from recsite.arrays.metrics import NDCG_CUTOFF, compute_ndcg
from recsite.arrays.topk import select_top_k
from search.algorithms.evaluation import Judgments
from search.algorithms.hybrid.english import FUNCTION_WORDS, tokenize_text
from search.algorithms.hybrid.query import find_content_indices
from search.algorithms.hybrid.scorer import HybridSearcher
from search.algorithms.protocol import Document

type Engine = Callable[[str], Iterable[int]]  # from a query to rows


def get_text_fields(film: Document) -> tuple[str, str, str]:
    names = " ".join([*film.people, *film.keywords, *film.genres])
    return " ".join([film.title, *film.alternate_titles]), film.description, names


def build_word_index_engine(best: HybridSearcher) -> Engine:
    def search(query: str) -> Iterable[int]:
        words = tokenize_text(query)
        terms = best.vocabulary.get_term_ids([words[index] for index in find_content_indices(words)])
        return select_top_k(best.bm25_index.score_terms(terms), NDCG_CUTOFF)

    return search


def build_bm25s_engine(films: list[Document]) -> Engine:
    tokenizer = bm25s.tokenization.Tokenizer(stopwords=list(FUNCTION_WORDS), stemmer=Stemmer.Stemmer("english"))
    index = bm25s.BM25()
    texts = [" ".join(get_text_fields(film)) for film in films]
    index.index(tokenizer.tokenize(texts, return_as="tuple", show_progress=False), show_progress=False)

    def search(query: str) -> Iterable[int]:
        ids = tokenizer.tokenize([query], update_vocab=False, show_progress=False)
        return list(index.retrieve(ids, k=NDCG_CUTOFF, show_progress=False).documents[0])

    return search


def build_fts5_engine(films: list[Document], stop_words: Collection[str]) -> Engine:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE films USING fts5(titles, description, names, tokenize='porter unicode61')")
    database.executemany("INSERT INTO films VALUES (?, ?, ?)", map(get_text_fields, films))
    database.execute("INSERT INTO films(films) VALUES ('optimize')")

    def search(query: str) -> Iterable[int]:
        match = " OR ".join(f'"{word}"' for word in tokenize_text(query) if word not in stop_words) or '""'
        rows = database.execute(
            "SELECT rowid FROM films(?) ORDER BY bm25(films, 2, 1, 1) LIMIT ?", [match, NDCG_CUTOFF]
        )
        return [rowid - 1 for (rowid,) in rows]

    return search


def measure_engine(engine: Engine, judgments: Judgments, film_ids: list[int]) -> tuple[float, float]:
    """NDCG from a first pass, which also warms the caches, and the median milliseconds of a second."""
    accuracy = mean(
        compute_ndcg([film_ids[row] for row in engine(query)], grades) for query, grades in judgments.items()
    )
    seconds = []
    for query in judgments:
        start = time.thread_time()
        engine(query)
        seconds.append(time.thread_time() - start)
    return accuracy, 1000 * median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--limit", type=int, default=300, help="use only the first so many queries")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")
    django.setup()
    from search.dataset import load_documents
    from search.judgments import read_judgments
    from search.serving import model_store

    by_id, model = load_documents(), model_store.get_model()
    if not (model and model_store.version and model.film_ids.tolist() == list(by_id)):
        parser.error("run `recsite recompute search` first")
    groups = read_judgments(options.queries)[0].values()
    judgments = dict([item for group in groups for item in group.items()][: options.limit])
    films, by_words = list(by_id.values()), HybridSearcher(model_store.version.arrays)
    engines: dict[str, Engine] = {
        "our word index": build_word_index_engine(by_words),
        "bm25s": build_bm25s_engine(films),
        "best, words only": lambda query: by_words.search(query, NDCG_CUTOFF).rows,
        "best": lambda query: model.searchers["best"].search(query, NDCG_CUTOFF).rows,
        "FTS5": build_fts5_engine(films, stop_words=()),
        "FTS5, stop list": build_fts5_engine(films, stop_words=FUNCTION_WORDS),
    }
    print(
        f"{model_store.version.metadata['summary']}\n{len(judgments):,} queries\n{'':18}NDCG@{NDCG_CUTOFF}  median ms"
    )
    with threadpool_limits(1):
        for name, engine in engines.items():
            accuracy, milliseconds = measure_engine(engine, judgments, list(by_id))
            print(f"{name:18}{accuracy:7.3f}{milliseconds:11.3f}")


if __name__ == "__main__":
    main()
