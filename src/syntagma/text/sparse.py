"""Sparse features, factored so that whatever depends on a word alone is held once.

A text's features are those that it has `direct`ly (word n-grams, word lists and numbers), plus its `words`
times their `spellings`: each word's own feature and its character n-grams. A linear model therefore adds up
the weights of a spelling once for each word type, however often the word occurs.

>>> counts, squares = tally(np.array([2, 0, 2, -1, 1]), np.array([0, 4, 5]), np.ones(3), COUNTS)
>>> counts.matrix(3).toarray().tolist(), squares.tolist()
([[1.0, 0.0, 2.0], [0.0, 1.0, 0.0]], [5.0, 1.0])
"""

from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, lengths_of, offsets_of, ranges
from syntagma.core.jit import kernel, vector_kernel
from syntagma.core.machine import bit_length, prefetch

COUNTS, BINARY, TFIDF = range(3)  # a count c becomes c, 1, or 1 + log c


class Sparse(NamedTuple):
    """Row `i` has `values` in `columns`, from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Ints
    columns: Ints
    values: Doubles

    @staticmethod
    def empty(rows: int) -> "Sparse":
        """Make rows that hold nothing."""
        return Sparse(np.zeros(rows + 1, np.int64), np.zeros(0, np.int64), np.zeros(0))

    @staticmethod
    def of(matrix: Any) -> "Sparse":
        """Take one of SciPy's compressed-row arrays."""
        return Sparse(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    def matrix(self, width: int) -> Any:
        """Return a copy for SciPy, with the 32-bit indexes that scikit-learn needs."""
        from scipy.sparse import csr_array

        index = np.int32 if max(len(self.columns), width) < 2**31 else np.int64
        parts = self.values.copy(), self.columns.astype(index), self.offsets.astype(index)
        return csr_array(parts, shape=(self.rows, width))

    def beside(self, dense: Doubles, first: int) -> "Sparse":
        """Add columns, numbered from `first`."""
        count = dense.shape[1]
        places, added = self.offsets[1:].repeat(count), np.tile(first + np.arange(count), self.rows)
        offsets = self.offsets + count * np.arange(self.rows + 1)
        return Sparse(
            offsets, np.insert(self.columns, places, added), np.insert(self.values, places, dense.ravel())
        )

    def counted_by(self, groups: Ints, width: int) -> "Sparse":
        """Count, for each group of rows, the rows that have each column."""
        order, lengths = np.argsort(groups, kind="stable"), lengths_of(self.offsets)
        columns = self.columns[ranges(self.offsets[order], self.offsets[order + 1])]
        offsets = offsets_of(np.bincount(groups, lengths).astype(np.int64))
        return tally(columns, offsets, np.ones(width), COUNTS)[0]

    def times(self, weights: Array, start: Array | None = None) -> Array:
        """Return the product with a dense matrix, added to `start` in place if that is given."""
        product = np.zeros((self.rows, weights.shape[1]), weights.dtype) if start is None else start
        add_product(self, weights, product)
        return product


class Features(NamedTuple):
    """The matrix `direct + words @ spellings`, which has `width` columns."""

    direct: Sparse  # rows × features
    words: Sparse  # rows × types
    spellings: Sparse  # types × features
    types: list[str]
    width: int

    def matrix(self, ordered: bool = True) -> Any:
        """Multiply out, as a `scipy.sparse.csr_array`. Putting each row in order takes most of the time."""
        spelled = self.words.matrix(self.spellings.rows) @ self.spellings.matrix(self.width)
        matrix = self.direct.matrix(self.width) + spelled
        if ordered:
            matrix.sort_indices()
        return matrix

    def only_row(self) -> tuple[Ints, Doubles]:
        """Multiply out the features of one text, without SciPy: their columns in order, and their values."""
        direct, words, spellings = self[:3]
        starts, ends = spellings.offsets[words.columns], spellings.offsets[words.columns + 1]
        pieces = ranges(starts, ends)
        columns, places = np.unique(np.append(direct.columns, spellings.columns[pieces]), return_inverse=True)
        values = np.append(direct.values, spellings.values[pieces] * words.values.repeat(ends - starts))
        values = np.bincount(places, values).astype(np.float64)
        return columns[values != 0], values[values != 0]

    def times(self, weights: Array) -> Array:
        """Return the product with (width, k) weights. A row's result does not depend on the other rows."""
        return self.direct.times(weights, self.words.times(self.spellings.times(weights)))


@kernel
def tally(ids: Ints, offsets: Ints, scales: Doubles, weighting: int) -> tuple[Sparse, Doubles]:
    """Count each group's ids, leaving out -1 and those of scale 0; also return each row's sum of squares.

    Each count is weighted, and then multiplied by the scale of its column.
    """
    rows, longest = len(offsets) - 1, 0
    for row in range(rows):
        longest = max(longest, offsets[row + 1] - offsets[row])
    # A column's slot holds one more than where it was last written, so those of earlier rows count as free.
    slots = np.zeros(4 << bit_length(np.uint64(min(longest, len(scales)))), np.uint64)
    ends, squares = np.empty(rows + 1, np.int64), np.empty(rows, np.float64)
    columns, values = np.empty(len(ids), np.int64), np.empty(len(ids), np.float64)
    one, mask, end, ends[0] = np.uint64(1), np.uint64(len(slots) - 1), np.uint64(0), 0
    for row in range(rows):
        start = end
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            column = ids[i]
            if column < 0 or not scales[np.uint64(column)]:
                continue
            slot = np.uint64(column) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & mask
            while slots[slot] > start and columns[slots[slot] - one] != column:
                slot = (slot + one) & mask
            if slots[slot] > start:
                values[slots[slot] - one] += weighting != BINARY
            else:
                columns[end], values[end] = column, 1.0
                end += one
                slots[slot] = end
        total = 0.0
        for i in range(start, end):
            if values[i] > 1 and weighting == TFIDF:
                values[i] = 1 + np.log(values[i])
            values[i] *= scales[np.uint64(columns[i])]
            total += values[i] * values[i]
        ends[row + 1], squares[row] = end, total
    return Sparse(ends, columns[:end], values[:end]), squares


@kernel
def divide(rows: Sparse, squares: Doubles) -> None:
    """Divide each row by the root of its own number, in place."""
    offsets, _, values = rows
    for row in range(len(squares)):
        length = np.sqrt(squares[row])
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            values[i] /= length


@vector_kernel
def add_product(rows: Sparse, weights: Array, out: Array) -> None:
    """Add `rows @ weights` to `out`."""
    offsets, columns, values = rows
    k = weights.shape[1]
    for row in range(len(out)):
        start, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        if k == 1:
            total = out[row, 0]
            for i in range(start, end):
                total += out.dtype.type(values[i]) * weights[np.uint64(columns[i]), 0]
            out[row, 0] = total
            continue
        for i in range(start, end):
            prefetch(weights, columns[i] * k)
            prefetch(weights, columns[i] * k + 16)
        for i in range(start, end):
            column, value = np.uint64(columns[i]), out.dtype.type(values[i])
            for label in range(np.uint64(k)):
                out[np.uint64(row), label] += value * weights[column, label]
