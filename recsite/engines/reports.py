"""The tables of an evaluation report, which `evaluate` prints and the admin renders."""

from collections.abc import Sequence
from dataclasses import dataclass

type Cell = str | int | float | None


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def formatted_rows(self) -> list[list[str]]:
        return [list(map(_format_cell, row)) for row in self.rows]


def _format_cell(cell: Cell) -> str:
    return "-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
