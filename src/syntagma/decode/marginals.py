"""Forward-backward: how much of all paths' weight passes through each label and each move.

Here a lattice and a chain hold weights, not their logs. Each word's forward weights are scaled to
sum to 1, so nothing underflows and the inner loops need no `exp` (Rabiner 1989, section V.A).

>>> lattice = Lattice.full(np.array([[3.0, 1.0]]), np.array([0, 1]))
>>> sums = forward_backward(lattice, Chain.of(np.ones(2), np.ones((2, 2)), np.ones(2)))
>>> sums.labels.tolist(), np.exp(sums.log_totals(lattice.offsets)).tolist()
([0.75, 0.25], [4.0])
"""

from typing import NamedTuple

import numpy as np

from syntagma.core import arrays
from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.jit import kernel, vector_kernel
from syntagma.decode.exact import log, over
from syntagma.decode.lattice import Chain, Lattice

_FLOOR = -300.0  # a finite score never becomes a weight of 0, which would forbid it


class Sums(NamedTuple):
    """Expected counts over a batch. An impossible sentence adds nothing to them."""

    labels: Array  # for each place of the lattice; in a packed one, that word's marginal for that label
    start: Array  # (k,)
    move: Array  # (rows, k): multiply by the chain's `move` for the counts; empty unless asked for
    end: Array  # (rows,)
    scales: Array  # (words,): a sentence's multiply to the total weight of its paths

    def log_totals(self, offsets: Ints) -> Doubles:
        """Return the log of each sentence's total weight."""
        return arrays.sums(log(self.scales), offsets)


def forward_backward(lattice: Lattice, chain: Chain, *, moves: bool = False, backward: bool = True) -> Sums:
    """Sum over all paths. Without `backward`, only `scales` is filled. The cost is Viterbi's."""
    cells, size = lattice.cells(chain.order)
    dtype, (rows, k) = lattice.scores.dtype, chain.move.shape
    shapes = (len(lattice.scores) * backward, k, (rows * moves, k), rows, len(lattice.starts))
    sums = Sums(*(np.zeros(shape, dtype) for shape in shapes))
    widest = min(size, k**chain.order)
    over(lattice.scores, _sum_paths)(
        lattice, chain, cells, np.empty(size, dtype), np.empty((2, widest), dtype), sums
    )
    return sums


def weigh_lattice(lattice: Lattice) -> tuple[Lattice, Doubles]:
    """Turn a packed lattice's logs into weights, at most 1. Also return what each word's were lowered by."""
    lowered, tops = np.empty(len(lattice.scores)), np.empty(len(lattice.starts))
    _lower(lattice, lowered, tops)
    return Lattice(*lattice[:-1], np.exp(lowered, out=lowered)), tops


def weigh_chain(chain: Chain) -> tuple[Chain, float]:
    """Turn a chain's logs into weights, at most 1. Also return what every score was lowered by."""
    top = max(0.0, chain.start.max(), chain.move.max(), chain.end.max())
    return chain.map(lambda logs: np.exp(np.maximum(logs - top, _FLOOR)) * (logs > -np.inf)), float(top)


@kernel
def _lower(lattice: Lattice, lowered: Doubles, tops: Doubles) -> None:
    scores = lattice.scores
    for word in range(len(tops)):
        first, stop, top = np.uint64(lattice.starts[word]), np.uint64(lattice.ends[word]), -np.inf
        for place in range(first, stop):
            top = max(top, scores[place])
        tops[word] = top = top if top > -np.inf else 0.0
        for place in range(first, stop):
            lowered[place] = max(scores[place] - top, _FLOOR) if scores[place] > -np.inf else -np.inf


