"""View models of named members' ratings."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from recsite.accounts.models import get_member_url
from recsite.browse.cards import Card, build_cards
from recsite.catalog.queries import FilmSummary
from recsite.diary.queries import DiaryEntry
from recsite.diary.rows import build_shared_row, format_star_symbols
from recsite.pages.members.film_ratings import NamedRating, compute_mean, get_reviews_by_member
from recsite.pages.members.profile import RatedFilm
from recsite.ratings.queries import History

MAX_NAMES_PER_NOTE = 3


def build_rating_groups(
    film: FilmSummary, ratings: Sequence[NamedRating], displayed: Sequence[NamedRating]
) -> list[dict[str, Any]]:
    """Return the `groups` of `pages/named_ratings.html`, for `displayed`. A group's mean covers all of `ratings`."""
    reviews = get_reviews_by_member(displayed, film.id)
    has_clubmates = any(rating.is_clubmate for rating in ratings)
    groups = []
    for is_clubmate, heading in ((True, "Your clubmates"), (False, "Other members" if has_clubmates else "Members")):
        rows = [
            {
                "username": rating.username,
                "url": get_member_url(rating.username),
                "stars": f"{rating.stars:g}" if rating.stars else "",
                "star_symbols": format_star_symbols(rating.stars or 0),
                "reviews": [build_shared_row(DiaryEntry(viewing, film)) for viewing in reviews[rating.member_id]],
            }
            for rating in displayed
            if rating.is_clubmate == is_clubmate
        ]
        if rows:
            mean = compute_mean(rating for rating in ratings if rating.is_clubmate == is_clubmate)
            groups.append({"heading": heading, "mean": mean, "rows": rows})
    return groups


def build_favorite_cards(username: str, favorites: Sequence[RatedFilm], history: History) -> list[Card]:
    """The cards' controls are the viewer's, and each note has the stars of `username`."""
    notes = {film.id: f"{username} gave it {stars:g}." for film, stars in favorites}
    return build_cards([film for film, _ in favorites], history, notes=notes)


def format_clubmate_note(stars_by_username: Mapping[str, float]) -> SafeString:
    """For example: ana gave it 5, ben 4.5, cy 4, and 2 more loved it."""
    best_first = sorted(stars_by_username.items(), key=lambda pair: -pair[1])
    parts = [
        (get_member_url(username), username, f"{stars:g}" if index else f"gave it {stars:g}")
        for index, (username, stars) in enumerate(best_first[:MAX_NAMES_PER_NOTE])
    ]
    other_count = len(best_first) - len(parts)
    ending = f", and {other_count} more loved it" if other_count else ""
    return format_html("{}{}.", format_html_join(", ", '<a href="{}">{}</a> {}', parts), ending)
