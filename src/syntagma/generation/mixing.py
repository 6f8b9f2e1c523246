"""Mix a recogniser's scores with a model's, and fit the mixture to make the fewest word errors.

total = the recogniser's score + weight × ln P(text) − penalty × words
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Doubles, Ints, offsets_at
from syntagma.decode.beam import best_of_groups


class Mix(NamedTuple):
    """The model's weight, and the cost of each word."""

    weight: float
    penalty: float

    def totals(self, scores: Doubles, logs: Doubles, words: Ints) -> Doubles:
        """A model with no weight has no say, even on what it finds impossible."""
        return scores + (self.weight * logs if self.weight else 0) - self.penalty * words


@dataclass(frozen=True)
class Lists:
    """Whole sentences, item by item. The first of each item is the recogniser's own choice."""

    owners: Ints
    texts: list[str]
    scores: Doubles
    logs: Doubles
    words: Ints

    @cached_property
    def offsets(self) -> Ints:
        """Where each item's sentences begin."""
        return offsets_at(np.diff(self.owners, prepend=-1) != 0)

    def take(self, rows: Ints) -> "Lists":
        """Return some of the sentences."""
        texts = [self.texts[row] for row in rows.tolist()]
        return Lists(self.owners[rows], texts, self.scores[rows], self.logs[rows], self.words[rows])

    @staticmethod
    def merge(parts: Sequence["Lists"]) -> "Lists":
        """Gather each item's sentences from several lists."""
        columns = zip(*((part.owners, part.scores, part.logs, part.words) for part in parts), strict=True)
        owners, scores, logs, words = map(np.concatenate, columns)
        texts = list(chain.from_iterable(part.texts for part in parts))
        return Lists(owners, texts, scores, logs, words).take(owners.argsort(kind="stable"))

    def winners(self, mix: Mix) -> Ints:
        """Return each item's best sentence. In a tie, or if all are impossible, the recogniser decides."""
        best = best_of_groups(mix.totals(self.scores, self.logs, self.words), self.offsets, 1)
        if len(best) == len(self.offsets) - 1:
            return best
        winners = self.offsets[:-1].copy()
        winners[self.offsets.searchsorted(best, "right") - 1] = best
        return winners


def fit(lists: Lists, errors: Ints) -> Mix:
    """Search a grid, and then finer ones round its best point. Of equal points, take the most central.

    Errors fall in steps, so there is no gradient. The grid is scaled to the scores, whatever their unit.
    """
    spread, model_spread = _spread(lists.scores, lists.owners), _spread(lists.logs, lists.owners)
    unit = spread / model_spread if spread and model_spread else 1.0
    possible = np.isfinite(lists.logs)
    per_word = float(np.abs(lists.logs[possible]).sum() / max(lists.words[possible].sum(), 1))
    lengths_differ = _spread(lists.words.astype(np.float64), lists.owners) > 0

    def mix_at(point: Doubles) -> Mix:
        weight = unit * 2 ** point[0]
        penalty = point[1] / 8 * (spread + weight * per_word)
        return Mix(float(f"{weight:.3g}"), float(f"{penalty:.3g}") + 0.0)  # as they will be printed

    def errors_at(mix: Mix) -> int:
        return int(errors[lists.winners(mix)].sum())

    centre = np.zeros(2)
    for reach, step in ((8, 1.0), (5, 1 / 4), (4, 1 / 16)):
        steps = np.arange(-reach, reach + 1) * step
        points = centre + np.array(list(product(steps, steps if lengths_differ else [0.0])))
        counts = np.array([errors_at(mix_at(point)) for point in points])
        best = points[counts == counts.min()]
        centre = best[np.square(best - best.mean(axis=0)).sum(axis=1).argmin()]
    return min(mix_at(centre), Mix(0.0, 0.0), key=errors_at)


def _spread(values: Doubles, owners: Ints) -> float:
    """How far, on average, a finite value lies from the one before it in its item."""
    finite = np.isfinite(values)
    gaps = np.abs(np.diff(values[finite]))[np.diff(owners[finite]) == 0]
    return float(gaps.mean()) if len(gaps) else 0.0
