"""The film page."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from recommender.explanations import format_reason
from recommender.services import explain_prediction, get_similar_films
from recsite.accounts.models import User
from recsite.browse.access import get_visible_film_or_404
from recsite.browse.cards import build_cards
from recsite.catalog.descriptions import split_description
from recsite.catalog.details import (
    build_external_links,
    build_facts,
    build_filter_link,
    get_description_url,
    get_film_details,
    has_sample_facts,
)
from recsite.catalog.models import get_film_url
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.catalog.related import find_other_directed_ids, find_other_parts
from recsite.diary.views import build_film_viewings_context
from recsite.pages.charts import build_histogram_bars
from recsite.pages.members.display import build_rating_groups
from recsite.pages.members.film_ratings import compute_mean, find_named_ratings
from recsite.pages.rows import ROW_LENGTH, FilmRow, attach_cards, deduplicate_rows, flatten_rows
from recsite.ratings.queries import History, get_history

MAX_NAMED_RATINGS = 12


@require_safe
def show_film(request: HttpRequest, film_id: int) -> HttpResponse:
    film = get_visible_film_or_404(request, film_id)
    if film.id != film_id:
        return HttpResponsePermanentRedirect(get_film_url(film.id))
    history = get_history(request.user)
    details = get_film_details(film.id)
    positions = find_other_parts(film.id, details["series"], ROW_LENGTH) if details["series"] else {}
    rows = deduplicate_rows(_generate_rows(film, details["series"], list(positions), history))
    notes = {part_id: f"Part {position}" for part_id, position in positions.items() if position}
    card, *row_cards = build_cards([film, *flatten_rows(rows)], history, notes=notes)
    prediction = explain_prediction(history, film.id) if card.predicted_stars else None
    context = {
        "film": film._asdict() | details,
        "description": split_description(details["description"], details["description_kind"]),
        "article_url": get_description_url(details),
        "facts": build_facts(details),
        "tags": [build_filter_link("tag", tag) for tag in details["tags"]],
        "predicted_tags": [build_filter_link("tag", tag) for tag in details["predicted_tags"]],
        "has_sample_facts": has_sample_facts(details),
        "external_links": build_external_links(details),
        "bars": build_histogram_bars(details["histogram"]),
        "card": card,
        "prediction": prediction,
        "reasons": list(map(format_reason, prediction.reasons)) if prediction else [],
        "rows": attach_cards(rows, row_cards),
    }
    if isinstance(request.user, User):
        context |= _build_named_ratings_context(request.user, film)
        if film.id in history.seen:
            context |= build_film_viewings_context(request.user, film)
    return render(request, "pages/film.html", context)


def _build_named_ratings_context(viewer: User, film: FilmSummary) -> dict[str, Any]:
    """The viewer counts in the mean if they are named, but is not listed: their own stars are already on the page."""
    ratings = find_named_ratings(viewer.pk, film.id)
    others = [rating for rating in ratings if rating.member_id != viewer.pk]
    return {
        "named_mean": compute_mean(ratings),
        "groups": build_rating_groups(film, others, others[:MAX_NAMED_RATINGS]),
        "has_more_named_ratings": len(others) > MAX_NAMED_RATINGS,
    }


def _generate_rows(film: FilmSummary, series: str, part_ids: list[int], history: History) -> Iterator[FilmRow]:
    """Later rows have more than `ROW_LENGTH` candidates, because `deduplicate_rows` removes some."""
    if part_ids:
        url = f"{build_filter_link('series', series).url}&sort=series"
        yield FilmRow("In the same series", url, get_film_summaries(part_ids))
    if film.directors:
        director = film.directors[0]
        films = get_film_summaries(find_other_directed_ids(film.id, director, ROW_LENGTH + len(part_ids)))
        yield FilmRow(f"More by {director}", build_filter_link("director", director).url, films)
    similar = get_similar_films(film.id, history, limit=3 * ROW_LENGTH)
    yield FilmRow("Its audience also likes", "", similar.by_ratings)
    yield FilmRow("Similar stories", "", similar.by_content)
