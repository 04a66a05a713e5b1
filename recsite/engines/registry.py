"""The engines that `recompute` builds. Each registers itself in its `AppConfig`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from django.core.management.base import CommandError
from django.utils.module_loading import import_string

from recsite.core.progress import Progress
from recsite.engines.reports import ReportTable

if TYPE_CHECKING:
    from recsite.engines.store import ModelArtifact, ModelStore

ENGINES: dict[str, Engine] = {}


class InsufficientDataError(Exception):
    """The engine is skipped, which is not a failure. The message says which data is missing."""


class BuildError(CommandError):
    """The build failed for the reason in the message. The previous model version stays current."""


@dataclass(frozen=True)
class Engine:
    """A package with `training.build_model`, `serving.model_store` and `evaluation.evaluate_methods`.

    `build`, `model` and `evaluate` are their dotted paths. Each is imported on first use, so that starting Django
    does not import NumPy.

    update: the dotted path of a faster `build` that starts from the current version, if the engine has one.
    uses_ratings: the model is trained on individual ratings.
    uses_aggregates: the model depends on the films' rating counts, means or renown.
    has_preliminary_model: `build` returns within seconds if `preliminary` is true, so `start` waits for it.
    """

    name: str
    build: str
    model: str
    evaluate: str
    update: str | None = None
    uses_ratings: bool = False
    uses_aggregates: bool = True
    has_preliminary_model: bool = True

    @property
    def model_store(self) -> ModelStore[Any]:
        return cast("ModelStore[Any]", import_string(self.model))

    def build_model(self, progress: Progress, preliminary: bool) -> ModelArtifact:
        """Train on the database, without publishing. May raise `InsufficientDataError` or `BuildError`.

        With `preliminary`, neither download nor use the sentence model, and skip any slow training.
        """
        return cast("ModelArtifact", import_string(self.build)(progress, preliminary))

    def update_model(self, progress: Progress) -> ModelArtifact:
        """Like `build_model`, but the engine may reuse parts of its current version."""
        if self.update and (version := self.model_store.get_version()):
            return cast("ModelArtifact", import_string(self.update)(progress, version))
        return self.build_model(progress, preliminary=False)

    def evaluate_methods(self, progress: Progress, queries_path: Path | None) -> list[ReportTable]:
        """Measure each method on holdout data. May raise `InsufficientDataError` or `BuildError`."""
        return cast("list[ReportTable]", import_string(self.evaluate)(progress, queries_path))


def register_engine(engine: Engine) -> None:
    ENGINES[engine.name] = engine
