"""Automatic backups in the data directory, and their rotation."""

import os
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from recsite.core import locks
from recsite.core.progress import Progress
from recsite.operations.backup.writer import write_backup

MAX_BACKUPS_PER_KIND = 7
TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S"
TIMESTAMP_PATTERN = "????????-??????"


def get_backup_directory() -> Path:
    return Path(settings.DATA_DIR, "backups")


def make_automatic_backup(kind: str, progress: Progress) -> str:
    """Write a backup named after `kind`, and only then delete the oldest of that kind. Return a summary."""
    get_backup_directory().mkdir(mode=0o700, exist_ok=True)
    with locks.acquire_lock("backup"):
        for partial_path in get_backup_directory().glob(f"{kind}-*.partial"):
            partial_path.unlink()
        now = timezone.now()
        _clamp_modification_times(list_backups(kind), now.timestamp() - 1)
        new_path = get_backup_directory() / f"{kind}-{now:{TIMESTAMP_FORMAT}}.zip"
        summary = write_backup(new_path, progress)
        for old_path in sorted(list_backups(kind), key=lambda path: path == new_path)[:-MAX_BACKUPS_PER_KIND]:
            old_path.unlink()
    return summary


def list_backups(kind: str) -> list[Path]:
    """Return paths, oldest first. `kind` may be a glob. A future-dated backup has an unknown age, and sorts first."""
    now = timezone.now().strftime(TIMESTAMP_FORMAT)

    def get_sort_key(path: Path) -> tuple[bool, str, Path]:
        # A wrong clock can postdate the name, and a copy postdates the modification time, so the earlier one counts.
        name_timestamp = path.stem[-len(TIMESTAMP_PATTERN) :]
        modification_timestamp = datetime.fromtimestamp(path.stat().st_mtime, UTC).strftime(TIMESTAMP_FORMAT)
        return max(name_timestamp, modification_timestamp) <= now, min(name_timestamp, modification_timestamp), path

    return sorted(get_backup_directory().glob(f"{kind}-{TIMESTAMP_PATTERN}.zip"), key=get_sort_key)


def _clamp_modification_times(backup_paths: list[Path], max_timestamp: float) -> None:
    """Record that `backup_paths` precede the next one, so that they stay older once the clock reaches their dates."""
    for path in backup_paths:
        if path.stat().st_mtime > max_timestamp:
            os.utime(path, (max_timestamp, max_timestamp))
