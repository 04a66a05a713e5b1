"""Map a function over blocks of work. A method receives a `BlockRunner`, which hides where the blocks run."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

# Only this many blocks are submitted ahead of the consumer, which bounds the memory of pending results.
QUEUED_PER_THREAD = 2


class BlockRunner(Protocol):
    def __call__[Result](
        self, function: Callable[..., Result], blocks: Iterable[Any], /, *shared: Any
    ) -> Iterator[Result]:
        """Yield `function(block, *shared)` for each block, in order. The function must not change its arguments."""


@contextmanager
def open_thread_runner() -> Iterator[BlockRunner]:
    """Yield a runner with one thread for each usable core."""
    thread_count = os.process_cpu_count() or 1

    def run_blocks[Result](function: Callable[..., Result], blocks: Iterable[Any], /, *shared: Any) -> Iterator[Result]:
        return pool.map(lambda block: function(block, *shared), blocks, buffersize=QUEUED_PER_THREAD * thread_count)

    with ThreadPoolExecutor(thread_count) as pool:
        yield run_blocks


def map_blocks[Block, Result](
    function: Callable[[Block], Result], blocks: Iterable[Block], *, in_threads: bool
) -> Iterator[Result]:
    """Always on this machine. Starting threads has a cost, so pass `in_threads` only for milliseconds of array work."""
    if in_threads:
        with open_thread_runner() as run_blocks:
            yield from run_blocks(function, blocks)
    else:
        yield from map(function, blocks)
