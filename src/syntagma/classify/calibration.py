"""Turn scores into probabilities that are right as often as they say.

The scores are divided by a temperature before the softmax (Guo et al. 2017), and a small share of doubt is
spread over all labels, for the mistakes that a model makes while sure. Neither changes the labels' order.

>>> Calibration(temperature=2, doubt=0.2).probabilities(np.log([[9.0, 1.0]])).round(6).tolist()
[[0.7, 0.3]]
"""

from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.jit import kernel

_CELLS = 1 << 19  # scores that are enough to fit two numbers


class Calibration(NamedTuple):
    """By default, the plain softmax."""

    temperature: float = 1.0
    doubt: float = 0.0

    @staticmethod
    def fit(scores: Array, targets: Ints) -> "Calibration":
        """Find the likeliest calibration of held-out scores.

        One imagined mistake, and a normal prior on the log temperature, keep a few easy rows from making it
        certain of everything.
        """
        step = 1 + scores.size // max(_CELLS, 1000 * scores.shape[1])
        defined = np.isfinite(scores[::step].max(axis=1))
        scores, targets = scores[::step][defined], targets[::step][defined]
        n, k = scores.shape
        doubts = np.geomspace(0.25 / (n + 2), 1, 40, endpoint=False)[:, None]

        def best_at(log_temperature: float) -> tuple[float, float, float]:
            right = Calibration(np.exp(log_temperature)).probabilities(scores)[np.arange(n), targets]
            losses = -np.log((1 - doubts) * right + doubts / k).sum(axis=1) - np.log(doubts[:, 0])
            return losses.min() + log_temperature**2 / 2, log_temperature, doubts[losses.argmin(), 0]

        centre = doubt = 0.0
        for spacing, reach in ((1, 9), (1 / 4, 3), (1 / 16, 3), (1 / 64, 3)):
            _, centre, doubt = min(best_at(centre + spacing * at) for at in range(-reach, reach + 1))
        return Calibration(float(f"{np.exp(centre):.4g}"), float(f"{doubt:.4g}"))

    def probabilities(self, scores: Array) -> Doubles:
        """Return a row of probabilities for each row of scores; NaN if all of its scores are -inf."""
        return _softmax(np.ascontiguousarray(scores, np.float64), float(self.temperature), float(self.doubt))


@kernel
def _softmax(scores: Doubles, temperature: float, doubt: float) -> Doubles:
    rows, k = scores.shape
    shares, sharpness = np.empty((rows, k), np.float64), 1 / temperature
    for row in range(rows):
        top, total = -np.inf, 0.0
        for label in range(k):
            top = max(top, scores[row, label])
        for label in range(k):
            shares[row, label] = np.exp((scores[row, label] - top) * sharpness)
            total += shares[row, label]
        for label in range(k):
            share = shares[row, label] * ((1 - doubt) / total) + doubt / k
            shares[row, label] = 1.0 if share > 1 else share
    return shares


@kernel
def likeliest(scores: Doubles, temperature: float, doubt: float) -> tuple[int, float]:
    """Return the first of the likeliest labels in one row of scores, and its probability."""
    shares, best = _softmax(scores, temperature, doubt), 0
    for label in range(shares.shape[1]):
        if shares[0, label] > shares[0, best]:
            best = label
    return best, shares[0, best]
