"""Learn linear weights one example at a time, straight from factored features.

Log loss and hinge loss are minimised by stochastic dual coordinate ascent (Shalev-Shwartz and Zhang 2013),
which needs no learning rate and knows how far it is from the optimum. Each example has a dual for each label,
and the weights are C Σ dual × features. With two labels there is one column, the score of the second.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Doubles, Floats, Ints, lengths_of
from syntagma.core.errors import SyntagmaError
from syntagma.core.jit import inline, vector_kernel
from syntagma.text.sparse import Features, Sparse

MOST_DUALS = 500_000_000  # examples × labels
_CLOSE = 0.02  # a duality gap of this share of the objective no longer shows in accuracy
_FEW = 8  # with fewer labels than this, the inner loop goes over features
_UNPENALISED = 20.0  # C, for weights whose only L2 penalty is on leaving their last values


class Parts(NamedTuple):
    """The arrays of `Features`, and room to write out one row of them."""

    direct: Sparse
    words: Sparse
    spellings: Sparse
    columns: Ints
    values: Floats

    @staticmethod
    def of(features: Features) -> "Parts":
        """Make room for the longest row."""
        direct, words, spellings = features[:3]
        spelled = words._replace(values=np.ones(len(words.columns))).times(
            lengths_of(spellings.offsets)[:, None].astype(np.float64)
        )
        longest = int((spelled[:, 0] + lengths_of(direct.offsets)).max())
        return Parts(direct, words, spellings, np.empty(longest, np.int64), np.empty(longest, np.float32))


class Fit(NamedTuple):
    """Weights, with the duals that make them."""

    weights: Floats
    bias: Floats
    duals: Floats  # each example's share in the weights
    converged: bool


def columns_for(labels: int, examples: int) -> int:
    """Return how many columns of weights these labels need."""
    if labels * examples > MOST_DUALS:
        cause = f"{examples:,} examples times {labels:,} labels is over the limit of {MOST_DUALS:,}"
        raise SyntagmaError(f"{cause}. Train on fewer examples, or use naive Bayes.")
    return 1 if labels == 2 else labels


def ascend(
    features: Features,
    targets: Ints,
    labels: int,
    hinge: bool,
    l1: float,
    l2: float,
    epochs: int | None,
    seed: int,
    leap: Callable[[Floats, Floats], tuple[Floats, Floats]] | None = None,
) -> Fit:
    """Minimise the summed loss + l1 Σ|w| + l2 Σw². Small problems cost little, so are solved more exactly.

    The method needs an L2 penalty on everything. What should have none, such as the bias, is instead drawn
    to its value after the last epoch (Frostig et al. 2015), a pull that vanishes at the optimum.
    Before each epoch, `leap` may give a change in the duals, and the features' transpose times that.
    """
    n, k, parts = len(targets), columns_for(labels, len(targets)), Parts.of(features)
    sums, duals = np.zeros((features.width, k), np.float32), np.zeros((n, k), np.float32)
    bias, last_bias = np.zeros((2, k), np.float32)
    last = sums[: 0 if l2 else None].copy()
    squares, cost = _squares(parts, np.zeros(features.width)), 1 / (2 * l2) if l2 else _UNPENALISED
    constant, shrink = 0.05 * squares.mean() or 1.0, np.float32(cost * l1)
    tolerance, rng = _CLOSE if leap else min(n * 1e-6, _CLOSE), np.random.default_rng(seed)
    for _ in range(epochs or min(max(100, 1_000_000 // n), 10_000)):
        if leap:
            step, moved = leap(duals, sums)
            duals += step
            sums += cost * moved
            bias += cost * constant * step.sum(axis=0)
        bias, last_bias = 2 * bias - last_bias, bias
        if not l2:
            weights = sums - sums.clip(-shrink, shrink)
            sums += weights - last
            last = weights
        order = rng.permutation(n)
        primal, dual = _sweep(
            parts, targets, order, hinge, cost, constant, shrink, squares, duals, sums, bias
        )
        if primal - dual <= tolerance * dual:
            break
    if l1:
        sums -= sums.clip(-shrink, shrink)
    duals *= cost
    return Fit(sums, bias, duals, primal - dual <= _CLOSE * dual)


class Mistakes(NamedTuple):
    """A perceptron's updates, in order: each adds an example to its label and takes it from a rival."""

    times: Ints  # how many examples were seen before it
    examples: Ints
    rivals: Ints
    seen: int  # how many were seen in all


