"""A parsed request: a conjunction of parts, each a disjunction of criteria."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from django.db.models import Q

from recsite.catalog.filters import FilmFilter


@dataclass(frozen=True)
class Constraint:
    """A hard condition: a film must pass each of `filters`, and `condition`."""

    kind: str  # "genre", "year", "runtime", "country", "language", "person" or "standing"
    label: str
    filters: tuple[FilmFilter, ...] = ()
    condition: Q = field(default_factory=Q)
    typical_tags: tuple[str, ...] = ()  # films with one of these rank higher


@dataclass(frozen=True)
class Tag:
    kind: ClassVar[str] = "tag"
    label: str


@dataclass(frozen=True)
class Topic:
    """Words outside the vocabulary, to be found in the plots."""

    kind: ClassVar[str] = "plot"
    text: str
    nearest_tags: tuple[str, ...] = ()
    is_abstract: bool = False  # plots rarely use the words, so `nearest_tags` stand in for them

    @property
    def label(self) -> str:
        return f"“{self.text}” ({', '.join(self.nearest_tags)})" if self.is_abstract else f"“{self.text}”"


@dataclass(frozen=True)
class Reference:
    """The film X of "like X"."""

    kind: ClassVar[str] = "like"
    film_id: int
    title: str
    year: int | None
    runtime: int | None

    @property
    def label(self) -> str:
        return f"like {self.title} ({self.year})" if self.year else f"like {self.title}"


@dataclass(frozen=True)
class Comparison:
    """A shift of tone, such as "lighter". It is relative to the request's references, if it has any."""

    kind: ClassVar[str] = "comparison"
    label: str
    raised_tags: tuple[str, ...]
    lowered_tags: tuple[str, ...] = ()


type Criterion = Constraint | Tag | Topic | Reference | Comparison


@dataclass(frozen=True)
class MoodPart:
    criteria: tuple[Criterion, ...]
    text: str  # words that parse to this part
    is_negated: bool = False

    @property
    def kind(self) -> str:
        return self.criteria[0].kind

    @property
    def label(self) -> str:
        label = " or ".join(criterion.label for criterion in self.criteria)
        return f"not {label}" if self.is_negated else label


@dataclass(frozen=True)
class Mood:
    parts: tuple[MoodPart, ...] = ()
    unknown_phrases: tuple[str, ...] = ()

    @property
    def is_unintelligible(self) -> bool:
        return bool(self.unknown_phrases) and not self.parts

    @property
    def removal_texts(self) -> list[tuple[MoodPart, str]]:
        """Pair each part with the text of the request without it."""
        return [(part, _join_parts(other for other in self.parts if other is not part)) for part in self.parts]


def _join_parts(parts: Iterable[MoodPart]) -> str:
    """A semicolon ends a negation, which a comma may not."""
    return "".join(part.text + ("; " if part.is_negated else ", ") for part in parts)[:-2]


def make_filter(parameter: str, value: object) -> FilmFilter:
    return FilmFilter(((parameter, value),))
