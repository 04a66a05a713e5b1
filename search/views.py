from functools import lru_cache

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from recsite.browse.cards import build_cards
from recsite.browse.fact_controls import build_fact_controls
from recsite.browse.pagination import Page
from recsite.catalog.filter_conflicts import describe_filter_conflict
from recsite.catalog.filters import FILTERS, FilmFilter
from recsite.catalog.genres import GENRES
from recsite.catalog.models import get_film_url
from recsite.ratings.queries import get_history
from search.algorithms.registry import DEFAULT_METHOD, METHODS
from search.services import MAX_QUERY_LENGTH, get_score_breakdowns, search_films, suggest_films
from search.snippets import build_snippets


@require_safe
def list_results(request: HttpRequest) -> HttpResponse:
    query, film_filter, page = _parse_query(request.GET), FilmFilter.parse(request.GET), Page.from_request(request)
    method = request.GET.get("method") or DEFAULT_METHOD
    if method not in METHODS:
        raise BadRequest(f"The search methods are: {', '.join(METHODS)}.")
    results = search_films(query, page.stop, method, film_filter, request.user.pk)
    films = page.trim_rows(results.films[page.start :])
    breakdowns = get_score_breakdowns(query, method, [film.id for film in films])
    context = {
        "search_query": query,
        "results": results,
        "cards": build_cards(films, get_history(request.user), notes=build_snippets(films, results.terms)),
        "breakdowns": [
            (film, results.scores[film.id], breakdowns[film.id]) for film in films if breakdowns.get(film.id)
        ],
        "page": page,
        "film_filter": film_filter,
        "filter_conflict": describe_filter_conflict(film_filter),
        "cleared_filters": dict.fromkeys(FILTERS),  # `{% querystring %}` removes a parameter whose value is None
        "filter_controls": _render_filter_controls(film_filter, method),
    }
    return render(request, "search/results.html", context)


@require_safe
def list_suggestions(request: HttpRequest) -> JsonResponse:
    films = [
        {"title": film.title, "year": film.year, "also": alternate_title, "url": get_film_url(film.id)}
        for film, alternate_title in suggest_films(_parse_query(request.GET), request.user.pk)
    ]
    return JsonResponse({"films": films})


def _parse_query(parameters: QueryDict) -> str:
    query = parameters.get("q", "").strip()
    if len(query) > MAX_QUERY_LENGTH:
        raise BadRequest(f"A search can have at most {MAX_QUERY_LENGTH:,} characters, and this one has {len(query):,}.")
    return query


@lru_cache(maxsize=256)
def _render_filter_controls(film_filter: FilmFilter, method: str) -> str:
    context = {
        "filter_values": film_filter.values,
        **build_fact_controls(film_filter, other_controls=("genre", "since", "until")),
        "genres": GENRES,
        "selected_method": method,
        "methods": METHODS.values(),
    }
    return render_to_string("search/filter_controls.html", context)
