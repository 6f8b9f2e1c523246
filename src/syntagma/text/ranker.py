"""A small log-linear model that picks one of each item's candidates.

A candidate is a number, such as that of an edit rule. Its score is the sum of one hashed weight for
each of the item's features; candidate 0, which means "do nothing", always scores 0.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Bools, Doubles, Floats, Hashes, Ints, lengths_of
from syntagma.core.jit import inline, kernel
from syntagma.core.model import require
from syntagma.text.features import pair


class Choices(NamedTuple):
    """Items to decide. Item `i` has `features[i]` and `candidates[offsets[i]:offsets[i + 1]]`."""

    features: Hashes
    offsets: Ints
    candidates: Ints

    @staticmethod
    def among(count: int, features: Hashes) -> "Choices":
        """Give every item the candidates 0 to `count - 1`."""
        total = len(features) * count
        return Choices(features, np.arange(0, total + 1, count), np.arange(total) % count)


@dataclass(frozen=True, eq=False)
class Ranker:
    """Weights in 8 bits. Only their order matters in use, so their scale is not kept."""

    weights: NDArray[np.int8]

    @staticmethod
    def train(
        choices: Choices, correct: Bools, rng: np.random.Generator, items: Ints | None = None, bits: int = 20
    ) -> "Ranker":
        """Fit by AdaGrad. Several candidates may be `correct`; repeats in `items` give more weight.

        There are at most `2 ** bits` weights.
        """
        items = np.arange(len(choices.features)) if items is None else items
        sizes = lengths_of(choices.offsets)
        items = items[sizes[items] > 1]
        size = 1 << min(max((len(items) * choices.features.shape[1]).bit_length(), 16), bits)
        weights, squares = np.zeros(size, np.float32), np.full(size, 0.1, np.float32)
        scratch = np.empty(sizes.max(initial=0))
        for _ in range(8):
            order = rng.permutation(items)
            dropped = np.bitwise_and(*rng.integers(0, 1 << 62, (2, len(order))))  # a quarter of the bits
            _learn(*choices, correct, order, dropped, weights, squares, scratch)
        return Ranker(np.rint(weights * (127 / np.abs(weights).max(initial=1e-6))).astype(np.int8))

    def choose(self, choices: Choices, groups: Ints | None = None) -> Ints:
        """Return each item's best candidate; ties go to the earlier one, and an item with none gets 0.

        With `groups`, items share their candidates: item `i` has those at each offset that `groups[i]`
        names, where -1 names none.
        """
        chosen = np.zeros(len(choices.features), np.int64)
        groups = np.arange(len(chosen)).reshape(-1, 1) if groups is None else groups
        _choose(*choices, groups, self.weights, chosen)
        return chosen

    def among(self, count: int, features: Hashes) -> Ints:
        """Return each item's best of the candidates 0 to `count - 1`."""
        return self.choose(Choices(features, *_one_group(count)), np.zeros((len(features), 1), np.int64))

    def pack(self) -> dict[str, Array]:
        return {"weights": self.weights}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Ranker":
        weights = arrays["weights"]
        require(weights.dtype == np.int8 and weights.ndim == 1 and len(weights), "8-bit weights")
        return Ranker(weights)


@cache
def _one_group(count: int) -> tuple[Ints, Ints]:
    return np.array([0, count]), np.arange(count)


@inline
def _slot(feature: np.uint64, candidate: int, size: int) -> np.uint64:
    return np.uint64(pair(np.uint64(candidate), feature) >> np.uint64(40)) & np.uint64(size - 1)


@kernel
def _choose(
    features: Hashes, offsets: Ints, candidates: Ints, groups: Ints, weights: Array, chosen: Ints
) -> None:
    for item in range(len(features)):
        top = -(1 << 62)
        for g in range(groups.shape[1]):
            group = groups[item, g]
            for c in range(offsets[group], offsets[group + 1]):  # for -1, from the last to the first
                score = 0
                for f in range(features.shape[1] if candidates[c] else 0):
                    score += weights[_slot(features[item, f], candidates[c], len(weights))]
                if score > top:
                    top, chosen[item] = score, candidates[c]


@kernel
def _learn(
    features: Hashes,
    offsets: Ints,
    candidates: Ints,
    correct: Bools,
    order: Ints,
    dropped: Ints,
    weights: Floats,
    squares: Floats,
    odds: Doubles,
) -> None:
    """One pass that raises the probability of the correct candidates.

    Step i leaves out the features whose bits are set in dropped[i], so that no feature, least of all
    the whole word, is relied on alone.
    """
    for step, item in enumerate(order):
        first, count, total, right = offsets[item], offsets[item + 1] - offsets[item], 0.0, 0.0
        for c in range(count):
            score = 0.0
            for f in range(features.shape[1] if candidates[first + c] else 0):
                if not dropped[step] >> f % 62 & 1:
                    score += weights[_slot(features[item, f], candidates[first + c], len(weights))]
            odds[c] = np.exp(score)
            total += odds[c]
            right += odds[c] * correct[first + c]
        for c in range(count if right > 0 else 0):
            gradient = odds[c] * (correct[first + c] / right - 1 / total)
            for f in range(features.shape[1] if candidates[first + c] and abs(gradient) > 1e-3 else 0):
                if not dropped[step] >> f % 62 & 1:
                    slot = _slot(features[item, f], candidates[first + c], len(weights))
                    squares[slot] += gradient * gradient
                    weights[slot] += 0.2 * gradient / np.sqrt(squares[slot])
