from recsite.core.progress_bars import open_progress_bars
from recsite.engines.recompute import recompute_engines
from recsite.engines.registry import ENGINES


def recompute_in_background(if_changed: bool) -> None:
    """Does not raise for a failed engine, which has its own entry in the run log."""
    with open_progress_bars(hidden=True) as progress:
        for error_message in recompute_engines(ENGINES, progress, if_changed=if_changed):
            progress.add_note(error_message)
