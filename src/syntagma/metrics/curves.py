"""How well scores rank the positive items above the others, whatever the threshold.

>>> ranking = Ranking.of(np.array([0.9, 0.8, 0.7, 0.6]), np.array([True, False, True, False]))
>>> float(area(ranking.positives, ranking.negatives)), round(ranking.average_precision(), 4)
(0.75, 0.8333)
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Ints, lengths_of, offsets_at
from syntagma.metrics.bootstrap import BUCKETS, intervals
from syntagma.metrics.confusion import precision_recall


class Ranking(NamedTuple):
    """Counts at each level of score, from the lowest. Negatives that no positive parts share a level."""

    positives: Ints
    negatives: Ints

    @staticmethod
    def of(scores: Array, positive: Bools) -> "Ranking":
        """Odd levels are the positives' distinct scores, and even ones the gaps around them."""
        own, others = np.sort(scores.compress(positive)), np.sort(scores.compress(~positive))
        offsets = offsets_at(np.concatenate((np.ones(len(own[:1]), bool), own[1:] != own[:-1])))
        values, edges = own[offsets[:-1]], np.zeros(2 * len(offsets), np.int64)
        edges[1:-1:2] = edges[2:-1:2] = below = others.searchsorted(values)  # where its ties begin, and end
        (tied,) = np.nonzero(np.append(others, np.nan)[below] == values)
        edges[2 * tied + 2], edges[-1] = others.searchsorted(values[tied], "right"), len(others)
        positives = np.zeros(len(edges) - 1, np.int64)
        positives[1::2] = lengths_of(offsets)
        return Ranking(positives, lengths_of(edges))

    def average_precision(self) -> float:
        """The mean, over the positives, of the precision at each one's own score."""
        found, passed = self.positives[::-1], (self.positives + self.negatives)[::-1].cumsum()
        return float((found * found.cumsum() / np.maximum(passed, 1)).sum() / found.sum())

    def scores(self) -> dict[str, float]:
        """The areas under the ROC curve and under the precision-recall curve."""
        return {"roc_auc": float(area(*self)), "average_precision": self.average_precision()}

    def curves(self) -> dict[str, Any]:
        """The points of both curves as the threshold falls, beside their areas.

        Precision is undefined while nothing passes, so at the first point it is that of the second.
        """
        hits, misses = (side[::-1].cumsum() for side in self._coarse())
        passed, first = np.unique(hits + misses, return_index=True)
        hits, misses = hits[first][passed > 0], misses[first][passed > 0]
        precision = (hits / (hits + misses)).tolist()
        return self.scores() | {
            "precision": [precision[0], *precision],
            "recall": [0.0, *(hits / hits[-1]).tolist()],
            "false_positive_rate": [0.0, *(misses / misses[-1]).tolist()],
        }

    def _coarse(self) -> "Ranking":
        """Past a thousand levels, neighbouring ones count as tied."""
        starts = np.arange(0, len(self.positives), len(self.positives) // BUCKETS + 1)
        return Ranking(*(np.add.reduceat(side, starts) for side in self))

    def interval(self, resamples: int, seed: int) -> dict[str, dict[str, float]]:
        """Bootstrap the ROC AUC."""
        counts = np.concatenate(self._coarse())
        return intervals(
            lambda drawn: {"roc_auc": area(*np.split(drawn, 2, axis=1))}, counts, resamples, seed
        )


def area(positives: Array, negatives: Array) -> Array:
    """The area under the ROC curve: the chance that a positive outscores a negative, a tie being half."""
    beaten = negatives.cumsum(axis=-1) - negatives / 2
    return np.asarray((positives * beaten).sum(axis=-1) / positives.sum(axis=-1) / negatives.sum(axis=-1))


def by_threshold(scores: Array, right: Bools, gold: int, thresholds: Iterable[float]) -> dict[str, Any]:
    """Give `precision_recall` when only answers that score above each threshold are given."""
    hits = scores.compress(right)
    return {
        f"{threshold:g}": precision_recall(
            int(np.count_nonzero(hits > threshold)), gold, int(np.count_nonzero(scores > threshold))
        )
        for threshold in map(float, thresholds)
    }
