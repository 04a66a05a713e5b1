"""View models of the film card. Views pass the result of `build_cards` to `browse/grid.html` as `cards`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recsite.browse.covers import get_cover_classes, get_poster_url
from recsite.browse.registry import get_star_predictor
from recsite.catalog.descriptions import get_description_opening
from recsite.catalog.queries import FilmSummary
from recsite.ratings.queries import History

MAX_DIRECTOR_COUNT = 2


class ControlState(NamedTuple):
    """A member's rating and flags for one film. `stars` is 0 if the film is unrated."""

    stars: float
    watchlist: bool
    seen: bool
    hidden: bool
    liked: bool


class Card(NamedTuple):
    """An empty string omits its element. `controls` must stay last: the template tags treat the rest as text."""

    id: int
    title: str
    year: str
    runtime: str
    directors: str
    genres: str
    cover_classes: str
    poster_url: str
    rating_mean: str
    predicted_stars: str
    synopsis: str
    note: str
    serialized_rating: str
    controls: ControlState


def build_cards(
    films: Sequence[FilmSummary],
    history: History,
    *,
    predicted: Mapping[int, float] | None = None,
    notes: Mapping[int, str] | None = None,
) -> list[Card]:
    """Return a card for each of `films`, with the ratings and flags in `history`.

    predicted: stars by film id. By default they come from the registered star predictor; `{}` shows none.
    notes: text under a card, such as an explanation or a snippet, by film id. It is escaped unless marked safe.
    """
    if predicted is None:
        # The prediction for a liked film would echo the like's pseudo-rating as stars.
        film_ids = [film.id for film in films if film.id not in history.stars and film.id not in history.liked]
        predicted = _predict_stars(history, film_ids)
    notes = notes or {}
    timestamps = _get_rating_timestamps(history, [film.id for film in films if film.id in history.stars])
    return [
        _build_card(film, history, predicted.get(film.id), notes.get(film.id, ""), timestamps.get(film.id) or None)
        for film in films
    ]


def add_synopsis(card: Card) -> Card:
    """Return `card` with the part of its film's description that does not tell the ending. It costs one query."""
    return card._replace(synopsis=get_description_opening(card.id))


def serialize_rating(stars: float, timestamp: int | None) -> str:
    """Return a rating as the value of a form field: `STARS@TIMESTAMP`."""
    return f"{stars}@{'' if timestamp is None else timestamp}"


def format_runtime(minutes: int | None) -> str:
    """For example: 2h 12m, 2h or 45m. An unknown runtime is an empty string."""
    hours, minutes = divmod(minutes or 0, 60)
    return f"{hours}h {minutes}m" if hours and minutes else f"{hours}h" if hours else f"{minutes}m" if minutes else ""


def _format_directors(names: list[str]) -> str:
    return f"{names[0]} and others" if len(names) > MAX_DIRECTOR_COUNT else ", ".join(names)


def _get_rating_timestamps(history: History, rated_film_ids: list[int]) -> dict[int, int]:
    """Return Unix times by film id; 0 if unknown."""
    if not rated_film_ids:
        return {}
    indices = history.ratings.film_ids.searchsorted(rated_film_ids)
    return dict(zip(rated_film_ids, history.ratings.timestamps[indices].tolist(), strict=True))


def _build_card(film: FilmSummary, history: History, predicted: float | None, note: str, timestamp: int | None) -> Card:
    stars = history.stars.get(film.id, 0)
    return Card(
        id=film.id,
        title=film.title,
        year=str(film.year or ""),
        runtime=format_runtime(film.runtime),
        directors=_format_directors(film.directors),
        genres=", ".join(film.genres),
        cover_classes=get_cover_classes(film),
        poster_url=get_poster_url(film),
        rating_mean=f"{film.rating_mean:.1f}" if film.rating_mean else "",
        predicted_stars=f"{predicted:.1f}" if predicted and not stars else "",
        synopsis="",
        note=note,
        serialized_rating=serialize_rating(stars, timestamp) if stars else "",
        controls=ControlState(
            stars,
            film.id in history.watchlist,
            film.id in history.seen,
            film.id in history.hidden,
            film.id in history.liked,
        ),
    )


def _predict_stars(history: History, film_ids: list[int]) -> Mapping[int, float]:
    if history.stars and film_ids and (predictor := get_star_predictor()):
        return predictor(history, film_ids)
    return {}
