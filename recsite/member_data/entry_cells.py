"""Parses the cells of a viewing, a list or a list item into `ImportRow.details`."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from recsite.core.errors import RowError, quote_cell
from recsite.diary.services import clean_viewing_date
from recsite.diary.text import clean_review, clean_tags
from recsite.lists.services import clean_list_name
from recsite.member_data.models import ImportRow, Kind
from recsite.ratings.services import to_half_stars
from recsite.tabular.tables import Row
from recsite.tabular.values import unescape_formula

BOOLEAN_WORDS = {"": False, "no": False, "false": False, "0": False, "yes": True, "true": True, "1": True}


def parse_details(source_row: Row, row: ImportRow, date: datetime | None, list_name: str) -> dict[str, Any]:
    """Return the non-empty values. `list_name` applies to an item whose table has no `list` column."""
    try:
        details: dict[str, Any]
        if row.kind == Kind.LIST:
            row.title = clean_list_name(row.title)
            details = {
                "description": _parse_text(source_row, "note"),
                "is_ranked": _parse_boolean(source_row, "ranked"),
                "is_shared": _parse_boolean(source_row, "shared"),
            }
        elif row.kind == Kind.LIST_ITEM:
            name = clean_list_name(list_name or unescape_formula(source_row.get("list")))
            details = {"list": name, "note": _parse_text(source_row, "note")}
        else:
            details = {
                "watched_on": date
                and clean_viewing_date(timezone.localdate(date, timezone.get_default_timezone())).isoformat(),
                "half_stars": row.stars and to_half_stars(row.stars),
                "review": _parse_text(source_row, "review"),
                "tags": clean_tags([_parse_text(source_row, "tags")]),
                **{f"is_{name}": _parse_boolean(source_row, name) for name in ("rewatch", "spoiler", "private")},
            }
    except ValidationError as error:
        raise RowError(error.messages[0].removesuffix(".")) from None
    return {name: value for name, value in details.items() if value}


def _parse_text(source_row: Row, column: str) -> str:
    return clean_review(unescape_formula(source_row.get_multiline(column)))


def _parse_boolean(source_row: Row, column: str) -> bool:
    if (cell := source_row.get(column).lower()) not in BOOLEAN_WORDS:
        raise RowError(f"the {column} {quote_cell(cell)} is neither yes nor no")
    return BOOLEAN_WORDS[cell]
