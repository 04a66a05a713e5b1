from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.errors import ValidationError
from pydantic import BaseModel

from recommender.algorithms.data import UNDATED
from recommender.algorithms.registry import METHODS
from recommender.groups import MAX_GROUP_SIZE, MIN_GROUP_SIZE, get_group_recommendations
from recommender.moods.parts import Mood
from recommender.query import MAX_MOOD_LENGTH, RecommendationQuery
from recommender.reasons import Reason
from recommender.services import RatingPrediction, RecommendationList, get_recommendations, predict_ratings
from recsite.accounts.api import TokenAuth
from recsite.accounts.auth import MemberRequest
from recsite.browse.schemas import (
    NOT_BOOLEAN,
    FilmFilterIn,
    FilmOut,
    FilmReference,
    PaginationIn,
    build_example_config,
    parse_film_filter,
    restrict_to,
    serialize_film,
)
from recsite.catalog.queries import resolve_references
from recsite.lists.queries import get_list_selection_or_404
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History, get_history

router = Router(tags=["recommender"])

MAX_RATING_COUNT = 20_000

ListLimit = Annotated[int, Field(ge=1, le=200), NOT_BOOLEAN]
MethodName = Annotated[str, restrict_to(METHODS)]
EXAMPLE_RATINGS = [{"film": "movielens:1", "stars": 5}, {"film": "movielens:2571", "stars": 4.5}]
MoodText = Annotated[
    str,
    Field(
        max_length=MAX_MOOD_LENGTH, pattern=r"^[^\x00]*$", description="A typed request, such as `cosy, no romance`."
    ),
]


# Not a `Schema`, whose per-field attribute lookup is too slow for 20,000 ratings.
class RatingIn(BaseModel):
    film: FilmReference
    stars: float = Field(ge=0.5, le=5, multiple_of=0.5, strict=True)
    rated_at: datetime | None = Field(None, description="UTC unless it names a zone. Without it there is no order.")

    @property
    def timestamp(self) -> int:
        rated_at = self.rated_at
        return int(rated_at.replace(tzinfo=rated_at.tzinfo or UTC).timestamp()) if rated_at else UNDATED


RatingsIn = Annotated[
    list[RatingIn], Field(max_length=MAX_RATING_COUNT, description="A film given twice counts once, as last given.")
]


class HistoryIn(BaseModel):
    ratings: RatingsIn
    method: MethodName = "best"


class RecommendationsIn(HistoryIn, FilmFilterIn):
    model_config = build_example_config(ratings=EXAMPLE_RATINGS, limit=5)

    limit: ListLimit = 24
    mood: MoodText = ""


class GroupRecommendationsIn(FilmFilterIn):
    model_config = build_example_config(members=[EXAMPLE_RATINGS, [{"film": "movielens:296", "stars": 5}]], limit=5)

    members: list[RatingsIn] = Field(min_length=MIN_GROUP_SIZE, max_length=MAX_GROUP_SIZE)
    limit: ListLimit = 24
    mood: MoodText = ""
    rewatches: bool = Field(False, strict=True, description="Also offer films that some of the members have rated.")


class PredictionsIn(HistoryIn):
    model_config = build_example_config(ratings=EXAMPLE_RATINGS, films=["movielens:296", 42])

    films: list[FilmReference] = Field(max_length=5_000)


class MemberRecommendationsIn(PaginationIn, FilmFilterIn):
    method: MethodName = "best"
    mood: MoodText = ""
    list_id: int | None = Field(None, alias="list", ge=1, description="Only the films of this list of yours.")


class ReasonOut(FilmOut):
    stars: float = Field(description="The rating given.")
    link: Literal["series", "director", "actor", "tag", "audience"] | None = Field(description="What the two share.")
    shared: list[str] = Field(description="The name of that series or person, or the tags.")


class RecommendedFilmOut(FilmOut):
    predicted: float | None
    because: list[ReasonOut] = Field(description="Up to three of the films given, which raised this one the most.")


class MoodPartOut(Schema):
    kind: str = Field(
        description="tag, genre, plot, like, comparison, person, year, runtime, country, language or standing."
    )
    label: str
    negated: bool
    mood_without: str = Field(description="The request without this part.")


class MoodOut(Schema):
    parts: list[MoodPartOut]
    not_understood: list[str]


class RecommendationsOut(Schema):
    films: list[RecommendedFilmOut]
    popular: bool = Field(description="Whether this is everybody's list rather than a personal one.")
    notice: str = Field(description="Why the list is not quite what was asked for; usually empty.")
    mood: MoodOut | None = Field(description="How the request's `mood` was read, if it had one.")


class GroupFilmOut(FilmOut):
    predicted: list[float] = Field(description="The stars of each of `members`, in order.")


class GroupRecommendationsOut(Schema):
    films: list[GroupFilmOut]
    notice: str = Field(description="Why the list is not quite what was asked for; usually empty.")
    mood: MoodOut | None = Field(description="How the request's `mood` was read, if it had one.")


