"""The limits on a source, and the running totals that enforce them across its files."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath

from recsite.tabular.errors import LimitError

MB = 1 << 20
# Excel's maximum number of columns.
MAX_COLUMNS = 16_384
# The `csv` module's own limit, applied to the other formats too.
MAX_CELL_LENGTH = 131_072


class Quantity(StrEnum):
    """What a `Budget` counts. Each value is the unit in the error message."""

    BYTES = "bytes in the files to be read"
    LINES = "lines"
    ROWS = "rows"
    CELLS = "cells"
    CHARACTERS = "characters in the cells to be read"


@dataclass(frozen=True)
class Limits:
    """The size limits of one source. The defaults apply to operators' imports."""

    max_unpacked_bytes: int = 8192 * MB
    max_file_count: int = 2000
    max_row_count: int = 200_000_000
    # JSON and workbooks are loaded into memory, so each such file has a lower limit.
    max_in_memory_bytes: int = 256 * MB
    # One top-level JSON item is decoded in a single call, whatever is nested in it.
    max_json_item_length: int = 256 * MB
    max_json_item_value_count: int = 64 * MB
    # A workbook's part is scanned before it is parsed if its compression ratio reaches this. Real data has about 10.
    min_scanned_compression_ratio: int = 40
    # The encoding is detected from a prefix of this size, which is decoded once per candidate encoding.
    encoding_sample_bytes: int = 32 * MB
    # Summed over all the files that are read.
    max_totals: Mapping[Quantity, int] = field(default_factory=dict)

    @property
    def max_in_memory_cell_count(self) -> int:
        """Empty cells take no bytes in JSON or a workbook, so the byte limit alone does not bound them."""
        return self.max_in_memory_bytes // 4


class Budget:
    """Tracks the usage of one source's files against the total limits."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._usage: defaultdict[tuple[PurePosixPath, Quantity], int] = defaultdict(int)
        self._totals: defaultdict[Quantity, int] = defaultdict(int)

    def record_usage(self, path: PurePosixPath, quantity: Quantity, amount: int) -> None:
        """Record that `path` holds at least `amount`, so that a file that is read twice counts once."""
        if (increase := amount - self._usage[path, quantity]) > 0:
            self._usage[path, quantity] = amount
            self._totals[quantity] += increase
        if self._totals[quantity] > (limit := self.limits.max_totals.get(quantity, math.inf)):
            raise LimitError(f"This upload has more than the limit of {limit:,} {quantity}.")
