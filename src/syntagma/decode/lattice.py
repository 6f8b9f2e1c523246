"""What the chain algorithms work on: the labels open to each word, and the moves between labels.

Models turn text into these arrays, and the algorithms see nothing else. A path's score is

    start[y0] + emit(0, y0) + move[y0, y1] + emit(1, y1) + ... + end[last y]

in natural logs, where -inf forbids a choice. Forward-backward takes the same two structures with
probabilities in place of logs. Both may hold exact numbers, in arrays of objects.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Ints, offsets_of, ranges
from syntagma.core.errors import SyntagmaError
from syntagma.core.jit import kernel
from syntagma.decode.exact import over

MOST_CELLS = 200_000_000


class Chain(NamedTuple):
    """The scores that do not depend on the words.

    After the labels a and b, the next move is scored by row `context[a, b]` of `move` and `end`,
    where a is -1 if b opens the sentence. In a chain of order 1, `context` has only that last row.
    """

    start: Array  # (k,)
    move: Array  # (rows, k)
    end: Array  # (rows,)
    context: Ints  # (1, k) for order 1, (k + 1, k) for order 2

    @staticmethod
    def of(start: Array, move: Array, end: Array, context: Ints | None = None) -> "Chain":
        """Make a chain; without `context` it has order 1, and row b of `move` follows label b."""
        dtype = object if move.dtype == object else np.float64
        start, move, end = (np.require(table, dtype, ["C", "W"]) for table in (start, move, end))
        context = (
            np.arange(len(start))[None] if context is None else np.require(context, np.int64, ["C", "W"])
        )
        if move.shape != (len(end), len(start)) or not 0 <= context.min() <= context.max() < len(end):
            raise ValueError("start, move, end and context do not fit together")
        return Chain(start, move, end, context)

    @property
    def order(self) -> int:
        """How many earlier labels a move depends on."""
        return min(len(self.context), 2)

    def map(self, function: Callable[[Array], Array]) -> "Chain":
        """Apply a function, such as a logarithm, to each table of scores."""
        return Chain.of(function(self.start), function(self.move), function(self.end), self.context)


class Lattice(NamedTuple):
    """A batch of sentences. Word t may take `labels[starts[t]:ends[t]]`, with the `scores` at those places.

    Each word has at least one label, in rising order. Words of one type may share their places.
    """

    offsets: Ints  # sentence s has words offsets[s] to offsets[s + 1]
    starts: Ints
    ends: Ints
    labels: Array  # int32
    scores: Array

    @staticmethod
    def full(emit: Array, offsets: Ints) -> "Lattice":
        """Open every label to every word. `emit` is (words, k)."""
        words, k = emit.shape
        edges, labels = np.arange(0, words * k + 1, k), np.empty((words, k), np.int32)
        labels[:] = np.arange(k, dtype=np.int32)
        return Lattice(offsets, edges[:-1], edges[1:], labels.ravel(), emit.ravel())

    @staticmethod
    def sparse(emit: Array, is_open: Bools, types: Ints, offsets: Ints) -> "Lattice":
        """Give word t the open entries of row `types[t]` of `emit`. A row with none keeps its first."""
        is_open = is_open.copy()
        is_open[:, 0] |= ~is_open.any(axis=1)
        rows, labels = is_open.nonzero()
        edges = rows.searchsorted(np.arange(len(emit) + 1))
        return Lattice(offsets, edges[types], edges[types + 1], labels.astype(np.int32), emit[is_open])

    def packed(self) -> "Lattice":
        """Return the same lattice with each word in places of its own, one after another."""
        places, edges = ranges(self.starts, self.ends), offsets_of(self.ends - self.starts)
        return Lattice(self.offsets, edges[:-1], edges[1:], self.labels[places], self.scores[places])

    def sentences(self, start: int, stop: int) -> "Lattice":
        """Return a run of sentences, without copying."""
        offsets = self.offsets[start : stop + 1]
        words = slice(offsets[0], offsets[-1])
        return Lattice(offsets - offsets[0], self.starts[words], self.ends[words], self.labels, self.scores)

    def word_of(self) -> Ints:
        """Return, for each place of a packed lattice, the number of its word."""
        return np.arange(len(self.starts)).repeat(self.ends - self.starts)

    def spread(self, values: Array, k: int) -> Array:
        """Lay out one value for each place of a packed lattice as (words, k), with 0 for closed labels."""
        table = np.zeros((len(self.starts), k), values.dtype)
        table[self.word_of(), self.labels] = values
        return table

    def cells(self, order: int) -> tuple[Ints, int]:
        """Return the offsets of each word's cells in a trellis, and the most cells that a sentence has.

        A cell is an open label or, for order 2, a pair of them: the previous word's, then this word's.
        """
        cells = np.zeros(len(self.starts) + 1, np.int64)
        most = over(self.scores, _cells)(self.offsets, self.starts, self.ends, order == 2, cells)
        if most > MOST_CELLS:
            cause = f"a sentence's trellis has {most:,} cells, and the limit is {MOST_CELLS:,}"
            raise SyntagmaError(f"{cause}. Put each sentence on a line of its own.")
        return cells, most


@kernel
def _cells(offsets: Ints, starts: Ints, ends: Ints, paired: bool, cells: Ints) -> int:
    most = 0
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        for t in range(first, stop):
            depth = ends[t - 1] - starts[t - 1] if paired and t > first else 1
            cells[t + 1] = cells[t] + depth * (ends[t] - starts[t])
        most = max(most, cells[stop] - cells[first])
    return most
