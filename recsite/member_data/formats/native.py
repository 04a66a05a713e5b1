"""recsite's export: the ZIP, one of its files, or the output of `export_ratings`."""

from collections.abc import Iterator

from recsite.member_data.formats.specs import TableSpec, Upload, UploadSpec, build_list_table, override_aliases
from recsite.member_data.models import Kind
from recsite.tabular.measuring import measure_table
from recsite.tabular.tables import Table

MATCH_ALIASES = {"match_rule": ["match"], "own_film": ["own film"]}
ENTRY_ALIASES = {name: [name] for name in ("review", "tags", "rewatch", "spoiler", "private", "note")}
LIST_ALIASES = {"title": ["list"], "note": ["description"], "ranked": ["ranked"]}


def detect_format(upload: Upload) -> UploadSpec | None:
    tables = upload.find_tables()
    list_tables = [
        list_table
        for table in tables
        if (list_table := table.remap_columns(LIST_ALIASES | {"shared": ["shared"]})).has_columns(*LIST_ALIASES)
    ]
    specs = [TableSpec(table, Kind.LIST) for table in list_tables]
    for table in tables:
        if table.has_columns("movielens"):
            specs += _build_specs(
                table, {name for list_table in list_tables for name in list_table.iter_column("title")}
            )
    return UploadSpec("recsite export", specs) if specs else None


def _build_specs(table: Table, described_names: set[str]) -> Iterator[TableSpec]:
    entry_table = override_aliases(table, **MATCH_ALIASES, **ENTRY_ALIASES, date=["watched on"])
    if entry_table.has_columns("date", "review"):
        measure_table(entry_table)
        yield TableSpec(entry_table, Kind.VIEWING)
    elif entry_table.has_columns("list", "position"):
        measure_table(entry_table)
        # Without list_details.csv, the items alone name the lists.
        lines_by_name = {row.get("list"): row.line for row in entry_table.iter_rows()}
        rows = [(line, [name, ""]) for name, line in lines_by_name.items() if name not in described_names]
        yield TableSpec(build_list_table(table, rows), Kind.LIST)
        yield TableSpec(entry_table, Kind.LIST_ITEM)
    elif table.has_columns("list"):
        yield TableSpec(override_aliases(table, **MATCH_ALIASES), "")
    elif override_aliases(table, rating=["stars"]).has_columns("rating"):
        yield TableSpec(override_aliases(table, **MATCH_ALIASES), Kind.RATING)