class PredictionOut(Schema):
    stars: float | None
    low: float | None
    high: float | None


class PredictionsOut(Schema):
    predictions: list[PredictionOut]


@router.post("recommendations", response=RecommendationsOut, operation_id="recommender_api_recommendations")
def recommend_films(request: HttpRequest, body: RecommendationsIn) -> dict[str, Any]:
    """The best films for somebody with these ratings. Nothing is stored."""
    history = _build_history(request, body.ratings, "ratings")
    return _serialize_recommendations(
        get_recommendations(
            history, RecommendationQuery(body.method, parse_film_filter(body), mood=body.mood), stop=body.limit
        )
    )


@router.post("group-recommendations", response=GroupRecommendationsOut)
def recommend_films_to_group(request: HttpRequest, body: GroupRecommendationsIn) -> dict[str, Any]:
    """The best films for these people to watch together, with something for each of them. Nothing is stored."""
    histories = [_build_history(request, ratings, "members", index) for index, ratings in enumerate(body.members)]
    query = RecommendationQuery(film_filter=parse_film_filter(body), mood=body.mood)
    picks = get_group_recommendations(histories, query, stop=body.limit, allow_rewatches=body.rewatches)
    return {
        "films": [serialize_film(film) | {"predicted": picks.predicted_stars[film.id]} for film in picks.films],
        "notice": picks.notice,
        "mood": picks.mood and serialize_mood(picks.mood),
    }


@router.post("predictions", response=PredictionsOut, operation_id="recommender_api_predictions")
def predict_film_ratings(request: HttpRequest, body: PredictionsIn) -> dict[str, Any]:
    """The stars that somebody with these ratings would give each film, with an 80% range. Nothing is stored."""
    history, film_ids = (
        _build_history(request, body.ratings, "ratings"),
        _resolve_film_ids(request, body.films, ["films"]),
    )
    predictions = predict_ratings(history, film_ids, body.method)
    null_prediction = dict.fromkeys(RatingPrediction._fields)
    return {"predictions": [prediction._asdict() if prediction else null_prediction for prediction in predictions]}


@router.get(
    "/me/recommendations",
    response=RecommendationsOut,
    auth=TokenAuth(),
    tags=["me"],
    operation_id="recommender_api_your_list",
)
def list_member_recommendations(request: MemberRequest, query: Query[MemberRecommendationsIn]) -> dict[str, Any]:
    rows, film_list = query.rows, get_list_selection_or_404(request.user.pk, query.list_id) if query.list_id else None
    return _serialize_recommendations(
        get_recommendations(
            get_history(request.user),
            RecommendationQuery(query.method, parse_film_filter(query), mood=query.mood, film_list=film_list),
            rows.start,
            rows.stop,
        )
    )


def _serialize_recommendations(recommendations: RecommendationList) -> dict[str, Any]:
    films = [
        serialize_film(film)
        | {
            "predicted": recommendations.predicted_stars.get(film.id),
            "because": list(map(_serialize_reason, recommendations.explanations.get(film.id, []))),
        }
        for film in recommendations.films
    ]
    mood = recommendations.mood and serialize_mood(recommendations.mood)
    return {"films": films, "popular": recommendations.is_popular, "notice": recommendations.notice, "mood": mood}


def serialize_mood(mood: Mood) -> dict[str, Any]:
    parts = [
        {"kind": part.kind, "label": part.label, "negated": part.is_negated, "mood_without": text}
        for part, text in mood.removal_texts
    ]
    return {"parts": parts, "not_understood": mood.unknown_phrases}


def _serialize_reason(reason: Reason) -> dict[str, Any]:
    return serialize_film(reason.film) | {
        "stars": reason.stars,
        "link": reason.link.kind or None,
        "shared": reason.link.names,
    }


def _build_history(request: HttpRequest, ratings: Sequence[RatingIn], *path: str | int) -> History:
    film_ids = _resolve_film_ids(request, [rating.film for rating in ratings], path, "film")
    ratings_by_film = dict(zip(film_ids, ratings, strict=True))
    stars = [rating.stars for rating in ratings_by_film.values()]
    timestamps = [rating.timestamp for rating in ratings_by_film.values()]
    return History(request.user.pk, PackedRatings.from_arrays(list(ratings_by_film), stars, timestamps))


def _resolve_film_ids(
    request: HttpRequest, references: Sequence[str], path: Sequence[str | int], *subfield_names: str
) -> list[int]:
    """Raise a `ValidationError` located at `path[index].subfield_names` for the first unknown reference."""
    ids_by_reference = resolve_references(references, request.user.pk)
    for index, reference in enumerate(references):
        if reference not in ids_by_reference:
            location = ["body", "body", *path, index, *subfield_names]
            raise ValidationError(
                [{"type": "unknown_film", "loc": location, "msg": f"No film is named {reference!r}."}]
            )
    return [ids_by_reference[reference] for reference in references]
