"""The k best passages for each query, exactly, without scoring those that cannot be among them.

This is MaxScore (Turtle and Flood, 1995), a window of passages at a time. Once k passages are held, the
terms that together could add only part of the k-th score cannot bring a passage in. Their lists, which are
the long ones, are only looked into for passages that the other terms have put within reach.

Where those other lists are so full that most passages are in several, as for a page of text, they are added
up with no test, and the window is then scanned.

Scores are added as whole numbers. So a sum does not depend on its order, equal passages tie exactly, and
no bound needs a margin for rounding.
"""

from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Floats, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import prefetch
from syntagma.search.postings import Counts
from syntagma.search.weights import Queries, Weights

_WINDOW = 16384  # passages whose scores are held at once, in the processor's cache
_FIRST_WINDOW = 512  # small, so that there is soon a score to beat
_SKIPPED = 0.4  # of the k-th score is left to the skipped terms; with more, too many passages are in reach
_PAGE = 100  # from this many terms on, half of that share is faster
_LOOKUP = 40  # postings that can be read in the time of one binary search
_FULL = 1 << 30  # the highest score that a query could give
_LAST = (1 << 32) - 1  # a key is a score and then `_LAST - row`, so that the earlier of equals is greater


class Ranking(NamedTuple):
    """Passages and their scores, best first."""

    rows: list[int]
    scores: list[float]


def top(weights: Weights, queries: Queries, k: int, allowed: Bools) -> list[Ranking]:
    """Rank the allowed passages that hold any of a query's terms. Of equals, the earlier comes first."""
    postings = weights.postings
    lists = postings.offsets, postings.rows, weights.values, weights.bounds
    rows, scores, found = (
        each.tolist() for each in _top(*lists, allowed, queries.offsets, queries.terms, queries.weights, k)
    )
    return [Ranking(row[:n], score[:n]) for row, score, n in zip(rows, scores, found, strict=True)]


@kernel
def _bisect(rows: Counts, low: int, high: int, row: int) -> int:
    """Return the first place from `low` to `high` that holds `row` or more, or else `high`."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (rows[np.uint64(low + half - 1)] < row)  # no branch to mispredict
        size -= half
    return low + (size == 1 and rows[np.uint64(low)] < row)


@kernel
def _gallop(rows: Counts, low: int, high: int, row: int) -> int:
    """Like `_bisect`, for a place that is probably near `low`."""
    step = 64
    while low + step < high and rows[np.uint64(low + step)] < row:
        low, step = low + step, 2 * step
    return _bisect(rows, low, min(low + step, high), row)


@kernel
def _replace_least(heap: Ints, key: int) -> None:
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place], place = heap[child], child
    heap[place] = key


@inline
def _share(factor: np.float32, value: np.float32) -> np.int32:
    return np.int32(np.int32(factor * value) + 1)


@inline
def _fetch(rows: Counts, values: Floats, first: int, count: int) -> None:
    """Ask for postings ahead, since a list is too short for the processor to see what comes next."""
    for place in range(first, first + count, 16):
        prefetch(rows, place)
        prefetch(values, place)


@kernel
def _pour(
    rows: Counts,
    values: Floats,
    factor: np.float32,
    span: tuple[int, int],
    window: tuple[int, int],
    sums: Array,
) -> int:
    """Add postings to the sums until the window's end, and return the place there."""
    (low, high), (start, end) = span, window
    while low + 8 <= high and rows[np.uint64(low + 7)] < end:
        _fetch(rows, values, low + 128, 8)
        for i in range(8):  # unrolled, with one test for all
            sums[np.uint64(rows[np.uint64(low + i)] - start)] += _share(factor, values[np.uint64(low + i)])
        low += 8
    while low < high and rows[np.uint64(low)] < end:
        sums[np.uint64(rows[np.uint64(low)] - start)] += _share(factor, values[np.uint64(low)])
        low += 1
    return low


@kernel
def _read(
    rows: Counts,
    values: Floats,
    factor: np.float32,
    span: tuple[int, int],
    window: tuple[int, int, int, int],
    totals: Ints,
    candidates: Counts,
    found: int,
) -> tuple[int, int]:
    """Add a span of postings to the totals, and append to `candidates` each that rises above `reach`.

    Stop at the window's end. Return the place there, and the new number of candidates.
    """
    (low, high), (start, end, base, reach) = span, window

    def add(place: int, found: int) -> int:
        at, share = np.uint64(rows[np.uint64(place)] - start), _share(factor, values[np.uint64(place)])
        before = max(totals[at], base)
        totals[at] = before + share
        if np.uint64(reach - before) < np.uint64(share):  # before <= reach < before + share
            candidates[np.uint64(found)] = at
            found += 1
        return found

    while low + 8 <= high and rows[np.uint64(low + 7)] < end:
        _fetch(rows, values, low + 128, 8)
        for i in range(8):
            found = add(low + i, found)
        low += 8
    while low < high and rows[low] < end:
        found, low = add(low, found), low + 1
    return low, found


