"""Coefficients of agreement, as functions of sums over items, so that the bootstrap can redraw them.

Each is 1 - (observed disagreement) / (disagreement expected by chance), and they differ in what chance is.
Answers are numbers below `k`. Each item has a weight, and lies in one of the bootstrap's buckets.
"""

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.metrics.bootstrap import Scorer, sum_by


def pair_scorer(first: Ints, second: Ints, k: int, bucket: Ints, weights: Ints) -> Scorer:
    """Cohen's kappa takes chance from each annotator's own shares, and Scott's pi from their pooled ones."""
    sides = [_by_bucket(bucket, side, k, weights) for side in (first, second)]
    sizes, unlike = np.bincount(bucket, weights), np.bincount(bucket, weights * (first != second))

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        items = drawn @ sizes
        a, b = (drawn @ side / items[:, None] for side in sides)
        return pair_scores(a, b, drawn @ unlike / items)

    return scorer


def pair_scores(a: Array, b: Array, differing: Array) -> dict[str, Array]:
    """Score rows of two annotators' shares of each label, and of unlike answers. They may be fractions."""
    return {
        "raw_agreement": 1 - differing,
        "cohen_kappa": _corrected(differing, 1 - (a * b).sum(axis=1)),
        "scott_pi": _corrected(differing, 1 - ((a + b) ** 2).sum(axis=1) / 4),
        "chance_agreement": (a * b).sum(axis=1),
    }


def overall_scorer(codes: Ints, k: int, values: Doubles | None, bucket: Ints, weights: Ints) -> Scorer:
    """Raw agreement, Fleiss' kappa, and Krippendorff's alpha over the labels or over their `values`.

    `codes` is (annotators, items), with -1 for no answer. Kappa weighs items alike, and alpha answers.
    """
    (_, item), label = np.nonzero(codes >= 0), codes[codes >= 0]
    m = np.bincount(item)  # each item's answers
    cells, counts = np.unique(item * k + label, return_counts=True)
    unlike = m**2 - np.bincount(cells // k, counts**2)  # ordered pairs of different answers
    distance, x = unlike, np.zeros(k)
    if values is not None:  # the sum over pairs of (a - b)² is 2m times the sum of (a - mean)²
        x = (values - values[label[0]]) / (np.ptp(values[label]) or 1)
        distance = 2 * m * np.bincount(item, (x[label] - (np.bincount(item, x[label]) / m)[item]) ** 2)
    terms = (1, unlike / (m * (m - 1)), distance / (m - 1))
    sums = np.stack([np.bincount(bucket, weights * term) for term in terms], axis=1)
    shares, totals = (_by_bucket(bucket[item], label, k, each[item]) for each in (weights / m, weights))

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        (items, differing, observed), used = (drawn @ sums).T, drawn @ totals
        n, share = used.sum(axis=1), drawn @ shares / items[:, None]
        pairs = n**2 - (used**2).sum(axis=1) if values is None else 2 * (n * (used @ x**2) - (used @ x) ** 2)
        return {
            "raw_agreement": 1 - differing / items,
            "fleiss_kappa": _corrected(differing / items, 1 - (share**2).sum(axis=1)),
            "krippendorff_alpha": _corrected(observed, pairs / (n - 1)),
        }

    return scorer


def _by_bucket(bucket: Ints, label: Ints, k: int, weights: Array) -> Doubles:
    return sum_by(bucket * k + label, (int(bucket.max()) + 1) * k, weights).reshape(-1, k)


def _corrected(observed: Doubles, expected: Doubles) -> Doubles:
    return 1 - observed / np.where(expected > 1e-13, expected, np.nan)
