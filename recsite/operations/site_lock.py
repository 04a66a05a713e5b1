"""Mutual exclusion between `restore` and the running site: servers and workers share a lock that `restore` needs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from django.core.management.base import CommandError

from recsite.core import locks

SITE_LOCK = "site"


def acquire_shared_lock() -> AbstractContextManager[None]:
    message = "A restore is in progress. Start the site when it has finished."
    return _acquire_site_lock(shared=True, busy_message=message)


def acquire_exclusive_lock() -> AbstractContextManager[None]:
    message = "A server, a worker or another restore is running on this site. Stop it, then restore."
    return _acquire_site_lock(shared=False, busy_message=message)


@contextmanager
def _acquire_site_lock(shared: bool, busy_message: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            # The file lock is needed on PostgreSQL too: a restore also replaces files in the data directory, and a
            # database restart drops advisory locks.
            for backend in dict.fromkeys([locks.open_file_lock, locks.get_default_backend()]):
                stack.enter_context(
                    locks.acquire_lock(SITE_LOCK, locks.SHORT_TIMEOUT_SECONDS, shared=shared, backend=backend)
                )
        except locks.LockTimeoutError:
            raise CommandError(busy_message) from None
        yield
