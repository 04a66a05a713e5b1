"""Reads the tables that describe films into an `UpsertPlan`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from recsite.catalog.planning import UpsertPlan
from recsite.catalog.records import FilmRecord
from recsite.core.errors import InputError, RowError
from recsite.core.progress import Progress
from recsite.imports.formats.protocol import UNKNOWN_FILM_MESSAGE, FileSpec
from recsite.imports.reports import FileReport
from recsite.tabular.tables import Row

MAX_FILMS_PER_FILE = 1_000_000
MAX_TAGS_PER_FILM = 20


@dataclass
class UntitledRowGroup:
    """Rows that identify a film by id alone: one row of links or attributes, or all of a film's tag rows."""

    record: FilmRecord
    report: FileReport
    first_row: Row
    row_count: int = 0
    keyword_counts: Counter[str] = field(default_factory=Counter)


def read_film_files(specs: Sequence[FileSpec], plan: UpsertPlan, progress: Progress) -> list[FileReport]:
    advance = progress.start_step("Reading films", len(specs))
    groups: list[UntitledRowGroup] = []
    titled_files = []
    for spec in specs:
        report = FileReport(str(spec.table.file.path), spec.format_name)
        titled_records, file_groups = _read_film_file(spec, report)
        titled_files.append((report, titled_records))
        groups += file_groups
        advance(1)
    # Link rows are joined to the titled records first, so that a film is matched by all its ids at once.
    linked_ids = {
        (group.record.source, *next(iter(group.record.ids.items()))): group.record.ids
        for group in groups
        if len(group.record.ids) > 1
    }
    for report, records in titled_files:
        for record in records:
            if first_id := next(iter(record.ids.items()), None):
                record.ids = linked_ids.get((record.source, *first_id), {}) | record.ids
        plan.add_records(records, report.path)
    for group in groups:
        _add_untitled_group(group, plan)
    return [report for report, _ in titled_files]


def _read_film_file(spec: FileSpec, report: FileReport) -> tuple[list[FilmRecord], list[UntitledRowGroup]]:
    """Return the records that have a title, and the groups of the other rows."""
    titled_records: list[FilmRecord] = []
    groups: dict[object, UntitledRowGroup] = {}
    for row in spec.table.iter_rows():
        report.row_count += 1
        try:
            spec.table.validate_row(row.cells)
            record = spec.read_record(row)
        except RowError as error:
            report.reject_row(row.line, str(error), row.cells)
            continue
        if record.title:
            titled_records.append(record)
        else:
            key = tuple(record.ids.items()) if spec.table.has_columns("tag") else report.row_count
            group = groups.get(key) or groups.setdefault(key, UntitledRowGroup(record, report, row))
            group.row_count += 1
            group.keyword_counts.update(record.keywords)
        if len(titled_records) + len(groups) > MAX_FILMS_PER_FILE:
            raise InputError(f"{report.path} has more than the limit of {MAX_FILMS_PER_FILE:,} films.")
    return titled_records, list(groups.values())


def _add_untitled_group(group: UntitledRowGroup, plan: UpsertPlan) -> None:
    keyword_limit = max(MAX_TAGS_PER_FILM, len(group.record.keywords))
    group.record.keywords = tuple(keyword for keyword, _ in group.keyword_counts.most_common(keyword_limit))
    if not plan.add_record(group.record):
        extra_row_count = group.row_count - 1
        suffix = f" (with {extra_row_count:,} more rows about it)" if extra_row_count else ""
        group.report.reject_row(group.first_row.line, UNKNOWN_FILM_MESSAGE + suffix, group.first_row.cells)
        group.report.rejected_count += extra_row_count
