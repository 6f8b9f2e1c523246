"""Spread work over threads. Kernels and ONNX Runtime release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from syntagma.core.errors import OptionError

T = TypeVar("T")
R = TypeVar("R")

_FIRST_PROCESS = os.getpid()


def thread_count(threads: int | None) -> int:
    """Return `threads`, or for None the number of cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise OptionError(f"threads must be 1 or more, not {threads}.")
    return threads


def openmp_threads(threads: int | None) -> int:
    """Return the `thread_count` for PyTorch or scikit-learn. It is 1 after a fork, where their pools hang."""
    return thread_count(threads if os.getpid() == _FIRST_PROCESS else 1)


def map_in_order(function: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """Like `map`, on several threads, and never more than `threads + 1` items ahead of the caller.

    The pool lives only as long as the iterator, so a later fork is safe.

    >>> list(map_in_order(len, ["a", "bbb", "cc"], threads=2))
    [1, 3, 2]
    """
    threads = thread_count(threads)
    if threads == 1 or (isinstance(items, Sized) and len(items) < 2):
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
