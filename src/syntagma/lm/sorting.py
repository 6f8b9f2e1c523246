"""Sort rows of 64-bit numbers, however many there are, in a given amount of memory.

>>> rows = np.array([[2, 1], [1, 9], [2, 0]], np.uint64)
>>> sort_rows([rows], 3, 2, room=1000, threads=1).array().tolist()
[1, 9, 2, 0, 2, 1]
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import bit_length
from syntagma.core.threads import map_in_order
from syntagma.lm.shelf import Shelf

Rows = NDArray[np.uint64]

_DIGIT = 11  # the most bits that one pass sorts by
_FEW = 12  # rows that are left to insertion sort
_MERGED = 1 << 20  # rows merged at a time
_u = np.uint64


def sort_rows(batches: Iterable[Rows], most: int, width: int, room: int, threads: int) -> Shelf:
    """Sort up to `most` rows. If they outgrow `room` bytes, sorted runs go to a file and are merged."""
    capacity = max(min(most, room // (16 * width)), 1)
    runs, edges = Shelf(np.uint64, 0), [0]
    for run in _runs(batches, capacity, width):
        sort_in_place(run, threads)
        if capacity >= most:
            return Shelf.holding(run)
        runs.append(run)
        edges.append(edges[-1] + len(run))
        del run
    merged = Shelf(np.uint64, 0)
    for rows in _merge(runs, edges, width, min(capacity // 2, _MERGED)):
        sort_in_place(rows, threads)
        merged.append(rows)
    return merged


def _runs(batches: Iterable[Rows], capacity: int, width: int) -> Iterator[Rows]:
    run, filled = np.empty((capacity, width), np.uint64), 0
    for batch in batches:
        while len(batch):
            if filled == capacity:
                yield run
                filled = 0
            taken = min(len(batch), capacity - filled)
            run[filled : filled + taken], batch, filled = batch[:taken], batch[taken:], filled + taken
    yield run[:filled]


def _merge(runs: Shelf, edges: list[int], width: int, batch: int) -> Iterator[Rows]:
    """Yield all the rows in batches that need only be sorted within themselves."""
    left = [(start, stop) for start, stop in pairwise(edges) if start < stop]
    while left:
        share = max(batch // len(left), 16)
        heads = [runs.get(a * width, min(a + share, b) * width).reshape(-1, width) for a, b in left]
        if bounds := [head[-1].tolist() for head, (a, b) in zip(heads, left, strict=True) if a + share < b]:
            bound = min(bounds)  # no row that is still unread comes before this one
            heads = [head[: bisect_right(head, bound, key=np.ndarray.tolist)] for head in heads]
        yield np.concatenate(heads)
        left = [(a + len(head), b) for head, (a, b) in zip(heads, left, strict=True) if a + len(head) < b]


def sort_in_place(rows: Rows, threads: int = 1) -> None:
    """Sort rows that are in memory, with as much again for scratch."""
    scratch, cuts = np.empty_like(rows), [0, len(rows)]
    if threads > 1 and len(rows) > _MERGED // 4:
        edges = np.empty((1 << _DIGIT) + 1, np.int64)
        if buckets := _distribute(rows, scratch, 0, len(rows), edges):
            cuts = edges[
                edges[: buckets + 1].searchsorted(np.linspace(0, len(rows), 4 * threads + 1))
            ].tolist()
    parts = [slice(*cut) for cut in pairwise(cuts)]
    list(map_in_order(lambda part: _radix_sort(rows[part], scratch[part]), parts, threads))


@kernel
def _distribute(rows: Rows, scratch: Rows, start: int, stop: int, edges: Ints) -> int:
    """Order some rows by the first few bits in which they differ. Return how many buckets `edges` bounds."""
    column, differences = _u(0), _u(0)
    while True:
        for i in range(_u(start), _u(stop)):
            differences |= rows[i, column] ^ rows[start, column]
        if differences:
            break
        column += _u(1)
        if column == rows.shape[1]:
            return 0
    bits = min(bit_length(differences), bit_length(stop - start), _DIGIT)
    shift, buckets = _u(bit_length(differences) - bits), 1 << bits
    mask = _u(buckets - 1)
    edges[: buckets + 1] = 0
    for i in range(_u(start), _u(stop)):
        edges[((rows[i, column] >> shift) & mask) + _u(1)] += 1
        _copy(rows, i, scratch, i)
    edges[0] = total = start
    for bucket in range(1, buckets + 1):  # each holds the start of the one before, and will move to its end
        edges[bucket], total = total, total + edges[bucket]
    for i in range(_u(start), _u(stop)):
        digit = ((scratch[i, column] >> shift) & mask) + _u(1)
        _copy(scratch, i, rows, _u(edges[digit]))
        edges[digit] += 1
    return buckets


@inline
def _copy(source: Rows, i: int | np.uint64, target: Rows, j: int | np.uint64) -> None:
    column = _u(0)
    while column < _u(source.shape[1]):
        target[j, column] = source[i, column]
        column += _u(1)


@kernel
def _radix_sort(rows: Rows, scratch: Rows) -> None:
    """Sort from the highest bits down until few rows share a bucket, and finish by insertion."""
    edges, pending = np.empty((1 << _DIGIT) + 1, np.int64), [(0, len(rows))]
    while len(rows) and pending:
        start, stop = pending.pop()
        for bucket in range(_distribute(rows, scratch, start, stop, edges)):
            if edges[bucket + 1] - edges[bucket] > _FEW:
                pending.append((edges[bucket], edges[bucket + 1]))
    last, one = _u(rows.shape[1] - 1), _u(1)
    for i in range(1, len(rows)):
        j = _u(i)
        while j:
            column = _u(0)
            while column < last and rows[j, column] == rows[j - one, column]:
                column += one
            if rows[j, column] >= rows[j - one, column]:
                break
            while column <= last:
                rows[j, column], rows[j - one, column] = rows[j - one, column], rows[j, column]
                column += one
            j -= one
