"""The input of an upsert: what one source states about one film."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from recsite.catalog.attributes import Attribute
from recsite.catalog.cells import normalize_names
from recsite.catalog.genres import split_genres_and_keywords
from recsite.catalog.models import Film
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.titles import MAX_TITLE_LENGTH, parse_title
from recsite.core.errors import RowError


@dataclass(slots=True)
class FilmRecord:
    """A record without a `title` can update a film, but not create one. An empty value means unknown."""

    # By id kind, such as `{"movielens": 1, "imdb": "tt0114709"}`. A kind outside `ID_FIELDS` becomes a `SourceId`.
    ids: dict[str, int | str]
    title: str = ""
    year: int | None = None
    alternate_titles: tuple[str, ...] = ()
    genres: tuple[str, ...] = ()
    genres_from: str = Film.GenresFrom.SOURCE
    keywords: tuple[str, ...] = ()
    description: str = ""
    description_kind: str = Film.DescriptionKind.PLOT
    directors: tuple[str, ...] = ()
    # In `attributes["series"]`, from 1.
    series_position: int | None = None
    # Every other declared attribute, by name.
    attributes: dict[str, Any] = field(default_factory=dict)

    priority: SourcePriority = SourcePriority.TABLE
    source: str = ""
    license: str = ""

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.title, *self.alternate_titles)))

    def get_value(self, attribute: Attribute) -> Any:
        if attribute.id_kind:
            return self.ids.get(attribute.id_kind)
        return self.attributes.get(attribute.name) or getattr(self, attribute.name, None)


def build_film_record(
    ids: Mapping[str, int | str | None], title: str = "", year: int | None = None, genre_labels: Iterable[str] = ()
) -> FilmRecord:
    """Build a record from a `title` in any style. The `genre_labels` that are not in `GENRES` become keywords."""
    known_ids = {kind: value for kind, value in ids.items() if value}
    if not title and not known_ids:
        raise RowError("it has neither a title nor a film id")
    if len(title) > MAX_TITLE_LENGTH:
        raise RowError(f"the title is longer than {MAX_TITLE_LENGTH} characters")
    parsed = parse_title(title)
    genres, keywords = split_genres_and_keywords(genre_labels)
    return FilmRecord(
        known_ids, parsed.name, year or parsed.year, parsed.alternates, genres, keywords=normalize_names(keywords)
    )
