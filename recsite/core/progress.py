"""Progress reporting for long-running work."""

from collections.abc import Callable
from typing import Protocol


class Progress(Protocol):
    def start_step(self, label: str, total: int = 1) -> Callable[[int], None]:
        """End the previous step and start one of `total` units. Return a callback that takes the units completed."""

    def add_note(self, message: str) -> None:
        """Show `message` to the operator."""


class RecordingProgress:
    """Forwards to `progress`, and records the notes for the run log."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.notes: list[str] = []

    def start_step(self, label: str, total: int = 1) -> Callable[[int], None]:
        return self.progress.start_step(label, total)

    def add_note(self, message: str) -> None:
        self.notes.append(message)
        self.progress.add_note(message)