def perceive(
    features: Features, targets: Ints, labels: int, constant: float, epochs: int, seed: int | None
) -> Mistakes:
    """Run the perceptron from zero with a step of 1. With no seed, the examples keep their order.

    `constant` is the value of the bias's feature: 1, or 0 for no bias.
    """
    n, k, parts = len(targets), columns_for(labels, len(targets)), Parts.of(features)
    weights, biases = np.zeros((features.width, k), np.float32), np.zeros(k, np.float32)
    rng, found = np.random.default_rng(seed), []
    for epoch in range(epochs):
        order, rivals = np.arange(n) if seed is None else rng.permutation(n), np.empty(n, np.int64)
        _perceive(parts, targets, order, constant, weights, biases, rivals)
        (wrong,) = np.nonzero(rivals >= 0)
        found.append((epoch * n + wrong, order[wrong], rivals[wrong]))
    times, examples, rivals = map(np.concatenate, zip(*found, strict=True))
    return Mistakes(times, examples, rivals, epochs * n)


@vector_kernel
def _write_out(parts: Parts, row: int) -> int:
    """List a row's features in `parts.columns` and `parts.values`, and count them. A feature may recur."""
    direct, words, spellings, columns, values = parts
    count = 0
    for i in range(direct.offsets[row], direct.offsets[row + 1]):
        columns[count], values[count] = direct.columns[i], direct.values[i]
        count += 1
    for i in range(words.offsets[row], words.offsets[row + 1]):
        start, end = spellings.offsets[words.columns[i]], spellings.offsets[words.columns[i] + 1]
        for j in range(np.uint64(end - start)):
            source, target = np.uint64(start) + j, np.uint64(count) + j
            columns[target], values[target] = (
                spellings.columns[source],
                words.values[i] * spellings.values[source],
            )
        count += end - start
    return count


@inline
def _shrunk(total: np.float32, shrink: np.float32) -> np.float32:
    """A weight is its sum, moved towards 0 by the L1 penalty."""
    return total - min(max(total, -shrink), shrink)


@inline
def _score(parts: Parts, count: int, sums: Floats, shrink: np.float32, bias: Floats, scores: Floats) -> None:
    """Score the row that is written out."""
    if len(scores) < _FEW:
        for label in range(np.uint64(len(scores))):
            score = bias[label]
            for i in range(np.uint64(count)):
                score += parts.values[i] * _shrunk(sums[np.uint64(parts.columns[i]), label], shrink)
            scores[label] = score
        return
    for label in range(len(scores)):
        scores[label] = bias[label]
    for i in range(count):
        column, value = np.uint64(parts.columns[i]), parts.values[i]
        for label in range(np.uint64(len(scores))):
            scores[label] += value * _shrunk(sums[column, label], shrink)


@inline
def _add(parts: Parts, count: int, change: Floats, constant: float, sums: Floats, bias: Floats) -> None:
    for label in range(len(change)):
        bias[label] += constant * change[label]
    if len(change) < _FEW:
        for label in range(np.uint64(len(change))):
            step = change[label]
            for i in range(np.uint64(count)):
                sums[np.uint64(parts.columns[i]), label] += parts.values[i] * step
        return
    for i in range(count):
        column, value = np.uint64(parts.columns[i]), parts.values[i]
        for label in range(np.uint64(len(change))):
            sums[column, label] += value * change[label]


@vector_kernel
def _squares(parts: Parts, dense: Doubles) -> Doubles:
    """Return each row's squared length."""
    squares = np.empty(len(parts.direct.offsets) - 1)
    for row in range(len(squares)):
        count, total = _write_out(parts, row), 0.0
        for i in range(count):
            dense[parts.columns[i]] += parts.values[i]
        for i in range(count):
            total += dense[parts.columns[i]] ** 2
            dense[parts.columns[i]] = 0
        squares[row] = total
    return squares


@vector_kernel
def _hinge_step(
    scores: Floats, target: int, duals: Floats, reach: float, change: Floats
) -> tuple[float, float]:
    """Each label against the rest. Like `_log_step`, in closed form."""
    primal = dual = 0.0
    for label in range(len(scores)):
        sign = 1.0 if label + (len(scores) == 1) == target else -1.0
        share, margin = sign * duals[label], sign * scores[label]
        primal, dual = primal + max(0.0, 1 - margin) + share * margin, dual + share
        change[label] = sign * (min(max(share + (1 - margin) / reach, 0.0), 1.0) - share)
    return primal, dual


