"""The sync's progress, for the admin, the set-up page, the run log and the command."""

from dataclasses import dataclass

from django.db.models import Count

from recsite.accounts.site_options import get_site_options
from recsite.core import locks
from recsite.jobs.models import Job
from recsite.sync.models import SYNC_JOB, Stage, SyncItem, SyncState
from recsite.sync.runner import SYNC_LOCK


@dataclass(frozen=True)
class SyncStatus:
    """The counts describe the current sync, or else the last. `film_count` grows while `is_listing`."""

    state: SyncState
    has_contact: bool
    # Running, or queued for the worker.
    is_running: bool
    film_count: int
    # The films whose facts are up to date, and those whose plots are too.
    facts_done_count: int
    plots_done_count: int

    @property
    def is_listing(self) -> bool:
        return self.state.is_unfinished and bool(self.state.partitions)

    @property
    def summary(self) -> str:
        is_waiting = self.is_running and not self.state.is_unfinished
        return "A sync is waiting for the worker." if is_waiting else self.progress_message

    @property
    def progress_message(self) -> str:
        state = self.state
        if not state.started_at:
            return "The catalogue has never been synced."
        sentences = [
            f"Facts for {self.facts_done_count:,} and plots for {self.plots_done_count:,} of the "
            f"{self.film_count:,} films{' listed so far' if self.is_listing else ''}."
            if state.is_unfinished
            else f"{'Stopped' if state.was_stopped else 'Finished'}.",
            f"Films added: {state.added_count:,}. Updated: {state.updated_count:,}.",
            f"Descriptions written: {state.plot_count:,}.",
        ]
        if state.skipped_count:
            sentences.append(f"Entries skipped as unreadable or not films: {state.skipped_count:,}.")
        if state.failed_query_count:
            sentences.append(f"Years that Wikidata failed to list, left to the next sync: {state.failed_query_count}.")
        return " ".join(sentences)


def get_sync_status() -> SyncStatus:
    state = SyncState.load()
    stages = SyncItem.objects.filter(stage__gt=Stage.IDLE).values_list("stage").annotate(count=Count("id"))
    counts = dict.fromkeys(Stage.values, 0) | dict(stages)
    unselected_count = counts[Stage.LISTED]
    if state.limit is not None:
        unselected_count = min(unselected_count, max(0, state.limit - state.selected_count))
    facts_done_count = max(0, state.selected_count - counts[Stage.ENTITY])
    jobs = Job.objects.filter(name=SYNC_JOB)
    # Outside a sync, the lock and a continuation job belong to a member's lookup, which is not shown.
    is_continuing = state.is_unfinished and (jobs.exists() or locks.is_lock_held(SYNC_LOCK))
    return SyncStatus(
        state=state,
        has_contact=bool(get_site_options().contact),
        is_running=is_continuing or jobs.filter(arguments=[]).exists(),
        film_count=state.selected_count + unselected_count,
        facts_done_count=facts_done_count,
        plots_done_count=max(0, facts_done_count - counts[Stage.ARTICLE_CHECK] - counts[Stage.PLOT]),
    )
