"""Streaming parser for JSON and JSON Lines, and the conversion of their items to rows."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from operator import itemgetter
from typing import IO, Any

from recsite.core.errors import InputError
from recsite.tabular.errors import LimitError
from recsite.tabular.limits import MAX_CELL_LENGTH, MB, Quantity
from recsite.tabular.parsers.rows import (
    NumberedRow,
    check_cell_count,
    check_cell_lengths,
    check_in_memory_size,
    format_cell,
)
from recsite.tabular.source_file import SourceFile

MAX_JSON_COLUMNS = 500
# Every nested value follows one of these, so their count bounds the number of values.
VALUE_MARKERS = ",[{"
ITEM_START_PATTERN = re.compile(r"[^\s,]")
# Shorter than any limit on values per item, so an item that fits in the buffer needs no check.
BUFFER_LENGTH = MB // 4
ITEMS_PER_CHECK = 1000


def is_json(file: SourceFile) -> bool:
    return bool(re.match(r'\s*(\{\s*"|\[\s*\{)', file.text_prefix))


def read_json(file: SourceFile) -> Iterator[tuple[int, Any]]:
    """Yield the items of a JSON array or a JSON Lines file, each with the line on which it starts."""
    check_in_memory_size(file, file.size)
    with file.open_text() as stream, report_deep_nesting(file):
        yield from _ItemReader(file, stream).read_items()


@contextmanager
def report_deep_nesting(file: SourceFile) -> Iterator[None]:
    """Both decoding a nested value and converting it to a cell recurse."""
    try:
        yield
    except RecursionError as error:
        raise InputError(f"{file.path} holds JSON that is nested too deeply.") from error


class _ItemReader:
    """Decodes one top-level item at a time. `line` is the line number at `buffer[position]`."""

    def __init__(self, file: SourceFile, stream: IO[str]) -> None:
        self.file, self.stream = file, stream
        self.decoder = json.JSONDecoder(strict=False)
        self.buffer, self.position, self.line = "", 0, 1

    def read_items(self) -> Iterator[tuple[int, Any]]:
        if is_array := self._find_item() == "[":
            self.position += 1
        item_count = 0
        while (character := self._find_item()) and not (is_array and character == "]"):
            if (item_count := item_count + 1) % ITEMS_PER_CHECK == 0:
                self.file.record_usage(Quantity.LINES, item_count)
            yield self.line, self._decode_item(is_array)
        if is_array:
            if not character:
                raise self._make_truncation_error()
            self.position += 1
            if self._find_item():
                raise InputError(f"{self.file.path}, line {self.line}: this is not valid JSON (Extra data).")

    def _find_item(self) -> str:
        """Skip whitespace and commas. Return the next character, or an empty string at the end of the file."""
        while not (match := ITEM_START_PATTERN.search(self.buffer, self.position)):
            self._advance_to(len(self.buffer))
            if not self._extend_buffer(BUFFER_LENGTH):
                return ""
        self._advance_to(match.start())
        return match[0]

    def _decode_item(self, is_array: bool) -> Any:
        while True:
            try:
                item, end = self.decoder.raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                if self._read_more_of_item():
                    continue
                if is_array and not self.buffer.rstrip().endswith("]"):
                    raise self._make_truncation_error() from error
                line = self.line + self.buffer.count("\n", self.position, error.pos)
                raise InputError(f"{self.file.path}, line {line}: this is not valid JSON ({error.msg}).") from error
            except ValueError as error:
                raise InputError(f"{self.file.path}, line {self.line}: a number is too long.") from error
            self._advance_to(end)
            return item

    def _read_more_of_item(self) -> bool:
        """Extend the buffer, and return False at the end of the file."""
        buffered_length, limits = len(self.buffer) - self.position, self.file.limits
        if buffered_length < BUFFER_LENGTH:
            return self._extend_buffer(BUFFER_LENGTH - buffered_length)
        # Such an item is usually the entire file. Reading it in one step avoids decoding its start many times.
        if not self._extend_buffer(limits.max_json_item_length + 1 - buffered_length):
            return False
        value_count = sum(map(self.buffer.count, VALUE_MARKERS))
        if len(self.buffer) > limits.max_json_item_length or value_count > limits.max_json_item_value_count:
            raise LimitError(
                f"{self.file.path}, line {self.line}: a JSON item is not valid, or is over the limit of "
                f"{limits.max_json_item_length // MB:,} MB or {limits.max_json_item_value_count:,} values. "
                "Save it as CSV."
            )
        return True

    def _advance_to(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def _extend_buffer(self, length: int) -> bool:
        if text := self.stream.read(length):
            self.buffer, self.position = self.buffer[self.position :] + text, 0
        return bool(text)

    def _make_truncation_error(self) -> InputError:
        return InputError(f"{self.file.path} is cut off: its JSON array never closes.")


def read_json_rows(file: SourceFile) -> Iterator[NumberedRow]:
    """Yield a header of all the objects' keys, then a row per object."""
    items = read_json(file)
    first_items = _unwrap_records(list(islice(items, 2)))
    keys: dict[str, None] = {}
    rows: list[NumberedRow] = []
    with report_deep_nesting(file):
        for line, item in chain(first_items, items):
            values = item if isinstance(item, dict) else {"": item}
            if len(keys) < MAX_JSON_COLUMNS and not values.keys() <= keys.keys():
                keys = dict.fromkeys(islice(keys | values, MAX_JSON_COLUMNS))
            rows.append((line, list(map(format_cell, map(values.get, keys)))))
            if len(rows) % ITEMS_PER_CHECK == 0:
                _check_size(file, len(rows), len(keys))
    _check_size(file, len(rows), len(keys))
    if max(map(len, chain.from_iterable(map(itemgetter(1), rows))), default=0) > MAX_CELL_LENGTH:
        for line, cells in rows:
            check_cell_lengths(file, line, cells)
    yield 0, list(keys)
    for line, cells in rows:
        if len(cells) < len(keys):
            cells += [""] * (len(keys) - len(cells))
        yield line, cells


def _check_size(file: SourceFile, row_count: int, column_count: int) -> None:
    check_cell_count(file, row_count * column_count)
    file.record_usage(Quantity.CELLS, row_count * column_count)
    file.record_usage(Quantity.ROWS, row_count)


def _unwrap_records(items: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """Return the rows of `{"films": [...]}`, or of an object of columns as pandas writes it, numbered from 1."""
    if len(items) != 1 or not isinstance(document := items[0][1], dict):
        return items
    if all(isinstance(column, dict) for column in document.values()):
        rows: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for name, column in document.items():
            for index, value in column.items():
                rows[index][name] = value
        return list(enumerate(rows.values(), 1))
    record_lists = [
        value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    return (
        list(enumerate(record_lists[0], 1))
        if len(record_lists) == 1 and "title" not in map(str.lower, document)
        else items
    )