@vector_kernel
def _log_step(
    scores: Floats, target: int, duals: Floats, reach: float, change: Floats, work: Doubles
) -> tuple[float, float]:
    """Find the best change in one example's duals, and return its terms of the primal and dual objectives.

    The duals are the true label's indicator less probabilities q, and a change in them moves the scores
    `reach` times as far. The new q is the softmax of the moved scores: log q + reach × q = aim - level, where
    `level` makes q sum to 1. Newton's method solves that in O(labels) a step.
    """
    aims, logs, q = work[0], work[1], work[2]
    k, fixed = len(q), len(q) - len(scores)  # of two labels, the first has no column and scores 0
    reach /= 1 + fixed
    top, total, primal, dual = -np.inf, 0.0, 0.0, 0.0
    for j in range(k):
        logs[j], owed = (scores[j - fixed], duals[j - fixed]) if j >= fixed else (np.float32(0), -duals[0])
        old = (j == target) - owed
        aims[j], top = logs[j] + reach * old, max(top, logs[j])
        primal -= old * logs[j]
        dual -= old * np.log(np.float32(old)) if old > 1e-9 else 0.0
    for j in range(k):
        q[j] = np.exp(np.float32(logs[j] - top))
        total += q[j]
    normaliser = top + np.log(total)
    for j in range(k):
        logs[j], q[j] = logs[j] - normaliser, q[j] / total
    for _ in range(50):
        level, slope = -1.0, 1e-30
        for j in range(k):
            give = q[j] / (1 + reach * q[j])
            level, slope = level + q[j] + give * (aims[j] - logs[j] - reach * q[j]), slope + give
        level, total, moved = level / slope, 0.0, 0.0
        for j in range(k):
            step = (aims[j] - level - logs[j] - reach * q[j]) / (1 + reach * q[j])
            logs[j] = min(logs[j] + step, 0.0)
            q[j] = np.exp(np.float32(logs[j])) if logs[j] > -30 else 0.0
            total, moved = total + q[j], moved + q[j] * step * step
        if moved * (1 + reach) < 1e-3 and abs(total - 1) < 1e-3:
            break
    for j in range(fixed, k):
        change[j - fixed] = (j == target) - q[j] / total - duals[j - fixed]
    return primal + normaliser, dual


@vector_kernel
def _sweep(
    parts: Parts,
    targets: Ints,
    order: Ints,
    hinge: bool,
    cost: float,
    constant: float,
    shrink: np.float32,
    squares: Doubles,
    duals: Floats,
    sums: Floats,
    bias: Floats,
) -> tuple[float, float]:
    """Visit each example once. The two totals differ by the duality gap, as seen along the way.

    The bias is the weight of a feature whose square is `constant`. Time O(features in all rows × labels).
    """
    k, primal, dual = len(bias), 0.0, 0.0
    scores, change, work = np.empty(k, np.float32), np.empty(k, np.float32), np.empty((3, max(k, 2)))
    for row in order:
        count, reach = _write_out(parts, row), cost * (squares[row] + constant)
        _score(parts, count, sums, shrink, bias, scores)
        if hinge:
            above, below = _hinge_step(scores, targets[row], duals[row], reach, change)
        else:
            above, below = _log_step(scores, targets[row], duals[row], reach, change, work)
        primal, dual, moved = primal + above, dual + below, 0.0
        for label in range(k):
            duals[row, label] += change[label]
            change[label] *= cost
            moved += abs(change[label])
        if moved:
            _add(parts, count, change, constant, sums, bias)
    return primal, dual


@vector_kernel
def _perceive(
    parts: Parts, targets: Ints, order: Ints, constant: float, weights: Floats, bias: Floats, rivals: Ints
) -> None:
    """Visit each example once, and note the rival that scored as much as its label, or -1."""
    k = len(bias)
    scores, change = np.empty(k, np.float32), np.zeros(k, np.float32)
    for time in range(len(order)):
        count, target = _write_out(parts, order[time]), targets[order[time]]
        _score(parts, count, weights, np.float32(0), bias, scores)
        if k == 1:
            rival, change[0] = 1 - target, 2 * target - 1
            wrong = change[0] * scores[0] <= 0
        else:
            own, scores[target] = scores[target], -np.inf
            rival = scores.argmax()
            wrong, change[:] = scores[rival] >= own, 0
            change[target], change[rival] = 1, -1
        rivals[time] = rival if wrong else -1
        if wrong:
            _add(parts, count, change, constant, weights, bias)
