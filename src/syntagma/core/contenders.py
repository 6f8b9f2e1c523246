"""Narrow many scores down to the few that may be among the best.

>>> contenders(np.array([5.0, 1.0, 9.0, 4.9, 5.0]), 2).tolist()
[0, 2, 4]
"""

import numpy as np

from syntagma.core.arrays import Array, Bools, Ints

_LOWEST = np.finfo(np.float32).min


def contenders(scores: Array, k: int, slack: float = 0) -> Ints:
    """Return, in order, every place whose score is within `slack` of the k-th highest, and a few others.

    The k-th highest of many groups' highest is a floor, which is found faster than the k-th of all.
    A score of -inf rules its place out.
    """
    groups = 32 * max(k, 8)
    depth = len(scores) // groups
    peaks = np.maximum.reduce(scores[: depth * groups].reshape(depth, groups)) if depth else scores.copy()
    peaks.partition(place := max(len(peaks) - k, 0))
    reached: Bools = scores >= max(peaks[place] - slack, _LOWEST)
    return reached.nonzero()[0]
