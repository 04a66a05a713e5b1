"""`import_data --member`: previews and confirms an import in one step."""

from pathlib import Path

from recsite.accounts.auth import get_member_by_username
from recsite.member_data.matching import match_rows
from recsite.member_data.models import WAITING_OUTCOMES, ImportRow, Outcome
from recsite.member_data.parser import ParsedUpload, read_upload
from recsite.member_data.reports import HistoryReport
from recsite.member_data.services import confirm_import, create_preview, lock_member_imports, resolve_outcomes
from recsite.tabular.options import ImportOptions


def import_history(username: str, path: Path, options: ImportOptions) -> list[str]:
    """Import `path` for the member `username`, and return the lines of the report."""
    member = get_member_by_username(username)
    upload = read_upload(path, "", options)
    if options.dry_run:
        match_rows(member, upload.rows)
        with lock_member_imports(member):
            resolve_outcomes(member, upload.rows)
        return ["Dry run: nothing was changed. The import would give:", *_format_report(upload)]
    history_import = create_preview(member, upload)
    confirm_import(history_import)
    upload = upload._replace(rows=list(history_import.rows.order_by("id")))
    return [*_format_report(upload), f"{username} can review or undo this at {history_import.get_absolute_url()}"]


def _format_report(upload: ParsedUpload) -> list[str]:
    report = HistoryReport((row.outcome, row.kind, row.is_approximate, row.is_entry_creator, 1) for row in upload.rows)
    reported_outcomes = *WAITING_OUTCOMES, Outcome.REJECTED
    return [
        *(_format_row(row) for row in upload.rows if row.is_approximate or row.outcome in reported_outcomes),
        f"{upload.format}: {report.summary or 'nothing new'}.",
        *filter(None, [report.missing_summary]),
        f"Rows: {len(upload.rows):,}. " + " ".join(f"{group.label}: {group.row_count:,}." for group in report.groups),
        *upload.notes,
        *(
            f"No rating in {sheet.mapping.name} is above 5. If they are out of 10, pass --scale 10."
            for sheet in upload.sheets
            if sheet.mapping.may_be_out_of_ten
        ),
    ]


def _format_row(row: ImportRow) -> str:
    outcome = "approximate, a close match" if row.is_approximate else row.get_outcome_display().lower()
    return ": ".join(filter(None, [f"{row.file}, line {row.line}", str(row), outcome, row.message]))
