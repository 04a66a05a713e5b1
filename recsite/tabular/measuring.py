"""Records a file's usage in its `Budget` before parsing, which is many times slower than counting."""

from collections import Counter

from recsite.core.errors import InputError
from recsite.tabular.errors import LimitError
from recsite.tabular.limits import MB, Quantity
from recsite.tabular.parsers.delimited import DELIMITERS
from recsite.tabular.parsers.json import VALUE_MARKERS, is_json
from recsite.tabular.parsers.xlsx import open_workbook_archive
from recsite.tabular.source_file import SourceFile
from recsite.tabular.sources import is_workbook
from recsite.tabular.tables import Table


def measure_files(files: list[SourceFile]) -> None:
    """Raise `LimitError` if `files`, with those measured earlier, have too many bytes, lines or cells."""
    for file in files:
        file.record_usage(Quantity.BYTES, file.size)
    for file in files:
        if is_workbook(file):
            with open_workbook_archive(file):  # Opening it checks the limits.
                pass
        elif is_json(file):
            file.record_usage(Quantity.CELLS, _count_characters(file, VALUE_MARKERS).total())
        elif file.encoding:
            counts = _count_characters(file, f"{DELIMITERS}\r\n")
            file.record_usage(Quantity.LINES, max(counts["\r"], counts["\n"]))
            file.record_usage(Quantity.CELLS, max(counts[delimiter] for delimiter in DELIMITERS))


def measure_table(table: Table) -> None:
    """Raise `LimitError` if `table`, with those measured earlier, has too many rows or characters to interpret."""
    column_indices, character_count = set(table.columns.values()), 0
    try:
        for row_count, row in enumerate(table.iter_rows(), 1):
            character_count += sum(len(row.cells[index]) for index in column_indices if index < len(row.cells))
            table.file.record_usage(Quantity.ROWS, row_count)
            table.file.record_usage(Quantity.CHARACTERS, character_count)
    except LimitError:
        raise
    except InputError:  # A syntax error matters only if the table is used, and is raised again then.
        return


def _count_characters(file: SourceFile, characters: str) -> Counter[str]:
    """Count ASCII `characters` in the undecoded bytes, quoted or not, which gives an upper bound."""
    counts: Counter[str] = Counter()
    other_bytes = bytes(set(range(256)) - set(characters.encode()))
    with file.open() as stream:
        while block := stream.read(MB):
            matches = block.translate(None, other_bytes)
            counts.update({character: matches.count(ord(character)) for character in characters})
    return counts
