from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Router, Schema

from recsite.browse.schemas import (
    NOT_BOOLEAN,
    FilmFilterIn,
    FilmOut,
    build_example_config,
    parse_film_filter,
    restrict_to,
    serialize_film,
)
from search.algorithms.protocol import RETRIEVAL_DEPTH
from search.algorithms.registry import DEFAULT_METHOD, METHODS
from search.services import MAX_QUERY_LENGTH, search_films

router = Router(tags=["search"])


class SearchIn(FilmFilterIn):
    model_config = build_example_config(query="great white shark", limit=5)

    query: str = Field(max_length=MAX_QUERY_LENGTH, description="A title, a person, a subject or a plot.")
    limit: Annotated[int, Field(ge=1, le=RETRIEVAL_DEPTH), NOT_BOOLEAN] = 10
    method: Annotated[str, restrict_to(METHODS)] = DEFAULT_METHOD


class ScoredFilmOut(FilmOut):
    score: float


class SearchOut(Schema):
    films: list[ScoredFilmOut]
    did_you_mean: str | None


@router.post("/search", response=SearchOut, operation_id="search_api_search")
def find_films(request: HttpRequest, body: SearchIn) -> dict[str, Any]:
    """Find films, the best match first. The list is empty when nothing matches."""
    results = search_films(body.query, body.limit, body.method, parse_film_filter(body))
    films = [serialize_film(film) | {"score": results.scores[film.id]} for film in results.films]
    return {"films": films, "did_you_mean": results.correction or None}
