"""Run a build's blocks on the Dask cluster at `RECSITE_SCHEDULER`, or else in local threads."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
from threadpoolctl import threadpool_limits

from recsite.arrays.parallel import QUEUED_PER_THREAD, BlockRunner, open_thread_runner
from recsite.engines.registry import BuildError

TIMEOUT_SECONDS = 20


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """BLAS threads busy-wait, which is many times slower when they compete with other threads or the web server."""
    with threadpool_limits(1):
        yield


@contextmanager
def open_block_runner(scheduler_address: str | None = None) -> Iterator[BlockRunner]:
    with (
        limit_blas_threads(),
        _open_cluster_runner(scheduler_address) if scheduler_address else open_thread_runner() as runner,
    ):
        yield runner


@contextmanager
def _open_cluster_runner(scheduler_address: str) -> Iterator[BlockRunner]:
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise BuildError("RECSITE_SCHEDULER is set, but recsite was installed without its `cluster` extra.") from error
    try:
        client = distributed.Client(scheduler_address, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BuildError(f"cannot connect to the Dask scheduler at {scheduler_address}: {error}") from error
    with client, _translate_cluster_errors(client, scheduler_address):
        _require_workers(client)
        yield partial(_map_blocks, client)


@contextmanager
def _translate_cluster_errors(client: Any, scheduler_address: str) -> Iterator[None]:
    """Raise `BuildError` for a failure of the cluster. An exception from a block's own code passes through."""
    from distributed.comm.core import CommClosedError
    from distributed.scheduler import KilledWorker, NoValidWorkerError, NoWorkerError

    try:
        yield
    except KilledWorker as error:
        raise BuildError(
            f"Dask workers kept dying on one task, most likely out of memory. The last was {error.last_worker.address}."
        ) from error
    except (NoWorkerError, NoValidWorkerError) as error:
        raise BuildError(f"the Dask scheduler at {scheduler_address} has no workers.") from error
    except Exception as error:
        # A client that has lost its scheduler raises several types, depending on the call that it was in.
        if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
            raise BuildError(
                f"the Dask scheduler at {scheduler_address} disconnected or cancelled the work."
            ) from error
        raise


def _map_blocks[Result](
    client: Any, function: Callable[..., Result], blocks: Iterable[Any], /, *shared_arguments: Any
) -> Iterator[Result]:
    # Scattered data is lost with its worker. A task's result is also sent only once, and can be recomputed.
    shared_future = _submit_task(client, partial(tuple, shared_arguments))
    futures = (
        _submit_task(client, partial(_call_with_shared_arguments, function, block), shared_future) for block in blocks
    )
    # Dask's executor has no `buffersize`.
    pending_futures = deque(islice(futures, QUEUED_PER_THREAD * max(sum(client.nthreads().values()), 1)))
    while pending_futures:
        pending_futures.extend(islice(futures, 1))
        yield _wait_for_result(client, pending_futures.popleft())


def _call_with_shared_arguments[Result](
    function: Callable[..., Result], block: Any, shared_arguments: tuple[Any, ...]
) -> Result:
    return function(block, *shared_arguments)


def _submit_task(client: Any, task: Callable[..., Any], *arguments: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # The warning recommends scattering.
        return client.submit(task, *arguments, pure=False)


def _wait_for_result(client: Any, future: Any) -> Any:
    """Raise `BuildError` if the last worker exits, in which case `future.result()` would block indefinitely."""
    while True:
        try:
            future.exception(timeout=TIMEOUT_SECONDS)
        except TimeoutError:
            _require_workers(client)
        else:
            return future.result()


def _require_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
    except TimeoutError as error:
        raise BuildError(f"the Dask scheduler at {client.scheduler.address} has no workers.") from error
