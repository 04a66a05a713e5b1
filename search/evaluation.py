"""`evaluate search`: score every method of the published model."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean

from recsite.arrays.metrics import NDCG_CUTOFF, compute_ndcg
from recsite.catalog.models import Film
from recsite.core.errors import InputError
from recsite.core.progress import Progress
from recsite.engines.registry import BuildError, InsufficientDataError
from recsite.engines.reports import ReportTable
from search.algorithms.evaluation import Judgments, generate_misspelled_queries
from search.algorithms.registry import METHODS
from search.judgments import read_judgments
from search.services import search_films
from search.serving import model_store

MISSPELLED_QUERY_COUNT = 500
HIT_RATE_CUTOFFS = (1, 3, NDCG_CUTOFF)


def evaluate_methods(progress: Progress, queries_path: Path | None = None) -> list[ReportTable]:
    if not model_store.get_model():
        raise InsufficientDataError(
            model_store.load_error or "There is no search model yet. Run `recsite recompute search`."
        )
    judgments_by_group, query_kind, note = _load_judgments(queries_path) if queries_path else _generate_judgments()
    advance_progress = progress.start_step("Searching", len(METHODS) * sum(map(len, judgments_by_group.values())))
    return [
        ReportTable(
            f"Search: {len(judgments):,} {query_kind}" + (f" ({group})" if group else ""),
            (
                "Method",
                f"NDCG@{NDCG_CUTOFF}",
                "Relevant first",
                *(f"In the top {rank}" for rank in HIT_RATE_CUTOFFS[1:]),
            ),
            [[method, *_compute_metrics(method, judgments, advance_progress)] for method in METHODS],
            note if table_number == len(judgments_by_group) else "",
        )
        for table_number, (group, judgments) in enumerate(judgments_by_group.items(), 1)
    ]


def _load_judgments(path: Path) -> tuple[dict[str, Judgments], str, str]:
    """Return the judgments in `path` by group, with the kind of query and the note of the report."""
    try:
        judgments_by_group, unresolved_count = read_judgments(path)
    except InputError as error:
        raise BuildError(str(error)) from error
    if not judgments_by_group:
        raise BuildError(f"No query in {path.name} has a relevant film on this site.")
    note = f"Rows left out because their film is not on this site: {unresolved_count:,}." if unresolved_count else ""
    return judgments_by_group, "judged queries", note


def _generate_judgments() -> tuple[dict[str, Judgments], str, str]:
    """Return misspelled titles as one group of judgments, with the kind of query and the note of the report."""
    titles = dict(Film.objects.listed().order_by("id").values_list("id", "title"))
    judgments = generate_misspelled_queries(titles, MISSPELLED_QUERY_COUNT)
    if not judgments:
        raise InsufficientDataError("No title is long enough to misspell. Give judged queries with --queries FILE.")
    return {"": judgments}, "misspelt titles", "To score queries of your own, add --queries FILE."


def _compute_metrics(method: str, judgments: Judgments, advance_progress: Callable[[int], None]) -> list[float]:
    """Return the means over queries of NDCG and of the hit rate at each of HIT_RATE_CUTOFFS."""
    query_metrics = []
    for query, grades in judgments.items():
        ranked_ids = [film.id for film in search_films(query, NDCG_CUTOFF, method).films]
        is_relevant = [film_id in grades for film_id in ranked_ids]
        hits = [any(is_relevant[:cutoff]) for cutoff in HIT_RATE_CUTOFFS]
        query_metrics.append((compute_ndcg(ranked_ids, grades), *hits))
        advance_progress(1)
    return [float(mean(column)) for column in zip(*query_metrics, strict=True)]
