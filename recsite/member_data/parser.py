"""Parses an upload of any format into unsaved `ImportRow` objects, without database access."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

from recsite.catalog.titles import MAX_TITLE_LENGTH, ParsedTitle, parse_title
from recsite.core.errors import InputError, RowError, quote_cell
from recsite.member_data.entry_cells import parse_details
from recsite.member_data.formats import plain
from recsite.member_data.formats.media_types import is_film_type
from recsite.member_data.formats.registry import READERS
from recsite.member_data.formats.specs import Omission, TableSpec, Upload, UploadSpec
from recsite.member_data.models import VALUE_KINDS, ImportRow, Kind, MatchRule, Outcome
from recsite.member_data.sheets.mapping import Sheet, raise_first_question
from recsite.member_data.unused_data import describe_unused_columns, describe_unused_files
from recsite.tabular.dates import DateParser
from recsite.tabular.limits import MB, Limits, Quantity
from recsite.tabular.options import ImportOptions
from recsite.tabular.sources import open_source
from recsite.tabular.tables import Row
from recsite.tabular.values import is_blank, parse_id, parse_imdb_id, parse_release_year, parse_year, unescape_formula
from recsite.tabular.written_ratings import compute_exact_stars, round_to_half_star

MAX_ROWS = 100_000
MAX_NAMED_OMISSIONS = 10
# An upload is parsed in a web process, so these bound the time and memory of one request.
LIMITS = Limits(
    max_unpacked_bytes=256 * MB,
    max_row_count=MAX_ROWS,
    max_in_memory_bytes=32 * MB,
    max_json_item_length=8 * MB,
    max_json_item_value_count=500_000,
    min_scanned_compression_ratio=0,
    encoding_sample_bytes=8 * MB,
    max_totals={
        Quantity.BYTES: 64 * MB,
        Quantity.LINES: 500_000,
        Quantity.ROWS: MAX_ROWS,
        Quantity.CELLS: 2_500_000,
        Quantity.CHARACTERS: 16_000_000,
    },
)
# Files that are never opened: personal details, and entries that the member has deleted on Letterboxd.
EXCLUDED_PATH_PATTERN = re.compile(
    r"(^|/)(profile\.csv$|account\.csv$|user[-/][^/]*\.json$|deleted/|orphaned/)", re.IGNORECASE
)
# IMDb localizes the title type, and catalogs list some mini-series, so such a row is still matched by its id.
NON_FILM_TYPE_PATTERN = re.compile("s[eé]rie|[eé]pisod|folge|game", re.IGNORECASE)


class ParsedUpload(NamedTuple):
    """An upload whose rows are not yet matched or saved."""

    name: str
    format: str
    rows: list[ImportRow]
    notes: list[str]
    # The custom sheets. While any has a question, there are no `rows`.
    sheets: Sequence[Sheet] = ()


def read_upload(content: Path | bytes, name: str, options: ImportOptions, *, can_ask: bool = False) -> ParsedUpload:
    """Unless `can_ask`, a question about a custom sheet is raised as `AmbiguousInputError`."""
    with open_source(content, name, LIMITS) as source:
        upload = Upload([file for file in source.files if not EXCLUDED_PATH_PATTERN.search(str(file.path))], options)
        for reader in READERS:
            if spec := reader(upload):
                if not can_ask:
                    raise_first_question(spec.sheets)
                if not spec.sheets:  # A custom sheet's notes follow its column mapping.
                    upload.notes[:0] = describe_unused_columns(spec.tables)
                if spec.tables:
                    upload.notes[:0] = describe_unused_files(source.files, spec.tables)
                return parse_upload(source.name[:200], spec, upload)
    raise InputError(
        "No list of films was found in this file. It should be an export from Letterboxd, IMDb, MovieLens, Trakt, "
        "TMDB, Simkl, Movary, Netflix or recsite, or a sheet whose columns are headed Title, Year and Rating."
    )


def parse_sheets(name: str, sheets: list[Sheet]) -> ParsedUpload:
    """Parse the custom sheets of a preview again, after their options have changed."""
    upload = Upload([], ImportOptions())
    return parse_upload(name, plain.build_upload_spec(sheets, upload), upload)


def parse_upload(name: str, spec: UploadSpec, upload: Upload) -> ParsedUpload:
    has_questions = any(sheet.mapping.questions for sheet in spec.sheets)
    rows = [] if has_questions else _parse_tables(spec.tables, upload)
    return ParsedUpload(name, spec.format, rows, upload.notes, spec.sheets)


def _parse_tables(specs: list[TableSpec], upload: Upload) -> list[ImportRow]:
    rows: list[ImportRow] = []
    skipped_count = 0
    for spec in specs:
        parser = TableParser(spec, upload.options)
        skipped_keys = _get_watched_film_keys(rows) if spec.skip_watched else set()
        for row in parser.parse_rows():
            if row.film_key in skipped_keys:
                skipped_count += 1
            else:
                rows.append(row)
            if len(rows) + skipped_count > LIMITS.max_row_count:
                raise InputError(f"This upload has more than the limit of {LIMITS.max_row_count:,} rows.")
        upload.notes.extend(parser.format_notes())
    if skipped_count:
        upload.notes.append(
            f"Rows left out because another file has the film as rated, logged or seen: {skipped_count:,}."
        )
    if not rows:
        raise InputError(" ".join(["This file was recognised, but it has no films in it.", *upload.notes]))
    return rows


def _get_watched_film_keys(rows: list[ImportRow]) -> set[tuple[object, ...]]:
    return {
        row.film_key
        for row in rows
        if row.kind in (Kind.RATING, Kind.SEEN, Kind.VIEWING) and row.outcome != Outcome.REJECTED
    }


class TableParser:
    """Parses one table. Raises `AmbiguousInputError` if `options` lacks a date order that it cannot infer."""

    def __init__(self, spec: TableSpec, options: ImportOptions) -> None:
        self.spec, self.table, self.file_name = spec, spec.table, spec.table.name[-200:]
        self.table.require_any_column("title", "imdb", "tmdb", "movielens")
        if spec.kind == Kind.RATING:
            self.table.require_any_column("rating")
        date_order = spec.date_order or options.dates
        date_parser = DateParser(
            self.file_name, lambda: self.table.iter_column("date"), timezone.get_default_timezone(), date_order
        )
        self._parse_date, self._compute_exact_stars = cache(date_parser.parse), cache(compute_exact_stars)
        self._omitted_titles: defaultdict[Omission, list[str]] = defaultdict(list)
        self._rounded_count = 0
        self._played_keys: set[tuple[object, ...]] = set()

    def parse_rows(self) -> Iterator[ImportRow]:
        for source_row in self.table.iter_rows():
            if self.spec.skip_unrated and is_blank(source_row.get("rating")):
                continue
            row = ImportRow(file=self.file_name, line=source_row.line, title=unescape_formula(source_row.get("title")))
            try:
                self.table.validate_row(source_row.cells)
                kind = self.spec.classify_row(source_row) if self.spec.classify_row else self.spec.kind
                if isinstance(kind, Omission):
                    self._omitted_titles[kind].append(row.title)
                    continue
                self._parse_film(source_row, row)
                _parse_match_options(source_row, row)
                self._parse_value(source_row, row, kind)
            except RowError as error:
                row.outcome, row.message, row.title = Outcome.REJECTED, str(error)[:300], row.title[:100]
            if self.spec.merges_plays and row.details and self._is_resumed_play(row.film_key, row.details):
                self._omitted_titles[Omission.RESUMED].append(row.title)
            else:
                yield row

    def format_notes(self) -> Iterator[str]:
        """Account for the rows that `parse_rows` left out or rounded."""
        # With `skip_unrated` this is the second pass over a table, and the first has reported its omissions.
        for omission, titles in () if self.spec.skip_unrated else self._omitted_titles.items():
            # An episode's title starts with that of its show.
            names = (title.partition(": ")[0] for title in titles) if omission == Omission.SHOW else titles
            distinct_names = [name[:60] for name in dict.fromkeys(names) if name]
            examples = ", ".join(distinct_names[:MAX_NAMED_OMISSIONS])
            examples += " and others" * (len(distinct_names) > MAX_NAMED_OMISSIONS)
            yield f"{omission} left out of {self.file_name}: {len(titles):,}{f' ({examples})' if examples else ''}."
        if self._rounded_count:
            yield f"Ratings in {self.file_name} rounded to the nearest half star: {self._rounded_count:,}."

    def _parse_film(self, source_row: Row, row: ImportRow) -> None:
        if len(row.title) > MAX_TITLE_LENGTH:
            raise RowError(f"the title is longer than {MAX_TITLE_LENGTH} characters")
        title = parse_title(row.title) if self.spec.has_catalog_titles else ParsedTitle(row.title, None)
        row.title = title.name
        row.alternate_title = (source_row.get("original_title") or next(iter(title.alternates), ""))[:MAX_TITLE_LENGTH]
        row.movielens_id = parse_id(source_row.get("movielens"), "MovieLens id")
        row.imdb_id = parse_imdb_id(source_row.get("imdb")) or ""
        row.tmdb_id = parse_id(source_row.get("tmdb"), "TMDB id")
        title_type = source_row.get("type")
        may_be_show = self.spec.has_show_ids and not is_film_type(title_type)
        if may_be_show or NON_FILM_TYPE_PATTERN.search(title_type):
            row.message = f"the file lists it as {quote_cell(title_type)}" if title_type else "the file gives no type"
            row.tmdb_id, row.match_rule = None, MatchRule.ID
        row.year = parse_year(source_row.get("year")) or title.year or _parse_release_year(source_row, row)
        if not row.title and not row.external_ids:
            raise RowError("it has neither a title nor an id")

    def _parse_value(self, source_row: Row, row: ImportRow, kind: str) -> None:
        row.kind = kind or _parse_kind(source_row)
        if row.kind in (Kind.RATING, Kind.VIEWING) and not is_blank(cell := source_row.get("rating")):
            exact_stars = self._compute_exact_stars(cell, self.spec.scale, self.spec.symbol_scale)
            row.stars = round_to_half_star(exact_stars)
            self._rounded_count += row.stars != exact_stars
        date = self._parse_date(source_row.get("date"))
        row.timestamp = int(date.timestamp()) if date else None
        if row.is_entry:
            row.details = parse_details(source_row, row, date, self.spec.list_name)
        # All that remains of a rating without stars, or of a viewing without a date or a review, is that it was seen.
        if (row.kind == Kind.RATING and not row.stars) or (row.kind == Kind.VIEWING and not row.details):
            row.kind, row.details = Kind.SEEN, None

    def _is_resumed_play(self, film_key: tuple[object, ...], details: dict[str, object]) -> bool:
        is_resumed = (key := (film_key, details.get("watched_on"))) in self._played_keys
        self._played_keys.add(key)
        return is_resumed


def _parse_release_year(source_row: Row, row: ImportRow) -> int | None:
    """A spreadsheet may have shortened the release date's year to two digits, which does not matter beside an id."""
    try:
        return parse_release_year(source_row.get("released"))
    except RowError:
        if row.external_ids:
            return None
        raise


def _parse_match_options(source_row: Row, row: ImportRow) -> None:
    """Parse the `match` and `own_film` columns of a native export."""
    if (match_rule := source_row.get("match_rule").lower()) and match_rule not in MatchRule:
        raise RowError(f"the match {quote_cell(match_rule)} is not one of {', '.join(MatchRule.values)}")
    if (own_film := source_row.get("own_film").lower()) not in ("", "true", "false"):
        raise RowError(f"the own_film {quote_cell(own_film)} is neither true nor false")
    row.match_rule = match_rule or row.match_rule
    row.is_own_film = own_film == "true" and bool(row.title and row.year)


def _parse_kind(source_row: Row) -> str:
    if (kind := source_row.get("list").lower()) not in VALUE_KINDS:
        raise RowError(f"the list {quote_cell(kind)} is not one of {', '.join(VALUE_KINDS)}")
    return kind
