"""Schemas that the API's endpoints share: pagination, filters, films and enumerated strings."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal

from django import forms
from django.http import QueryDict
from ninja import Field, Path, Schema
from ninja.errors import HttpError
from pydantic import BaseModel, BeforeValidator, ConfigDict, GetPydanticSchema, StrictInt, create_model
from pydantic_core import PydanticCustomError

from recsite.catalog.filters import FILTERS, FilmFilter, FilterDefinition, InvalidFilterError
from recsite.catalog.queries import FilmSummary


def _reject_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise PydanticCustomError("number_type", "Input should be a number, not a boolean")
    return value


def _convert_film_id(value: object) -> object:
    return str(value) if type(value) is int else value


# For `Annotated[float, ...]`. Pydantic would read `true` as 1, and its strict mode would also refuse "4.5".
NOT_BOOLEAN = BeforeValidator(_reject_boolean)
EXAMPLE_FILM = "movielens:1"
# A FILM in a JSON body: a film's id, as a number or a string, or another site's id.
FilmReference = Annotated[
    str, Field(max_length=30), BeforeValidator(_convert_film_id, json_schema_input_type=int | str)
]
FilmPathParameter = Annotated[str, Path(example=EXAMPLE_FILM)]


def build_example_config(**body: Any) -> ConfigDict:
    """For `model_config`: the request that the API page prefills. Its films must be in the sample."""
    return ConfigDict(json_schema_extra={"examples": [body]})


class PaginationIn(Schema):
    offset: int = Field(0, ge=0, le=10**7)
    limit: int = Field(24, ge=1, le=500)

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


def _declare_filter_field(definition: FilterDefinition) -> tuple[Any, Any]:
    if isinstance(definition.field, forms.MultipleChoiceField):
        return Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)], []
    return (StrictInt | str if isinstance(definition.field, forms.IntegerField | forms.RegexField) else str), ""


if TYPE_CHECKING:
    FilmFilterIn = BaseModel
else:
    FilmFilterIn = create_model(
        "FilmFilterIn", **{parameter: _declare_filter_field(definition) for parameter, definition in FILTERS.items()}
    )


def parse_film_filter(query: FilmFilterIn) -> FilmFilter:
    """Validate the filters of a request's query or body as the pages do. An invalid one answers 422."""
    parameters = QueryDict(mutable=True)
    for parameter in query.model_fields_set & FILTERS.keys():
        if (value := getattr(query, parameter)) not in ("", []):
            parameters.setlist(parameter, value if isinstance(value, list) else [str(value)])
    try:
        return FilmFilter.parse(parameters)
    except InvalidFilterError as error:
        raise HttpError(422, str(error)) from None


class FilmOut(Schema):
    id: int
    title: str
    year: int | None
    genres: list[str]
    movielens_id: int | None
    tmdb_id: int | None
    imdb_id: str | None


def serialize_film(film: FilmSummary) -> dict[str, Any]:
    return {name: getattr(film, name) for name in FilmOut.model_fields} | {"imdb_id": film.imdb_id or None}


def restrict_to(names: Collection[str]) -> GetPydanticSchema:
    """For `Annotated[str, ...]`: accept only `names`, and list them in the OpenAPI document."""
    return GetPydanticSchema(lambda _, handler: handler(Literal[tuple(names)]))