@kernel
def _top(
    offsets: Ints,
    rows: Counts,
    values: Floats,
    bounds: Floats,
    allowed: Bools,
    queries: Ints,
    terms: Ints,
    weights: Doubles,
    k: int,
) -> tuple[Ints, Doubles, Ints]:
    """Return a row of the best passages for each query, one of their scores, and how many there are."""
    heaps, scores = np.zeros((len(queries) - 1, k), np.int64), np.zeros((len(queries) - 1, k))
    sizes = np.zeros(len(heaps), np.int64)
    cursors, rest = np.empty(len(terms), np.int64), np.empty(len(terms) + 1, np.int64)
    # A total below `base` is left from an earlier window and counts as 0, so totals are never cleared.
    totals, base = np.zeros(min(_WINDOW, len(allowed)), np.int64), 0
    candidates, sums = np.empty(_WINDOW + 1, np.uint32), np.empty(len(totals), np.int32)
    for query in range(len(heaps)):
        heap, first, last, unit = heaps[query], queries[query], queries[query + 1], 0.0
        for j in range(first, last):
            unit += weights[j] * bounds[terms[j]] / _FULL
            cursors[j] = offsets[terms[j]]
        rest[last] = 0  # rest[j] is the most that the terms from j on can add
        for j in range(last - 1, first - 1, -1):
            rest[j] = rest[j + 1] + _share(np.float32(weights[j] / unit), bounds[terms[j]])
        leading, width = last, _FIRST_WINDOW  # the lists of the terms before `leading` are read through
        skipped = _SKIPPED if last - first < _PAGE else _SKIPPED / 2
        while True:
            bar = heap[0] >> 32
            while leading > first and rest[leading - 1] <= skipped * bar:
                leading -= 1
            start, unread = len(allowed), 0
            for j in range(first, leading):
                if cursors[j] < offsets[terms[j] + 1]:
                    start, unread = min(start, rows[cursors[j]]), unread + offsets[terms[j] + 1] - cursors[j]
            if start == len(allowed):
                break
            end, base = start + width, base + 4 * _FULL
            found: Any = np.int64(0)  # a plain 0 would compile a second `_read`
            poured = leading if unread > len(allowed) - start else first
            if poured > first:
                sums[:width] = 0
                for j in range(first, poured):
                    _fetch(rows, values, cursors[min(j + 2, last - 1)], 64)
                    span, factor = (cursors[j], offsets[terms[j] + 1]), np.float32(weights[j] / unit)
                    cursors[j] = _pour(rows, values, factor, span, (start, end), sums)
                for at in range(min(width, len(sums))):
                    if sums[at] > bar - rest[leading]:
                        totals[at], candidates[found], found = base + sums[at], at, found + 1
            for j in range(poured, last):
                _fetch(rows, values, cursors[min(j + 2, last - 1)], 64)
                low, high = cursors[j], offsets[terms[j] + 1]
                factor, reach = np.float32(weights[j] / unit), base + bar - rest[leading]
                if j >= leading:
                    kept = 0
                    for i in range(found):
                        candidates[kept] = candidates[i]
                        kept += totals[candidates[i]] + rest[j] > base + bar
                    found, reach = kept, base + 4 * _FULL
                    if not found:
                        break
                    low = _gallop(rows, low, high, start)
                    cursors[j] = high = _gallop(rows, low, high, end)
                    if high - low > _LOOKUP * found:
                        for i in range(found):
                            p = _bisect(rows, low, high - 1, start + candidates[i])
                            if rows[p] == start + candidates[i]:
                                totals[candidates[i]] += _share(factor, values[p])
                        continue
                window = start, end, base, reach
                cursors[j], found = _read(
                    rows, values, factor, (low, high), window, totals, candidates, found
                )
            for i in range(found):
                key = totals[candidates[i]] - base << 32 | _LAST - start - candidates[i]
                if key > heap[0] and allowed[start + candidates[i]]:
                    _replace_least(heap, key)
            width = min(2 * width, _WINDOW)
        for last in range(k - 1, -1, -1):  # heapsort, which leaves the best first
            key = heap[0]
            _replace_least(heap[: max(last, 1)], heap[last])
            heap[last], scores[query, last] = ~key & _LAST, (key >> 32) * unit
            sizes[query] += key > 0
    return heaps, scores, sizes
