"""Search's interface for views, the API, commands and the recommender."""

from collections.abc import Sequence
from typing import NamedTuple

from recsite.catalog.filters import FilmFilter
from recsite.catalog.models import Film
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.sync.lookups import request_searched_title
from search.algorithms.hybrid.autocomplete import complete_title
from search.algorithms.hybrid.title_index import build_strict_key
from search.algorithms.protocol import RETRIEVAL_DEPTH, TermContribution
from search.algorithms.registry import DEFAULT_METHOD
from search.queries import UNIX_EPOCH, TitleMatches, find_unindexed_titles
from search.serving import model_store

MAX_QUERY_LENGTH = 2000
MAX_SUGGESTIONS = 8
NO_FILTER = FilmFilter()


class SearchResults(NamedTuple):
    films: list[FilmSummary]  # by descending score
    scores: dict[int, float]  # by film id
    terms: frozenset[str]  # the stems to highlight
    correction: str  # a spelling correction of the query, or ""
    has_model: bool


def rank_film_ids(query: str, limit: int) -> list[tuple[int, float]]:
    """Return (film id, score) by descending score, from the model alone. Deleted films are not removed."""
    if not (model := model_store.get_model()):
        return []
    hits = model.hybrid_searcher.search(query, limit)
    return list(zip(model.film_ids[hits.rows].tolist(), hits.scores.tolist(), strict=True))


def search_films(
    query: str,
    limit: int,
    method: str = DEFAULT_METHOD,
    film_filter: FilmFilter = NO_FILTER,
    member_id: int | None = None,
) -> SearchResults:
    """Return the top `limit` films that are visible to `member_id`. Without a model, only titles are matched."""
    scores: dict[int, float] = {}
    terms, correction = frozenset[str](), ""
    if model := model_store.get_model():
        hits = model.searchers[method].search(query, RETRIEVAL_DEPTH, film_filter.build_mask(model.film_columns))
        scores = dict(zip(model.film_ids[hits.rows].tolist(), hits.scores.tolist(), strict=True))
        terms, correction = hits.terms, hits.correction
    title_matches = find_unindexed_titles(query, model.last_updated_at if model else UNIX_EPOCH, member_id)
    top_hit_id, scores = next(iter(scores), None), _merge_title_matches(scores, title_matches)
    films = _load_visible_films(list(scores), limit, film_filter, member_id)
    # The correction can be the title of the model's top hit, which may have been deleted since the build.
    if title_matches.exact or not any(film.id == top_hit_id for film in films):
        correction = ""
    # Only a member's search is looked up, so that a crawler cannot direct the site's requests.
    if member_id is not None:
        request_searched_title(query)
    return SearchResults(films, scores, terms, correction, has_model=model is not None)


def suggest_films(prefix: str, member_id: int | None = None) -> list[tuple[FilmSummary, str]]:
    """Autocomplete `prefix`. Each film is paired with the alternate title that matched, or "" if its main title did."""
    indexed_titles: dict[int, str] = {}
    if model := model_store.get_model():
        searcher = model.hybrid_searcher
        titles_by_row = complete_title(prefix, searcher.title_index, searcher.popularity_prior, 2 * MAX_SUGGESTIONS)
        indexed_titles = {model.film_ids.item(row): title for row, title in titles_by_row.items()}
    title_matches = find_unindexed_titles(prefix, model.last_updated_at if model else UNIX_EPOCH, member_id)
    ranked_ids = list(_merge_title_matches(dict.fromkeys(indexed_titles, 1.0), title_matches))
    titles = indexed_titles | title_matches.partial | title_matches.exact
    films, prefix_key = _load_visible_films(ranked_ids, MAX_SUGGESTIONS, NO_FILTER, member_id), build_strict_key(prefix)
    return [
        (film, "" if titles[film.id] == film.title or prefix_key in build_strict_key(film.title) else titles[film.id])
        for film in films
    ]


def get_score_breakdowns(query: str, method: str, film_ids: Sequence[int]) -> dict[int, list[TermContribution]]:
    """Return each term's contribution to the score, by indexed film id. Empty if `method` has no score breakdown."""
    model = model_store.get_model()
    if not (model and (searcher := model.explainable_searchers.get(method))):
        return {}
    rows = model.find_indexed_rows(film_ids)
    return dict(zip(model.film_ids[rows].tolist(), searcher.explain_scores(query, rows), strict=True))


def _merge_title_matches(scores: dict[int, float], title_matches: TitleMatches) -> dict[int, float]:
    """Rank exact matches first, then the top hit, then partial matches not in `scores`, all with the top score."""
    exact, partial = title_matches
    if not (exact or partial):
        return scores
    promoted_ids = [*exact, *list(scores)[:1], *(film_id for film_id in partial if film_id not in scores)]
    promoted = dict.fromkeys(promoted_ids, max(scores.values(), default=1.0))
    return promoted | {film_id: score for film_id, score in scores.items() if film_id not in promoted}


def _load_visible_films(
    film_ids: list[int], limit: int, film_filter: FilmFilter, member_id: int | None
) -> list[FilmSummary]:
    """Recheck visibility and `film_filter` in the database, since a film may have changed after the build."""
    films: list[FilmSummary] = []
    for batch_ids in (film_ids[:limit], film_ids[limit:]):
        if len(films) < limit:
            films += get_film_summaries(_filter_film_ids(batch_ids, film_filter), member_id)
    return films[:limit]


def _filter_film_ids(film_ids: list[int], film_filter: FilmFilter) -> list[int]:
    if not (film_filter and film_ids):
        return film_ids
    matching_ids = set(film_filter.filter_queryset(Film.objects.filter(pk__in=film_ids)).values_list("id", flat=True))
    return [film_id for film_id in film_ids if film_id in matching_ids]
