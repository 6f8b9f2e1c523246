"""Array types, and ragged arrays: flat values plus offsets.

Group `g` of a ragged array is `values[offsets[g]:offsets[g + 1]]`.

>>> offsets = offsets_of([2, 0, 3])
>>> offsets.tolist(), group_of(offsets).tolist(), position_in_group(offsets).tolist()
([0, 2, 2, 5], [0, 0, 2, 2, 2], [0, 1, 0, 1, 2])
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Codes = NDArray[np.uint32]  # Unicode code points
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]
S = TypeVar("S", list[Any], tuple[Any, ...], str, Array)

_LOWEST = np.finfo(np.float32).min


def offsets_of(lengths: ArrayLike) -> Ints:
    """Return the offsets of consecutive groups with these lengths."""
    lengths = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def offsets_at(opens: Bools) -> Ints:
    """Return the offsets of groups that each begin at a true item."""
    return np.concatenate((opens.nonzero()[0], (len(opens),)))


def lengths_of(offsets: Ints) -> Ints:
    """Return the length of each group."""
    return offsets[1:] - offsets[:-1]


def group_of(offsets: Ints) -> Ints:
    """Return, for each value, the number of its group."""
    return np.arange(len(offsets) - 1).repeat(lengths_of(offsets))


def position_in_group(offsets: Ints) -> Ints:
    """Return, for each value, how many values precede it in its group."""
    return np.arange(offsets[-1]) - offsets[:-1].repeat(lengths_of(offsets))


def grouped(values: S, offsets: Ints) -> list[S]:
    """Return each group's values.

    >>> grouped("abc", np.array([0, 2, 2, 3]))
    ['ab', '', 'c']
    """
    return [values[start:stop] for start, stop in pairwise(offsets.tolist())]


def sums(values: Array, offsets: Ints) -> Doubles:
    """Return the sum of each group.

    >>> sums(np.array([1, 2, 4]), np.array([0, 2, 2, 3])).tolist()
    [3.0, 0.0, 4.0]
    """
    return np.bincount(group_of(offsets), values, len(offsets) - 1).astype(np.float64, copy=False)


def best_first(scores: Array, places: Ints, k: int) -> Ints:
    """Return the `k` of these places that have the highest scores; in a tie, the earlier.

    >>> best_first(np.array([9, 1, 5, 7, 5]), np.arange(1, 5), 2).tolist()
    [3, 2]
    """
    if 0 < k < len(places):
        kept = scores[places]
        places = places[kept >= np.partition(kept, -k)[-k]]
    return places[np.argsort(-scores[places], kind="stable")[:k]]


def near_best(scores: Array, k: int, slack: float = 0) -> Ints:
    """Return, in order, every place whose score is within `slack` of the k-th highest, and a few others.

    The k-th highest of many groups' highest is a floor, which is found faster than the k-th of all.
    A score of -inf rules its place out.

    >>> near_best(np.array([5.0, 1.0, 9.0, 4.9, 5.0]), 2).tolist()
    [0, 2, 4]
    """
    groups = 32 * max(k, 8)
    depth = len(scores) // groups
    peaks = np.maximum.reduce(scores[: depth * groups].reshape(depth, groups)) if depth else scores.copy()
    peaks.partition(place := max(len(peaks) - k, 0))
    reached: Bools = scores >= max(peaks[place] - slack, _LOWEST)
    return reached.nonzero()[0]


def runs(offsets: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Cut groups into runs of about `size` values, and yield each run's first group and its stop."""
    cuts = offsets[:-1].searchsorted(np.arange(size, offsets[-1], size)).tolist()
    return pairwise(dict.fromkeys([0, *cuts, len(offsets) - 1]))


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Return `range(start, end)` for each pair, joined.

    >>> ranges(np.array([7, 0]), np.array([9, 3])).tolist()
    [7, 8, 0, 1, 2]
    """
    return position_in_group(offsets_of(ends - starts)) + starts.repeat(ends - starts)


def neighbours_in_group(offsets: Ints) -> Ints:
    """Return, for each value, the indexes before it, at it and after it, kept within its group.

    >>> neighbours_in_group(np.array([0, 2, 3])).tolist()
    [[0, 0, 1], [0, 1, 1], [2, 2, 2]]
    """
    group, window = group_of(offsets), np.arange(offsets[-1]).repeat(3).reshape(-1, 3)
    window[:, 0] = np.maximum(window[:, 1] - 1, offsets[group])
    window[:, 2] = np.minimum(window[:, 1] + 1, offsets[1:][group] - 1)
    return window
