"""The home page: an introduction for a visitor, and rows of recommended films for a member."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import urlencode

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from recommender.algorithms.data import MIN_LIKED_STARS
from recommender.explanations import format_explanations
from recommender.query import RecommendationQuery
from recommender.services import RecommendationService, get_similar_films
from recommender.showcase import build_new_films_query, exclude_ineligible_films, select_showcase_films
from recsite.browse.cards import build_cards
from recsite.catalog.models import get_film_url
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.pages.members.clubmate_favorites import find_clubmate_favorites
from recsite.pages.members.display import format_clubmate_note
from recsite.pages.rows import ROW_LENGTH, FilmRow, attach_cards, deduplicate_rows, flatten_rows
from recsite.pages.views.onboarding import TARGET_RATING_COUNT
from recsite.ratings.queries import History, get_history

NEXT_PARTS_QUERY, HIDDEN_GEMS_QUERY = RecommendationQuery(started_series_only=True), RecommendationQuery(obscurity=1)
# `deduplicate_rows` removes the films of earlier rows.
CANDIDATE_COUNT = 2 * ROW_LENGTH


@require_safe
def show_home(request: HttpRequest) -> HttpResponse:
    history = get_history(request.user)
    service = RecommendationService(history, max_reason_count=1)
    candidate_rows = list(_generate_member_rows(service) if history.stars else _generate_popular_rows(service))
    favorites = find_clubmate_favorites(history, CANDIDATE_COUNT) if history.member_id else []
    candidate_rows.insert(1, FilmRow("Your clubmates’ latest favourites", "", [film for film, _ in favorites]))
    rows = deduplicate_rows(candidate_rows)
    explained_ids = [film.id for film in flatten_rows(row for row in rows if row.has_explanations)]
    notes = format_explanations(service.get_explanations(explained_ids)) if explained_ids else {}
    notes |= {
        film.id: format_clubmate_note(stars_by_username)
        for film, stars_by_username in favorites
        if film.id not in explained_ids
    }
    context = {
        "rows": attach_cards(rows, build_cards(flatten_rows(rows), history, notes=notes)),
        "rating_count": len(history.stars),
        "target_count": TARGET_RATING_COUNT,
    }
    template_name = "pages/home_member.html" if request.user.is_authenticated else "pages/home_visitor.html"
    return render(request, template_name, context)


def _generate_popular_rows(service: RecommendationService) -> Iterator[FilmRow]:
    """The rows for a visitor, or for a member who has no ratings."""
    yield FilmRow("Loved through the decades", "/films/", select_showcase_films(service.history, ROW_LENGTH))
    if query := build_new_films_query():
        films = service.get_recommendations(query, stop=CANDIDATE_COUNT, explain=False).films
        yield FilmRow("New and popular", f"/films/?{urlencode(query.film_filter.get_query_pairs())}", films)
    yield from _generate_watchlist_row(service)


def _generate_member_rows(service: RecommendationService) -> Iterator[FilmRow]:
    history, recommend = service.history, partial(service.get_recommendations, stop=CANDIDATE_COUNT, explain=False)
    top = recommend(RecommendationQuery(), stop=ROW_LENGTH)
    if top.is_popular:
        yield from _generate_popular_rows(service)
        return
    yield FilmRow("Top picks for you", "/recommendations/", top.films, has_explanations=True)
    if query := build_new_films_query():
        yield FilmRow("New for you", query.url, recommend(query).films, has_explanations=True)
    yield FilmRow("Next in the series", NEXT_PARTS_QUERY.url, recommend(NEXT_PARTS_QUERY).films)
    yield from _generate_watchlist_row(service)
    if liked_film := _get_latest_liked_film(history):
        similar = get_similar_films(liked_film.id, history, limit=4 * ROW_LENGTH)
        films = exclude_ineligible_films(history, similar.by_ratings or similar.by_content)
        yield FilmRow(f"Because you liked {liked_film.title}", get_film_url(liked_film.id), films)
    gems = recommend(HIDDEN_GEMS_QUERY, stop=CANDIDATE_COUNT + ROW_LENGTH)
    yield FilmRow("Hidden gems", HIDDEN_GEMS_QUERY.url, gems.films, has_explanations=True)


def _generate_watchlist_row(service: RecommendationService) -> Iterator[FilmRow]:
    if service.history.watchlist:
        query = RecommendationQuery(watchlist_only=True)
        films = service.get_recommendations(query, stop=CANDIDATE_COUNT, explain=False).films
        yield FilmRow("From your watchlist", "/you/watchlist/", films)


def _get_latest_liked_film(history: History) -> FilmSummary | None:
    ratings = history.ratings
    oldest_first = np.lexsort((ratings.stars, ratings.timestamps))
    liked_ids = ratings.film_ids[oldest_first[ratings.stars[oldest_first] >= MIN_LIKED_STARS]]
    return next(iter(get_film_summaries(liked_ids[-1:].tolist(), history.member_id)), None)
