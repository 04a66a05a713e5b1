"""The notes of a receipt that name the files and columns of an upload that were not used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from recsite.member_data.formats.specs import TableSpec
from recsite.tabular.source_file import SourceFile
from recsite.tabular.values import clean_text

# These identify a format, and supply nothing.
DETECTION_COLUMNS = {"letterboxd_uri", "average", "simkl"}
MAX_NAME_COUNT, MAX_NAME_LENGTH = 200, 100


def describe_unused_files(files: Sequence[SourceFile], specs: Sequence[TableSpec]) -> Iterator[str]:
    read_paths = {spec.table.file.path for spec in specs}
    if unread_paths := [str(file.path) for file in files if file.path not in read_paths]:
        yield f"Files not used: {_join_names(unread_paths)}."


def describe_unused_columns(specs: Sequence[TableSpec]) -> Iterator[str]:
    # Several specs may read one table, and many tables have the same columns.
    used_indices, tables = defaultdict[tuple[str, int], set[int]](set), {}
    for table in (spec.table for spec in specs):
        tables[table.name, table.header_line] = table
        used_indices[table.name, table.header_line].update(
            index for name, index in table.columns.items() if name not in DETECTION_COLUMNS
        )
    names_by_columns = defaultdict[str, list[str]](list)
    for key, table in tables.items():
        columns = [clean_text(name) for index, name in enumerate(table.header) if index not in used_indices[key]]
        if any(columns):
            names_by_columns[_join_names(list(filter(None, columns)))].append(table.name)
    for columns_text, names in names_by_columns.items():
        yield f"Columns not used in {_join_names(names)}: {columns_text}."


def _join_names(names: Sequence[str]) -> str:
    remainder = f" and {len(names) - MAX_NAME_COUNT:,} more" if len(names) > MAX_NAME_COUNT else ""
    return ", ".join(name[-MAX_NAME_LENGTH:] for name in names[:MAX_NAME_COUNT]) + remainder
