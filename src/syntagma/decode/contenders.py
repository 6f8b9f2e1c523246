"""Leave out of a lattice the labels that cannot be on a best path, whatever their neighbours are.

If a word scores label c so far below its best label b that no moves in and out could make up the
gap, then any path through c is beaten by the same path through b. Viterbi's result is unchanged,
and with a trained model most words are left with one or two labels.
"""

import numpy as np

from syntagma.core.arrays import Array, Doubles, Floats, Ints
from syntagma.core.jit import kernel
from syntagma.decode.lattice import Chain, Lattice

_EXACT = 128  # up to this many labels the slack is worked out neighbour by neighbour, in O(k³)


def slack_of(chain: Chain) -> Floats:
    """For a chain of order 1, bound what moves can gain by changing label b to c anywhere, as [b, c]."""
    move, end = chain.move[chain.context[0]], chain.end[chain.context[0]]
    sides = np.vstack((move, chain.start)), np.vstack((move.T, end))  # each is (neighbours, k)
    with np.errstate(invalid="ignore"):  # NaN is a neighbour that neither label may have
        if len(move) <= _EXACT:
            into, out = (np.fmax.reduce(side[:, None, :] - side[:, :, None]) for side in sides)
        else:
            into, out = (side.max(axis=0) - side.min(axis=0)[:, None] for side in sides)
        into += out + 1e-3  # for rounding
    return np.asarray(np.where(np.isnan(into), np.inf, into), np.float32)


def contenders(emit: Floats, offsets: Ints, slack: Floats) -> Lattice:
    """Return the lattice of the labels that could win. `emit` is (words, k)."""
    edges = np.zeros(len(emit) + 1, np.int64)
    labels, scores = np.empty(emit.size, np.int32), np.empty(emit.size)
    _select(emit, slack, edges, labels, scores)
    return Lattice(offsets, edges[:-1], edges[1:], labels, scores)


@kernel
def _select(emit: Floats, slack: Floats, edges: Ints, labels: Array, scores: Doubles) -> None:
    count = np.uint64(0)
    for word in range(len(emit)):
        b, top = np.uint64(0), emit[word, 0]
        for c in range(emit.shape[1]):
            wins = emit[word, c] > top
            b, top = (np.uint64(c) if wins else b), (emit[word, c] if wins else top)
        for c in range(emit.shape[1]):
            labels[count], scores[count] = c, emit[word, c]
            count += np.uint64(not emit[word, c] + slack[b, c] < top)
        edges[word + 1] = count
