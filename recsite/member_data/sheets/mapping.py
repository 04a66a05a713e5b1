"""Decides how a custom sheet is read: from the member's options, or else by inference, or else by asking."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from recsite.member_data.formats.specs import infer_list_kind
from recsite.member_data.models import Kind
from recsite.member_data.sheets.columns import (
    FILM_ROLES,
    ROLE_LABELS,
    find_rating_candidates,
    infer_roles,
    parse_named_scale,
    resolve_column_name,
    suggest_roles,
)
from recsite.member_data.sheets.content import SheetContent
from recsite.tabular.dates import DateOrder, infer_date_order
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.options import ImportOptions
from recsite.tabular.values import clean_text
from recsite.tabular.written_ratings import count_written_ratings, infer_written_scale

SAMPLE_ROW_COUNT = 4
MAX_SAMPLE_CELL_LENGTH = 60
VIEWING_NAME_PATTERN = re.compile("watched|seen", re.IGNORECASE)


@dataclass
class SheetMapping:
    """How a sheet is read. Every field is JSON."""

    name: str
    column_names: list[str]
    sample_rows: list[list[str]]
    # Maps a key of `ROLE_LABELS` to one of `column_names`.
    roles: dict[str, str] = field(default_factory=dict)
    # None if each rating gives its own maximum, or there is none.
    scale: int | None = None
    symbol_scale: int = 5
    # Whether the scale is inferred as 5 from whole numbers alone.
    may_be_out_of_ten: bool = False
    # None if no date depends on it.
    dates: DateOrder | None = None
    # The list of a film without a rating, or `NO_LIST`.
    kind: str = ""
    # Maps a role, or the name of an option, to the reason why the member must set it.
    questions: dict[str, str] = field(default_factory=dict)


class Sheet(NamedTuple):
    content: SheetContent
    options: ImportOptions
    mapping: SheetMapping


def map_sheet(content: SheetContent, options: ImportOptions) -> Sheet:
    sample_rows = zip(*(cells[:SAMPLE_ROW_COUNT] for cells in content.columns), strict=True)
    mapping = SheetMapping(
        content.build_table({}).name,
        content.names,
        [[clean_text(cell)[:MAX_SAMPLE_CELL_LENGTH] for cell in row] for row in sample_rows],
    )
    _resolve_roles(content, options, mapping)
    if "title" not in mapping.questions:
        with _record_question(mapping):
            _resolve_scale(content, options, mapping)
        with _record_question(mapping):
            dates = map(clean_text, dict.fromkeys(content.cells_by_name.get(mapping.roles.get("date", ""), [])))
            mapping.dates = options.dates or infer_date_order(dates, mapping.name)
        _resolve_kind(content, options, mapping)
    if options.is_skipped:
        mapping.questions.clear()
    return Sheet(content, options, mapping)


def raise_first_question(sheets: Iterable[Sheet]) -> None:
    """Raise `AmbiguousInputError` if any of `sheets` has a question."""
    for sheet in sheets:
        for subject, question in sheet.mapping.questions.items():
            match subject:
                case "scale" | "dates" | "kind":
                    raise AmbiguousInputError(question, option=subject)
            raise AmbiguousInputError(question, option="columns")


@contextmanager
def _record_question(mapping: SheetMapping) -> Iterator[None]:
    try:
        yield
    except AmbiguousInputError as error:
        mapping.questions[error.option] = str(error)


def _resolve_roles(content: SheetContent, options: ImportOptions, mapping: SheetMapping) -> None:
    columns = content.cells_by_name
    explicit_roles = {
        role: resolve_column_name(name, content.names, mapping.name) for role, name in options.columns.items()
    }
    roles = infer_roles(columns)
    candidates = [] if "rating" in explicit_roles else find_rating_candidates(columns)
    if len(candidates) == 1:
        roles["rating"] = candidates[0]
    elif candidates:
        mapping.questions["rating"] = (
            f"{mapping.name} has several columns of ratings: {', '.join(candidates)}. Choose the one with yours."
        )
    # A column that the member has assigned loses the role that its name suggests.
    roles = {role: name for role, name in roles.items() if name not in explicit_roles.values()} | explicit_roles
    if not any(map(roles.get, FILM_ROLES)):
        roles = roles if candidates[1:] else suggest_roles(columns) | roles
        mapping.questions["title"] = (
            f"{mapping.name} has no title column by that name. Choose it from: {', '.join(content.names)[:200]}."
        )
    mapping.roles = {role: roles[role] for role in ROLE_LABELS if roles.get(role)}


def _resolve_scale(content: SheetContent, options: ImportOptions, mapping: SheetMapping) -> None:
    if not (name := mapping.roles.get("rating")):
        return
    counts = count_written_ratings(map(cache(clean_text), content.cells_by_name[name]))
    mapping.symbol_scale = counts.symbol_scale
    if counts.bare_counts:
        mapping.scale = options.scale or parse_named_scale(name)
        if not mapping.scale:
            mapping.scale = infer_written_scale(counts.bare_counts, mapping.name)
            has_only_whole_numbers = all(rating.is_integer() for rating in counts.bare_counts)
            mapping.may_be_out_of_ten = mapping.scale == 5 and has_only_whole_numbers


def _resolve_kind(content: SheetContent, options: ImportOptions, mapping: SheetMapping) -> None:
    has_viewing_dates = VIEWING_NAME_PATTERN.search(mapping.roles.get("date", ""))
    has_ratings = "rating" in mapping.roles or "rating" in mapping.questions
    mapping.kind = options.kind or infer_list_kind(content.build_table({}))
    if not mapping.kind and (has_ratings or has_viewing_dates or "watched" in mapping.roles):
        mapping.kind = Kind.SEEN.value
    elif not mapping.kind:
        mapping.questions["kind"] = f"{mapping.name} has no rating column. If it is a list of films, say which list."
