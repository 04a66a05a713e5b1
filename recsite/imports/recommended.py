"""The set of community ratings that the set-up page offers in place of the demo's. Must not import NumPy."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from recsite.imports.datasets.removal import unpublish_dataset
from recsite.imports.downloads import DOWNLOADS
from recsite.imports.models import DataImport
from recsite.imports.uploads import start_download
from recsite.jobs.models import Job
from recsite.jobs.queue import enqueue_job
from recsite.ratings.models import Dataset

DEMO_DATASET_NAME = "MovieLens demo"
GIB = 2**30
CGROUP_MEMORY_LIMIT_PATH = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class RecommendedSet:
    # A key of `DOWNLOADS`, and the name that its data set gets.
    name: str
    summary: str
    min_memory_bytes: int
    min_disk_bytes: int

    @property
    def license(self) -> str:
        return DOWNLOADS[self.name].license


# Largest first. A recompute of ml-32m peaks at 3.1 GiB, beside the web server and the models that it has mapped.
RECOMMENDED_SETS = (
    RecommendedSet(
        "ml-32m",
        "32 million ratings of 87,585 films, to 2023. It is a download of about 240 MB. "
        "Importing and training take about ten minutes, 3.1 GB of memory and 4 GB of disk space.",
        min_memory_bytes=5 * GIB,
        min_disk_bytes=4 * GIB,
    ),
    RecommendedSet(
        "ml-latest-small",
        "100,000 ratings of 9,742 films, to 2018. It is a download of 1 MB, and trains in about a minute. "
        "This machine has too little memory to train MovieLens 32M, which would give better picks.",
        min_memory_bytes=0,
        min_disk_bytes=GIB // 10,
    ),
)


@dataclass(frozen=True)
class RatingsStatus:
    recommended_set: RecommendedSet
    last_import: DataImport | None
    is_running: bool
    is_installed: bool
    has_demo: bool

    @property
    def is_offered(self) -> bool:
        return not self.is_running and (self.has_demo or not self.is_installed)


def get_ratings_status() -> RatingsStatus:
    memory_bytes = get_memory_bytes()
    recommended_set = next(entry for entry in RECOMMENDED_SETS if memory_bytes >= entry.min_memory_bytes)
    last_import = DataImport.objects.filter(replaces_demo=True).defer("rejected_rows").order_by("-id").first()
    dataset_names = set(Dataset.objects.filter(published=True).values_list("name", flat=True))
    return RatingsStatus(
        recommended_set=recommended_set,
        last_import=last_import,
        # The row's state would not do: it stays WRITING if the worker drops the job.
        is_running=last_import is not None
        and Job.objects.filter(name="run_import", arguments=[last_import.pk]).exists(),
        is_installed=recommended_set.name in dataset_names,
        has_demo=DEMO_DATASET_NAME in dataset_names,
    )


def install_recommended_set() -> None:
    """Queue its import, which removes the demo's ratings once it has succeeded. A repeated call does nothing."""
    with transaction.atomic():
        status = get_ratings_status()
        if status.is_installed:
            remove_demo_ratings()
        elif not status.is_running:
            start_download(status.recommended_set.name, replaces_demo=True)


def remove_demo_ratings() -> None:
    """Keep them if they are the only published data set."""
    published = Dataset.objects.filter(published=True)
    with transaction.atomic():
        if (demo := published.filter(name=DEMO_DATASET_NAME).first()) and published.exclude(pk=demo.pk).exists():
            unpublish_dataset(demo)
            enqueue_job("remove_datasets")


def get_memory_bytes() -> int:
    """Return the machine's memory, or the container's limit if that is lower."""
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # Without a limit, the file is absent or holds "max".
        memory_bytes = min(memory_bytes, int(CGROUP_MEMORY_LIMIT_PATH.read_text()))
    return memory_bytes
