"""Splits a description that tells the ending from the opening, which any page may show."""

import re
from typing import NamedTuple

from django.utils.text import Truncator

from recsite.catalog.models import Film
from recsite.catalog.provenance import MAX_OVERVIEW_LENGTH
from recsite.core import sql

MAX_OPENING_LENGTH = 400
# Not after an initial or a title such as "Dr.".
SENTENCE_END = re.compile(r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Jr|Sr|Lt|vs))(?<!\b(?:Mrs|Sgt|Col))[.!?]["”’)]?(?=\s)""")


class SplitDescription(NamedTuple):
    opening: str
    # The whole text if it is longer than `opening`, and otherwise empty. Show it only on request.
    full_plot: str


def split_description(text: str, kind: str) -> SplitDescription:
    """The opening of a full plot is its first sentence, and any others within its first third and the length limit."""
    if kind != Film.DescriptionKind.WIKIPEDIA_PLOT and len(text) <= MAX_OVERVIEW_LENGTH:
        return SplitDescription(text, "")
    ends = [match.end() for match in SENTENCE_END.finditer(text[: MAX_OPENING_LENGTH + 1])]
    if ends:
        opening = text[: max((end for end in ends if end <= len(text) // 3), default=ends[0])]
    else:
        opening = Truncator(text).chars(MAX_OPENING_LENGTH)
    return SplitDescription(opening, "" if opening == text else text)


def get_description_opening(film_id: int) -> str:
    rows = sql.fetch_rows("SELECT description, description_kind FROM catalog_film WHERE id = %s", [film_id])
    return split_description(*rows[0]).opening if rows else ""
