"""Pagination without a COUNT query: one extra row is fetched to determine whether a next page exists."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import BadRequest
from django.http import HttpRequest

PAGE_SIZE = 24
MAX_PAGE_DIGITS = 6


@dataclass
class Page:
    """Fetch rows `start` to `stop`, pass them through `trim_rows`, and pass the page to `browse/pager.html`."""

    number: int
    has_next: bool = False

    @classmethod
    def from_request(cls, request: HttpRequest) -> Page:
        number = request.GET.get("page") or "1"
        if not (number.isdecimal() and len(number) <= MAX_PAGE_DIGITS and int(number)):
            raise BadRequest("The page must be a whole number from 1.")
        return cls(int(number))

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def stop(self) -> int:
        return self.start + PAGE_SIZE + 1

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)

    def trim_rows[Row](self, rows: Sequence[Row]) -> Sequence[Row]:
        self.has_next = len(rows) > PAGE_SIZE
        return rows[:PAGE_SIZE]
