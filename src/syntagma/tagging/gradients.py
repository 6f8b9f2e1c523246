"""The kernels of `learning`: from a batch's errors to changed weights.

The weights of moves are `Rows` of (k + 1, k + 1), in which row k is the start and column k the end.
"""

import numpy as np

from syntagma.core.arrays import Array, Bools, Floats, Ints
from syntagma.core.jit import kernel, vector_kernel
from syntagma.core.machine import prefetch
from syntagma.decode.lattice import Chain
from syntagma.decode.marginals import Sums
from syntagma.tagging.rows import AHEAD, Bags, Rows

NEGLIGIBLE = 1e-3  # a word whose marginals are all this near the truth is passed over


@kernel
def lay_out(moves: Rows, allowed: Bools, as_logs: bool, chain: Chain) -> None:
    """Write the weights of the allowed moves into the decoder's tables, as they are or exponentiated."""
    edge = moves.k - 1
    for previous in range(moves.k):
        for place in range(moves.offsets[previous], moves.offsets[previous + 1]):
            label, weight = moves.labels[place], np.float64(moves.values[place])
            if allowed[previous, label]:
                score = weight if as_logs else np.exp(max(-30.0, min(weight, 30.0)))
                if previous == edge:
                    chain.start[label] = score
                elif label == edge:
                    chain.end[previous] = score
                else:
                    chain.move[previous, label] = score


@kernel
def expect_moves(moves: Rows, sums: Sums, chain: Chain, counts: Floats) -> None:
    """Write how often forward-backward expects each move that has a weight."""
    edge = moves.k - 1
    for previous in range(moves.k):
        for place in range(moves.offsets[previous], moves.offsets[previous + 1]):
            label = moves.labels[place]
            if previous == edge:
                counts[place] = sums.start[label] if label < edge else 0
            elif label == edge:
                counts[place] = sums.end[previous]
            else:
                counts[place] = sums.move[previous, label] * chain.move[previous, label]


@kernel
def count_path(moves: Rows, path: Ints, offsets: Ints, times: int, labels: Floats, counts: Floats) -> None:
    """Add `times` to each of a path's `labels`, as (words, k), and to the `counts` of its moves."""
    edge = moves.k - 1
    for t in range(len(path)):
        labels[t, path[t]] += times
    for sentence in range(len(offsets) - 1):
        previous = edge
        for t in range(offsets[sentence], offsets[sentence + 1] + 1):
            label = path[t] if t < offsets[sentence + 1] else edge
            first, stop = moves.offsets[previous], moves.offsets[previous + 1]
            for place in range(first + label if stop - first == moves.k else first, stop):
                if moves.labels[place] == label:
                    counts[place] += times
                    break
            previous = label


@vector_kernel
def gather(rows: Rows, bags: Bags, members: Ints, errors: Floats, marks: Array) -> tuple[Ints, Floats]:
    """Add each word's errors to its features. Return their rows, and those rows' gradients end to end.

    `marks` is -1 for every row before and after. Meanwhile it says which of those a row is.
    """
    offsets, labels, k, edges, room = rows.offsets, rows.labels, rows.k, bags.offsets, 1
    for word in range(len(members)):
        for bag in members[word]:
            room += edges[bag + 1] - edges[bag]
    uses, found, count = np.empty((room, 3), np.uint64), np.empty(room, np.int64), 0
    for word in range(len(members)):
        size = np.float32(0)
        for c in range(k):
            size += abs(errors[word, c])
        for group in range(members.shape[1] if size >= 2 * NEGLIGIBLE else 0):
            for i in range(edges[members[word, group]], edges[members[word, group] + 1]):
                uses[count, 0], uses[count, 1], uses[count, 2] = word, i, bags.ids[np.uint64(i)]
                prefetch(marks, uses[count, 2])
                count += 1
    starts, distinct = np.zeros(count + 1, np.int64), 0
    for use in range(count):
        row = uses[use, 2]
        is_new = marks[row] < 0
        marks[row], found[distinct] = (distinct if is_new else marks[row]), row
        starts[distinct + 1] = starts[distinct] + offsets[row + np.uint64(1)] - offsets[row]
        distinct += is_new
    gradient = np.zeros(starts[distinct], np.float32)
    for use in range(count):
        word, amount, row = uses[use, 0], bags.amounts[uses[use, 1]], uses[use, 2]
        first, stop, at = offsets[row], offsets[row + np.uint64(1)], starts[np.uint32(marks[row])]
        if stop - first == k:
            for c in range(np.uint64(k)):
                gradient[np.uint64(at) + c] += amount * errors[word, c]
        else:
            for i in range(stop - first):
                gradient[np.uint64(at + i)] += amount * errors[word, labels[np.uint64(first + i)]]
    for i in range(distinct):
        marks[found[i]] = -1
    return found[:distinct], gradient


@vector_kernel
def step(rows: Rows, found: Ints, gradient: Floats, memory: Floats, rate: float, time: int) -> None:
    """Move these rows against their gradients.

    With a `rate` this is AdaGrad, and `memory` sums squared gradients. Without, it is the perceptron's
    step, and `memory` sums each step times the time that it came, from which the average follows.
    """
    offsets, values, at = rows.offsets, rows.values, np.uint64(0)
    for i in range(len(found)):
        soon = offsets[found[min(i + AHEAD, len(found) - 1)]]
        for place in (soon, soon + 16):
            prefetch(memory, place)
            prefetch(values, place)
        first, size = np.uint64(offsets[found[i]]), np.uint64(offsets[found[i] + 1] - offsets[found[i]])
        if rate:
            for c in range(size):
                slope = gradient[at + c]
                memory[first + c] += slope * slope
                values[first + c] -= np.float32(rate) * slope / np.sqrt(memory[first + c])
        else:
            for c in range(size):
                memory[first + c] -= np.float32(time) * gradient[at + c]
                values[first + c] -= gradient[at + c]
        at += size


@vector_kernel
def shrink(values: Array, memory: Floats, l1: float, l2: float) -> None:
    for place in range(len(values)):
        step = np.float32(1) / np.sqrt(memory[place])
        size = max(abs(values[place]) - step * np.float32(l1), np.float32(0)) / (
            np.float32(1) + step * np.float32(2 * l2)
        )
        values[place] = size if values[place] > 0 else -size
