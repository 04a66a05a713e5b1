from dataclasses import replace
from functools import lru_cache

from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from recommender.algorithms.registry import METHODS
from recommender.explanations import build_recommendation_cards
from recommender.neighbors import find_similar_raters, get_score_breakdown, is_correlation_undefined
from recommender.query import RecommendationQuery, parse_recommendation_query
from recommender.query_controls import build_form_context, build_mood_chips, build_option_chips
from recommender.services import RecommendationService, get_recommendations
from recommender.serving import model_store
from recsite.accounts.auth import MemberRequest
from recsite.browse.access import get_visible_film_or_404
from recsite.browse.cards import add_synopsis, build_cards
from recsite.browse.pagination import PAGE_SIZE, Page
from recsite.catalog.filter_conflicts import describe_filter_conflict
from recsite.catalog.queries import get_film_summaries
from recsite.ratings.models import Rater
from recsite.ratings.queries import get_history, get_rater_history

MAX_TOP_RATED_FILMS = 12


@require_safe
@login_required
def list_recommendations(request: MemberRequest) -> HttpResponse:
    query, page, history = (
        parse_recommendation_query(request.GET, request.user.pk),
        Page.from_request(request),
        get_history(request.user),
    )
    service = RecommendationService(history, max_reason_count=1)
    recommendations = service.get_recommendations(query, page.start, page.start + PAGE_SIZE)
    page.has_next = recommendations.has_more
    has_breakdown = METHODS[query.method].has_score_breakdown and not recommendations.is_popular
    breakdown_method = query.method if has_breakdown else ""
    cards = build_recommendation_cards(recommendations, history, breakdown_method=breakdown_method)
    featured_cards = list(map(add_synopsis, cards[:1])) if page.number == 1 else []
    context = {
        "query": query,
        "query_form": _render_query_form(query),
        "option_chips": build_option_chips(query),
        "mood": recommendations.mood,
        "mood_chips": build_mood_chips(recommendations.mood, lambda text: replace(query, mood=text).url),
        "filter_conflict": describe_filter_conflict(query.film_filter),
        "method": METHODS[query.method],
        "recommendations": recommendations,
        "cards": cards,
        "featured_cards": featured_cards,
        "grid_cards": cards[len(featured_cards) :],
        "page": page,
        "is_short_list": page.number == 1 and len(recommendations.films) < PAGE_SIZE,
        "history": history,
        "model": model_store.get_model(),
    }
    return render(request, "recommender/list.html", context)


# Cached because the form takes longer to render than the cards, and depends only on `query`.
@lru_cache(maxsize=256)
def _render_query_form(query: RecommendationQuery) -> str:
    method_links = [(method, replace(query, method=name).url) for name, method in METHODS.items()]
    return render_to_string("recommender/query_form.html", build_form_context(query) | {"method_links": method_links})


@require_safe
@login_required
def show_score_breakdown(request: MemberRequest, film_id: int) -> HttpResponse:
    knn_methods = {name: method for name, method in METHODS.items() if method.has_score_breakdown}
    method_name = request.GET.get("method", "pearson")
    if method_name not in knn_methods:
        raise BadRequest(f"The methods that show their working are {', '.join(knn_methods)}.")
    film, history = get_visible_film_or_404(request, film_id), get_history(request.user)
    context = {
        "film": film,
        "method": knn_methods[method_name],
        "knn_methods": knn_methods,
        "breakdown": get_score_breakdown(history, method_name, film.id),
        "has_equal_ratings": is_correlation_undefined(history, method_name),
    }
    return render(request, "recommender/score_breakdown.html", context)


@require_safe
@login_required
def list_similar_raters(request: MemberRequest) -> HttpResponse:
    history = get_history(request.user)
    context = {
        "similar_raters": find_similar_raters(history),
        "history": history,
        "has_equal_ratings": is_correlation_undefined(history),
        "model": model_store.get_model(),
    }
    return render(request, "recommender/similar_raters.html", context)


@require_safe
def show_rater(request: HttpRequest, rater_id: int) -> HttpResponse:
    """Show an imported rater's top-rated films and recommendations. The cards' controls act for `request.user`."""
    rater = get_object_or_404(Rater.objects.filter(dataset__published=True).select_related("dataset"), pk=rater_id)
    rater_history, viewer_history, page = (
        get_rater_history(rater),
        get_history(request.user),
        Page.from_request(request),
    )
    recommendations = get_recommendations(
        rater_history, RecommendationQuery(), page.start, page.start + PAGE_SIZE, rater_id=rater.pk
    )
    page.has_next = recommendations.has_more
    stars_by_film = rater_history.stars
    top_rated_ids = sorted(stars_by_film, key=lambda film_id: -stars_by_film[film_id])[:MAX_TOP_RATED_FILMS]
    notes = {
        film_id: f"We expect them to give it {stars:.1f}." for film_id, stars in recommendations.predicted_stars.items()
    }
    context = {
        "rater": rater,
        "rating_count": len(stars_by_film),
        "top_ratings": [(film, stars_by_film[film.id]) for film in get_film_summaries(top_rated_ids)],
        "recommendations": recommendations,
        "cards": build_cards(recommendations.films, viewer_history, notes=notes),
        "page": page,
    }
    return render(request, "recommender/rater.html", context)
