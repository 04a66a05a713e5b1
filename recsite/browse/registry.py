"""The star predictor of film cards. The recommender is a higher layer, so it registers itself in its `AppConfig`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from recsite.ratings.queries import History

# Maps a history and film ids to predicted stars by film id.
type StarPredictor = Callable[[History, list[int]], Mapping[int, float]]

_star_predictor_path: str | None = None


def register_star_predictor(dotted_path: str) -> None:
    """`dotted_path` is imported on first use, so that Django's start-up does not import NumPy."""
    global _star_predictor_path
    _star_predictor_path = dotted_path


def get_star_predictor() -> StarPredictor | None:
    return import_string(_star_predictor_path) if _star_predictor_path else None
