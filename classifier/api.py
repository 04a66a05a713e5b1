from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Router
from pydantic import BaseModel

from classifier import services
from classifier.algorithms.registry import DEFAULT_METHOD, METHODS
from classifier.services import MAX_TEXT_LENGTH
from recsite.browse.schemas import restrict_to

router = Router(tags=["classifier"])


class ClassifyIn(BaseModel):
    text: str = Field(max_length=MAX_TEXT_LENGTH, examples=["A sheriff faces a gang of cattle rustlers."])
    method: Annotated[str, restrict_to(METHODS)] = DEFAULT_METHOD.name


class GenreOut(BaseModel):
    name: str
    probability: float = Field(description="A film may have several genres, so these do not add up to one.")
    assigned: bool


class ClassifyOut(BaseModel):
    genres: list[GenreOut] = Field(description="Likeliest first; empty when the text says nothing.")
    notice: str = Field(description="Why there are no genres; otherwise empty.")


@router.post("classify", response=ClassifyOut)
def classify(request: HttpRequest, body: ClassifyIn) -> dict[str, Any]:
    """The genres of a film with this description. Nothing is stored."""
    classification = services.classify_text(body.text, body.method)
    return {"genres": [genre._asdict() for genre in classification.genres], "notice": classification.notice}
