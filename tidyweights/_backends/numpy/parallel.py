"""Block-wise and threaded iteration over long arrays. NumPy and Arrow release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from math import ceil
from threading import main_thread
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

BLOCK_SIZE = 65_536  # Smaller blocks fit the cache better, but increase GIL contention.
ROWS_PER_THREAD = 100_000
MAX_THREAD_COUNT = 4


def get_thread_count(row_count: int) -> int:
    """Return one thread per `ROWS_PER_THREAD` rows, from 1 to `MAX_THREAD_COUNT`."""
    if not main_thread().is_alive():  # Executors reject tasks during interpreter shutdown.
        return 1
    # `pa.cpu_count` respects OMP_NUM_THREADS, which process pools set for their workers.
    return max(1, min(row_count // ROWS_PER_THREAD, int(pa.cpu_count()), MAX_THREAD_COUNT))


def split_blocks(rows: slice, max_size: int = BLOCK_SIZE) -> list[slice]:
    """Split `rows` into slices of equal size, at most `max_size`."""
    size = rows.stop - rows.start
    count = ceil(size / max(max_size, 1))
    edges = (rows.start + size * index // max(count, 1) for index in range(count + 1))
    return [slice(start, stop) for start, stop in pairwise(edges)]


def split_partitions(row_count: int, cost: int = 1) -> list[slice]:
    """Return one slice of the rows for each thread."""
    return split_blocks(slice(0, row_count), ceil(row_count / get_thread_count(row_count * cost)))


@cache
def _get_executor(process_id: int, worker_count: int) -> ThreadPoolExecutor:
    """Return a shared executor, because a new thread takes milliseconds to map its memory."""
    return ThreadPoolExecutor(worker_count, "tidyweights")


def map_in_threads[T, R](
    function: Callable[[T], R], items: Iterable[T], row_count: int
) -> Iterator[R]:
    """Yield `function(item)` in order, with the thread count that suits `row_count`.

    The caller runs the tasks that no worker has started, so nested calls cannot deadlock.
    """
    if (thread_count := get_thread_count(row_count)) == 1:
        yield from map(function, items)
        return
    executor = _get_executor(os.getpid(), min(pa.cpu_count(), MAX_THREAD_COUNT) - 1)
    pending: list[tuple[Future[R], T]] = []

    def pop_result() -> R:
        for index, (future, item) in reversed([*enumerate(pending)]):
            if not pending[0][0].done() and future.cancel():
                pending[index] = Future(), item
                pending[index][0].set_result(function(item))
        return pending.pop(0)[0].result()

    for item in items:
        pending.append((executor.submit(function, item), item))
        if len(pending) == 2 * thread_count:
            yield pop_result()
    while pending:
        yield pop_result()


def run_in_blocks(function: Callable[[slice], object], row_count: int, cost: int = 1) -> None:
    """Call `function` on each block of the rows. `cost` is the relative work per row."""

    def run_partition(rows: slice) -> None:
        for block in split_blocks(rows):
            function(block)

    list(map_in_threads(run_partition, split_partitions(row_count, cost), row_count * cost))


def allocate_array(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return an uninitialized array from Arrow's pool, which page-faults less than `malloc`."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)
