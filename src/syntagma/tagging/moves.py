"""An HMM's probabilities of moving between k labels: given outright, or estimated from counts.

Both are one table. Row b < k follows label b, row k starts a sentence, and in order 2 further rows
follow pairs of labels. Column k is the end of the sentence. Either can give any part of its table
in floats or, from the same lines, in exact numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Bools, Ints, lengths_of
from syntagma.core.errors import SyntagmaError
from syntagma.tagging.data import history
from syntagma.tagging.rows import Rows

Convert = Callable[[Any], Array]  # turns numbers into an array of the kind to compute with

TRUST = 5  # see CountedMoves; saved models depend on it
LARGEST = 50_000_000  # cells in the table


def floats(values: Any) -> Array:
    """The `Convert` for ordinary use."""
    return np.asarray(values, np.float64)


def plain_context(k: int, order: int) -> Ints:
    """Return a `Chain.context` in which every label, and in order 2 every pair, has a row of its own."""
    check_size(k + 1 + k * k * (order - 1), k)
    pairs = k + 1 + np.arange(k * k * (order - 1)).reshape(-1, k)
    return np.concatenate((pairs, np.arange(k)[None]))


def check_size(rows: int, k: int) -> None:
    """Refuse a table of moves that would not fit in memory."""
    if rows * k > LARGEST:
        cause = f"{k:,} tags in {rows:,} contexts are over the limit of {LARGEST:,} transitions"
        raise SyntagmaError(f"{cause}. Use order 1, or fewer tags.")


@dataclass(frozen=True, eq=False)
class GivenMoves:
    """Probabilities that were typed, and so are fractions, or that Baum-Welch found."""

    context: Ints
    values: Array  # (rows, k + 1)
    ends: bool  # whether ending is an event; if not, column k is 0 and unused

    @property
    def height(self) -> int:
        return len(self.values)

    @property
    def exact(self) -> bool:
        return bool(self.values.dtype == object)

    def table(self, rows: Ints, columns: Ints, convert: Convert) -> Array:
        """Return part of the table."""
        return convert(self.values[np.ix_(rows, columns)])


@dataclass(frozen=True, eq=False)
class CountedMoves:
    """Counts of moves. Only pairs that occurred have rows of their own; any other uses its last label's.

    With a `pseudocount`, it is added to each count. Without, a row of n moves to d different labels
    is mixed with the estimate from one label less, which counts as TRUST × d more moves (Witten-Bell).
    """

    context: Ints
    counts: Rows  # (rows, k + 1)
    allowed: Bools  # (k + 1, k + 1): illegal sequences of entity tags get no share
    pseudocount: Any  # a Fraction, or None
    ends = exact = True

    @staticmethod
    def count(gold: Ints, offsets: Ints, order: int, allowed: Bools, pseudocount: Any) -> "CountedMoves":
        """Count the moves in tagged sentences."""
        k = len(allowed) - 1
        earlier, rows, following = history(gold, offsets, k)
        context, height = np.tile(np.arange(k), (k + 1 if order == 2 else 1, 1)), k + 1
        if order == 2:
            inner = rows < k
            pairs, numbers = np.unique(earlier[inner] * k + rows[inner], return_inverse=True)
            height += len(pairs)
            if pseudocount is not None:  # with no backing off, unseen pairs share an empty row for each label
                context += height
                height += k
            context.ravel()[pairs] = k + 1 + np.arange(len(pairs))
            rows, following = np.append(rows, k + 1 + numbers), np.append(following, following[inner])
        check_size(height, k)
        return CountedMoves(context, Rows.tally(rows, following, height, k + 1), allowed, pseudocount)

    @property
    def height(self) -> int:
        return len(self.counts.offsets) - 1

    def table(self, rows: Ints, columns: Ints, convert: Convert) -> Array:
        """Return part of the table."""
        k, counts = len(self.allowed) - 1, self.counts
        last = np.minimum(np.arange(self.height), k)  # each row's last label
        last[self.context] = np.arange(k)
        totals = counts.totals()
        allowed = self.allowed[np.ix_(last[rows], columns)]

        def mixed(rows: Ints, prior: Array, weights: Array) -> Array:
            total = convert(totals[rows]) + weights
            seen = convert(counts.dense(rows)[:, columns])
            return np.asarray((seen + weights[:, None] * prior) / np.where(total > 0, total, 1)[:, None])

        if self.pseudocount is not None:
            outcomes = convert(self.allowed.sum(axis=1)[last[rows]])
            return mixed(rows, convert(allowed) / outcomes[:, None], convert([self.pseudocount]) * outcomes)
        kinds, singles = TRUST * lengths_of(counts.offsets), slice(counts.offsets[k + 1])
        overall = np.bincount(counts.labels[singles], counts.values[singles], k + 1)
        table = convert(allowed * overall[columns]) / convert((self.allowed @ overall)[last[rows]])[:, None]
        table = mixed(last[rows], table, convert(kinds[last[rows]]))
        pairs = rows > k
        table[pairs] = mixed(rows[pairs], table[pairs], convert(kinds[rows[pairs]]))
        return table


Moves = GivenMoves | CountedMoves
