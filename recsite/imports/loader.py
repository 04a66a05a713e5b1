"""The operator's import, from file specs to a report. All input is read and validated before the first write."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from django.conf import settings
from django.template.defaultfilters import pluralize

from recsite.catalog.planning import UpsertPlan
from recsite.catalog.services import IMPORT_LOCK, UpsertCounts, apply_plan, preview_plan
from recsite.core import locks
from recsite.core.errors import InputError
from recsite.core.progress import Progress
from recsite.imports.datasets import writer
from recsite.imports.datasets.buffer import DatasetBuffer
from recsite.imports.datasets.ratings_file import RatingsFileReader, detect_scale
from recsite.imports.datasets.removal import purge_unpublished_datasets
from recsite.imports.datasets.spool import RatingSpool
from recsite.imports.film_files import read_film_files
from recsite.imports.formats.protocol import FileSpec
from recsite.imports.reports import FileReport, ImportReport
from recsite.ratings.aggregates import refresh_aggregates
from recsite.ratings.models import Dataset
from recsite.tabular.options import ImportOptions

# An estimate, for the progress bar.
BYTES_PER_RATING = 25


def import_file_specs(
    specs: Sequence[FileSpec],
    options: ImportOptions,
    progress: Progress,
    before_writing: Callable[[], None] = lambda: None,
) -> ImportReport:
    """Import the files under `IMPORT_LOCK`. With `options.dry_run`, only compute the report, without the lock."""
    report = ImportReport()
    with ExitStack() as stack:
        if not options.dry_run:
            progress.start_step("Waiting for any other import")
            stack.enter_context(locks.acquire_lock(IMPORT_LOCK))
        plan = UpsertPlan()
        report.files += read_film_files([spec for spec in specs if not spec.has_ratings], plan, progress)
        buffers = []
        for name, dataset_specs in _group_by_dataset(specs, options).items():
            spool = RatingSpool(stack.enter_context(tempfile.TemporaryFile(dir=settings.DATA_DIR)))
            buffers.append(DatasetBuffer(name, plan, spool))
            _read_rating_files(buffers[-1], dataset_specs, options, report, progress)
        _require_usable_rows(report.files)
        report.notes += sorted({note for spec in specs for note in spec.notes})
        report.notes += filter(None, (spec.describe_unused_columns() for spec in specs))
        new_buffers = _select_new_datasets(buffers, options, report)
        if options.dry_run:
            _preview_import(plan, new_buffers, report, progress)
        else:
            _write_import(plan, new_buffers, report, progress, before_writing)
            # Also when no data set is new: an earlier run may have been killed right after publishing.
            if buffers:
                progress.start_step("Averages")
                refresh_aggregates()
                purge_unpublished_datasets()
    return report


def _group_by_dataset(specs: Sequence[FileSpec], options: ImportOptions) -> dict[str, list[FileSpec]]:
    groups: defaultdict[str, list[FileSpec]] = defaultdict(list)
    for spec in specs:
        if spec.has_ratings:
            groups[options.normalized_dataset_name or spec.source].append(spec)
    if options.normalized_dataset_name and len({spec.source for group in groups.values() for spec in group}) > 1:
        raise InputError("These are several data sets, which cannot share a name. Import them one at a time.")
    return groups


def _read_rating_files(
    buffer: DatasetBuffer, specs: list[FileSpec], options: ImportOptions, report: ImportReport, progress: Progress
) -> None:
    file_reports = []
    for spec in specs:
        file = spec.table.file
        advance = progress.start_step(f"Reading {file.path}", file.size // BYTES_PER_RATING)
        scale = options.scale or spec.scale or detect_scale(spec)
        if scale == 10:
            report.notes.append(f"The ratings of {file.path} were read as out of 10, and halved.")
        file_reports.append(RatingsFileReader(buffer, spec, scale, options.dates).read_file(advance))
        buffer.plan.check_movielens_ids(str(file.path))
        buffer.license = buffer.license or spec.license
    report.files += file_reports
    if any(file_report.row_count for file_report in file_reports):
        _require_usable_rows(file_reports)


def _require_usable_rows(file_reports: list[FileReport]) -> None:
    if not any(file_report.row_count for file_report in file_reports):
        raise InputError(f"{file_reports[0].path} has a header but no rows.")
    if all(file_report.rejected_count == file_report.row_count for file_report in file_reports):
        first_rejection = next(
            min(file_report.rejected_rows) for file_report in file_reports if file_report.rejected_rows
        )
        raise InputError(f"No row can be used. {first_rejection}.")


def _select_new_datasets(
    buffers: list[DatasetBuffer], options: ImportOptions, report: ImportReport
) -> list[DatasetBuffer]:
    """Return the non-empty `buffers` whose digest is new, and report the duplicates."""
    new_by_digest: dict[str, DatasetBuffer] = {}
    for buffer in buffers:
        duplicate = new_by_digest.get(buffer.digest) or writer.find_duplicate_dataset(
            buffer, allow_replace=bool(options.normalized_dataset_name)
        )
        if duplicate:
            report.dataset_summaries.append(f'These ratings are here already, as the data set "{duplicate.name}".')
        elif buffer.accepted_count:
            new_by_digest[buffer.digest] = buffer
    return list(new_by_digest.values())


def _preview_import(plan: UpsertPlan, buffers: list[DatasetBuffer], report: ImportReport, progress: Progress) -> None:
    _report_film_counts(report, preview_plan(plan, progress.start_step("Films", len(plan.records))))
    for buffer in buffers:
        progress.start_step(f"Ratings of {buffer.name}", buffer.accepted_count)
        is_replacement = Dataset.objects.filter(name=buffer.name).exists()
        report.dataset_summaries.append(_describe_dataset(buffer, writer.measure_dataset(buffer), is_replacement))


def _write_import(
    plan: UpsertPlan,
    buffers: list[DatasetBuffer],
    report: ImportReport,
    progress: Progress,
    before_writing: Callable[[], None],
) -> None:
    # `catalog_changed` is sent before the ratings are written: after an interruption, a retry would find no new films.
    _report_film_counts(report, apply_plan(plan, progress.start_step("Films", len(plan.records)), before_writing))
    for buffer in buffers:
        before_writing()
        is_replacement = Dataset.objects.filter(name=buffer.name).exists()
        size = writer.write_dataset(buffer, progress.start_step(f"Ratings of {buffer.name}", buffer.accepted_count))
        report.dataset_summaries.append(_describe_dataset(buffer, size, is_replacement))


def _report_film_counts(report: ImportReport, counts: UpsertCounts) -> None:
    report.films_added = counts.added
    report.films_updated = counts.updated
    report.films_unchanged = counts.unchanged
    report.films_merged = counts.merged
    report.possible_duplicates = counts.duplicate_candidates


def _describe_dataset(buffer: DatasetBuffer, size: writer.DatasetSize, is_replacement: bool) -> str:
    text = (
        f'Data set "{buffer.name}": {size.rating_count:,} rating{pluralize(size.rating_count)} '
        f"by {size.rater_count:,} rater{pluralize(size.rater_count)}."
    )
    if repeat_count := buffer.accepted_count - size.rating_count:
        text += f" Of a rater's repeated ratings of one film the newest counts, which leaves out {repeat_count:,}."
    return text + " It replaces the data set of that name." * is_replacement
