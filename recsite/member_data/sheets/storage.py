"""Saves and loads the sheets of a preview."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from recsite.member_data.models import HistoryImport, ImportSheet
from recsite.member_data.sheets.content import SheetContent
from recsite.member_data.sheets.mapping import Sheet, SheetMapping
from recsite.tabular.options import ImportOptions


class SheetSummary(NamedTuple):
    options: ImportOptions
    mapping: SheetMapping


def insert_sheets(history_import: HistoryImport, sheets: Sequence[Sheet]) -> None:
    # `asdict` would copy every cell of `content`.
    ImportSheet.objects.bulk_create(
        ImportSheet(
            history_import=history_import, content=vars(content), options=asdict(options), mapping=vars(mapping)
        )
        for content, options, mapping in sheets
    )


def load_summaries(history_import: HistoryImport) -> list[SheetSummary]:
    rows = history_import.sheets.order_by("id").values_list("options", "mapping")
    return [SheetSummary(ImportOptions(**options), SheetMapping(**mapping)) for options, mapping in rows]


def load_contents(history_import: HistoryImport) -> list[SheetContent]:
    return [
        SheetContent(**content) for content in history_import.sheets.order_by("id").values_list("content", flat=True)
    ]
