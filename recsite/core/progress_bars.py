"""Progress bars on standard error, when that is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.console
import rich.progress


class ProgressBars:
    def __init__(self, display: rich.progress.Progress) -> None:
        self.display = display

    def start_step(self, label: str, total: int = 1) -> Callable[[int], None]:
        self.complete_tasks()
        task = self.display.add_task(label, total=total)
        return lambda amount: self.display.advance(task, amount)

    def add_note(self, message: str) -> None:
        self.display.console.print(message, markup=False, highlight=False, soft_wrap=True)

    def complete_tasks(self) -> None:
        for task in self.display.tasks:
            self.display.update(task.id, completed=task.total)


@contextmanager
def open_progress_bars(hidden: bool = False) -> Iterator[ProgressBars]:
    console = rich.console.Console(stderr=True)
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    with rich.progress.Progress(*columns, console=console, disable=hidden or not console.is_terminal) as display:
        progress = ProgressBars(display)
        yield progress
        progress.complete_tasks()
