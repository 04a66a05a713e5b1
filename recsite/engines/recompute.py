"""Build and publish the engines' models, one recompute at a time."""

import math
from collections.abc import Iterable

from recsite.core import locks
from recsite.core.errors import format_error
from recsite.core.progress import Progress, RecordingProgress
from recsite.engines.fingerprints import PRELIMINARY_FINGERPRINT, InputFingerprints
from recsite.engines.registry import ENGINES, Engine, InsufficientDataError
from recsite.jobs.models import Run
from recsite.jobs.run_log import get_last_run, log_run, mark_interrupted_runs
from recsite.ratings.aggregates import refresh_aggregates
from recsite.text.runtime import get_usable_model

RECOMPUTE_LOCK = "recompute"


def recompute_engines(
    engine_names: Iterable[str],
    progress: Progress,
    *,
    if_changed: bool = False,
    blocking: bool = True,
    preliminary: bool = False,
) -> list[str]:
    """Build and publish each engine, even if another fails. Return an error message for each that failed.

    if_changed: skip an engine whose input fingerprint matches that of its current version, and let the others reuse
        parts of theirs.
    blocking: wait for a running recompute to end, instead of raising `locks.LockTimeoutError`.
    preliminary: see `Engine.build_model`. An engine that has a model is skipped.
    """
    with locks.acquire_lock(RECOMPUTE_LOCK, math.inf if blocking else locks.SHORT_TIMEOUT_SECONDS):
        mark_interrupted_runs()
        updater = _ModelUpdater(progress, if_changed, preliminary)
        error_messages = []
        # An engine whose last build killed the process goes last, so that it cannot keep the others from being built.
        # Otherwise those without a model go first.
        for name in sorted(engine_names, key=lambda name: (_was_interrupted(name), ENGINES[name].model_store.exists)):
            try:
                with log_run(get_run_name(name)) as run:
                    run.outcome, run.message = updater.update_model(ENGINES[name])
                    updater.prune_withdrawn_ratings(ENGINES[name])
            except Exception as error:
                error_messages.append(f"{name}: {format_error(error)}")
        return error_messages


def get_run_name(engine_name: str) -> str:
    return f"recompute {engine_name}"


def _was_interrupted(engine_name: str) -> bool:
    run = get_last_run(get_run_name(engine_name))
    return run is not None and run.outcome == Run.Outcome.INTERRUPTED


class _ModelUpdater:
    """Shares the input fingerprints and one refresh of the rating aggregates among the engines of a recompute."""

    def __init__(self, progress: Progress, if_changed: bool, preliminary: bool) -> None:
        self.progress, self.if_changed, self.preliminary = progress, if_changed, preliminary
        self.fingerprints = InputFingerprints(get_usable_model())
        self._has_refreshed_aggregates = False

    def update_model(self, engine: Engine) -> tuple[Run.Outcome, str]:
        """Return the outcome and the message for the run log."""
        if self.preliminary and engine.model_store.get_version():
            return Run.Outcome.SKIPPED, "Another recompute has built the model."
        # Computed before the build reads anything, so that a concurrent change triggers the next recompute.
        fingerprint = PRELIMINARY_FINGERPRINT if self.preliminary else self.fingerprints.compute_fingerprint(engine)
        if self.if_changed and _is_up_to_date(engine, fingerprint):
            return Run.Outcome.SKIPPED, "Nothing has changed."
        if engine.uses_aggregates and not self.preliminary:
            self._refresh_aggregates_once()
        progress = RecordingProgress(self.progress)
        try:
            artifact = (
                engine.update_model(progress) if self.if_changed else engine.build_model(progress, self.preliminary)
            )
        except InsufficientDataError as error:
            self.progress.add_note(f"{engine.name}: {error}")
            return Run.Outcome.SKIPPED, str(error)
        progress.start_step(f"Publishing the {engine.name} model")
        engine.model_store.publish_version(artifact, fingerprint)
        return Run.Outcome.DONE, "\n".join([artifact.metadata.get("summary", ""), *progress.notes]).strip()

    def prune_withdrawn_ratings(self, engine: Engine) -> None:
        """A version built for another set of sharing members may contain ratings that were withdrawn since."""
        if engine.uses_aggregates:
            engine.model_store.prune_versions(keep_prefix=self.fingerprints.sharing_members_digest)

    def _refresh_aggregates_once(self) -> None:
        if not self._has_refreshed_aggregates:
            self.progress.start_step("Counting ratings")
            refresh_aggregates()
            self._has_refreshed_aggregates = True


def _is_up_to_date(engine: Engine, fingerprint: str) -> bool:
    version = engine.model_store.get_version()
    if version is None or version.fingerprint != fingerprint:
        return False
    # Rebuilding retries a failed download of the sentence model.
    return get_usable_model() == "off" or not version.metadata.get("text_model_problem")
