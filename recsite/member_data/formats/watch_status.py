"""Parses a column that says whether a film has been watched."""

import re
from enum import Enum, auto

from recsite.core.errors import RowError, quote_cell
from recsite.tabular.values import is_blank


class WatchStatus(Enum):
    WATCHED = auto()
    UNWATCHED = auto()
    DROPPED = auto()


# Matched without spaces and punctuation. A spreadsheet saves TRUE and FALSE in its own language.
STATUS_PATTERNS = {
    WatchStatus.UNWATCHED: re.compile(
        "false|falsch|faux|falso|onwaar|n|no|nein|non|nee|0|[☐❌✗✘]|not(yet)?(seen|watched|started)?(yet)?|un(seen|watched)"
        "|(plan|want)?to(watch|see)|planned|watchlist|watching|(on)?hold|inprogress"
    ),
    WatchStatus.WATCHED: re.compile(
        "true|wahr|vrai|verdadero|verdadeiro|vero|waar|y|yes|ja|oui|s[iíì]|sim|x|[✓✔✅☑☒]|(re)?watched|seen|done"
        "|completed?|finished"
        # A number of viewings, or a date.
        r"|.*[1-9].*"
    ),
    WatchStatus.DROPPED: re.compile("dropped|abandoned|dnf|notinterest(ing|ed)"),
}


def parse_watch_status(cell: str) -> WatchStatus | None:
    """Return None for a blank cell."""
    if is_blank(cell):
        return None
    key = re.sub(r"[-\s_'.,\ufe0f]", "", cell[:100].casefold())
    # A spreadsheet may format 0 as `0.00`.
    key = "0" if set(key) == {"0"} else key
    for status, pattern in STATUS_PATTERNS.items():
        if pattern.fullmatch(key):
            return status
    raise RowError(f"{quote_cell(cell)} does not say whether the film was watched; write yes or no")