@vector_kernel
def _sum_paths(lattice: Lattice, chain: Chain, cells: Ints, alpha: Array, work: Array, sums: Sums) -> None:
    offsets, starts, ends, labels, scores = lattice
    start, move, end, context = chain
    of_label, of_start, of_move, of_end, scales = sums
    paired, k, beta, onward = len(context) > 1, len(start), work[0], work[1]
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        if first == stop:
            continue
        for c in range(ends[first] - starts[first]):
            alpha[c] = start[labels[starts[first] + c]]

        for t in range(first, stop):  # forward; the last word's cells take in the end of the sentence
            here, there = np.uint64(cells[t] - cells[first]), np.uint64(cells[t + 1] - cells[first])
            place, width = np.uint64(starts[t]), np.uint64(ends[t] - starts[t])
            depth = ends[t - 1] - starts[t - 1] if paired and t > first else 1
            for a in range(depth):
                for b in range(width):
                    alpha[here + np.uint64(a) * width + b] *= scores[place + b]
                if t + 1 == stop:
                    before = labels[starts[t - 1] + a] if paired and t > first else -1
                    for b in range(width):
                        alpha[here + np.uint64(a) * width + b] *= end[context[before, labels[place + b]]]
            total = scales[t]
            for i in range(here, there):
                total += alpha[i]
            scales[t] = total
            if not total > 0:
                break
            for i in range(here, there):
                alpha[i] /= total
            if t + 1 == stop:
                break
            ahead, choices = np.uint64(starts[t + 1]), np.uint64(ends[t + 1] - starts[t + 1])
            for i in range(there, np.uint64(cells[t + 2] - cells[first])):
                alpha[i] = 0
            for a in range(depth):
                before = labels[starts[t - 1] + a] if paired and t > first else -1
                for b in range(width):  # alpha[t + 1, c] = sum over cells of alpha[t] × move
                    weight = alpha[here + np.uint64(a) * width + b]
                    row = np.uint64(context[before, np.uint32(labels[place + b])])
                    target = there + b * choices if paired else there
                    if choices == k:
                        for c in range(choices):
                            alpha[target + c] += weight * move[row, c]
                    else:
                        for c in range(choices):
                            alpha[target + c] += weight * move[row, np.uint32(labels[ahead + c])]
        if len(of_label) == 0 or not scales[stop - 1] > 0:
            continue

        for t in range(stop - 1, first - 1, -1):  # backward; a cell's marginal is alpha × beta
            here, last = np.uint64(cells[t] - cells[first]), t + 1 == stop
            place, width = np.uint64(starts[t]), np.uint64(ends[t] - starts[t])
            ahead = np.uint64(0 if last else starts[t + 1])
            choices = np.uint64(0 if last else ends[t + 1] - starts[t + 1])
            depth = ends[t - 1] - starts[t - 1] if paired and t > first else 1
            for a in range(depth):
                before = labels[starts[t - 1] + a] if paired and t > first else -1
                for b in range(width):
                    cell = np.uint64(a) * width + b
                    weight, row = alpha[here + cell], np.uint64(context[before, np.uint32(labels[place + b])])
                    target, total = b * choices if paired else np.uint64(0), weight * 0
                    if last:
                        total = end[row]
                        of_end[row] += weight
                    elif choices == k:
                        for c in range(choices):
                            total += move[row, c] * onward[target + c]
                        for c in range(choices if len(of_move) else np.uint64(0)):
                            of_move[row, c] += weight * onward[target + c]
                    else:
                        for c in range(choices):
                            total += move[row, np.uint32(labels[ahead + c])] * onward[target + c]
                        for c in range(choices if len(of_move) else np.uint64(0)):
                            of_move[row, np.uint32(labels[ahead + c])] += weight * onward[target + c]
                    share = weight if last else weight * total
                    beta[cell] = total if weight > 0 else weight  # an unreached cell's could overflow
                    of_label[place + b] += share
                    if t == first:
                        of_start[labels[place + b]] += share
            for a in range(depth):
                for b in range(width):
                    cell = np.uint64(a) * width + b
                    onward[cell] = beta[cell] * scores[place + b] / scales[t]
