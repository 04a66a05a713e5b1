"""Tells films from shows by the text of a type column."""

import re

from recsite.tabular.tables import normalize_column_name

FILM_TYPE_PATTERN = re.compile("(tv|anime|feature)?(movie|film)s?")
SHOW_TYPE_PATTERN = re.compile("tv|(tv|anime)?(mini|limited)?(show|s[eé]rie|season|episode)s?")


def is_film_type(cell: str) -> bool:
    return FILM_TYPE_PATTERN.fullmatch(normalize_column_name(cell)) is not None


def is_show_type(cell: str) -> bool:
    """A type such as `anime` or `documentary` is neither a film's nor a show's."""
    return SHOW_TYPE_PATTERN.fullmatch(normalize_column_name(cell)) is not None
