"""The source of each of a film's values, and the priorities that decide what may replace it."""

from enum import IntEnum

from recsite.catalog.models import Film

# Both ascending.
DESCRIPTION_KINDS_BY_PRIORITY: list[str] = [
    Film.DescriptionKind.LEAD,
    Film.DescriptionKind.SAMPLE,
    Film.DescriptionKind.WIKIPEDIA_PLOT,
    Film.DescriptionKind.PLOT,
]
GENRE_SOURCES_BY_PRIORITY: list[str] = [
    Film.GenresFrom.PREDICTED,
    Film.GenresFrom.SAMPLE_MODEL,
    Film.GenresFrom.SAMPLE,
    Film.GenresFrom.SYNC,
    Film.GenresFrom.SOURCE,
]
# A longer plot summary retells the whole film, ending included, so an overview is the better description.
MAX_OVERVIEW_LENGTH = 1500
# The `Film.description_source` of a text from the article `Film.wikipedia_title`.
WIKIPEDIA_SOURCE = "Wikipedia"


class SourcePriority(IntEnum):
    """A value is replaced only by a source of higher priority, or by its own. Stored as one digit."""

    DEMO = 0
    SAMPLE = 1
    MEMBER = 2
    LIST = 3  # shares no id with other sources
    SYNC = 4
    TABLE = 5
    CATALOG = 6  # MovieLens's titles and years, so that importing descriptions does not rename films
    STAFF = 7


def get_description_priority(text: str, kind: str) -> tuple[object, ...]:
    """Return a sort key that depends only on the content, so that the result is independent of import order."""
    return bool(text), DESCRIPTION_KINDS_BY_PRIORITY.index(kind), len(text) <= MAX_OVERVIEW_LENGTH, len(text), text


def get_genre_priority(genres_from: str, *, has_genres: bool = True) -> int:
    return GENRE_SOURCES_BY_PRIORITY.index(genres_from or Film.GenresFrom.SOURCE) if has_genres else -1


def encode_provenance(priority: SourcePriority, source: str = "") -> str:
    """Return a value for `Film.provenance`: the priority's digit, then `source`."""
    return f"{priority:d}{source}"


def get_source_priority(provenance: str) -> SourcePriority:
    return SourcePriority(int(provenance[0]))


STAFF_PROVENANCE = encode_provenance(SourcePriority.STAFF)
MEMBER_PROVENANCE = encode_provenance(SourcePriority.MEMBER)
