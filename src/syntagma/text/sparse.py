"""Sparse features, factored so that whatever depends on a word alone is held once.

A text's features are those that it has `direct`ly (word n-grams, word lists and numbers), plus its `words`
times their `spellings`: each word's own feature and its character n-grams. A linear model therefore adds up
the weights of a spelling once for each word type, however often the word occurs.

>>> counts, squares = tally(np.array([2, 0, 2, -1, 1]), np.array([0, 4, 5]), np.ones(3), "counts")
>>> counts.matrix(3).toarray().tolist(), squares.tolist()
([[1.0, 0.0, 2.0], [0.0, 1.0, 0.0]], [5.0, 1.0])
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, lengths_of, offsets_of, ranges
from syntagma.core.jit import kernel, vector_kernel

Weighting = Literal["counts", "binary", "tfidf"]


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

    def divide(self, divisors: Doubles) -> None:
        """Divide each row by its own number, in place."""
        np.divide(self.values, divisors.repeat(lengths_of(self.offsets)), out=self.values)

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
        return tally(
            columns, offsets_of(np.bincount(groups, lengths).astype(np.int64)), np.ones(width), "counts"
        )[0]

    def times(self, weights: Array, start: Array | None = None) -> Array:
        """Return the product with a dense matrix, added to `start` in place if that is given."""
        product = np.zeros((self.rows, weights.shape[1]), weights.dtype) if start is None else start
        _add_product(*self, weights, product)
        return product


class Features(NamedTuple):
    """The matrix `direct + words @ spellings`, which has `width` columns."""

    direct: Sparse  # rows × features
    words: Sparse  # rows × types
    spellings: Sparse  # types × features
    types: list[str]
    width: int

    def matrix(self) -> Any:
        """Multiply out, as a `scipy.sparse.csr_array`."""
        spelled = self.words.matrix(self.spellings.rows) @ self.spellings.matrix(self.width)
        matrix = self.direct.matrix(self.width) + spelled
        matrix.sort_indices()
        return matrix

    def times(self, weights: Array, summed: Array | None = None) -> Array:
        """Return the product with (width, k) weights. A row's result does not depend on the other rows.

        `summed` has the product for any types whose spellings were left empty.
        """
        return self.direct.times(weights, self.words.times(self.spellings.times(weights, summed)))


def tally(ids: Array, offsets: Ints, scales: Doubles, weighting: Weighting) -> tuple[Sparse, Doubles]:
    """Count each group's ids, leaving out -1 and those of scale 0; also return each row's sum of squares.

    A count c becomes c, 1 or for TF-IDF 1 + log c, and is then multiplied by the scale of its column.
    """
    ends, squares = np.zeros(len(offsets), np.int64), np.zeros(len(offsets) - 1)
    columns, values = np.empty(len(ids), np.int64), np.empty(len(ids))
    damping = 1.0 if weighting == "tfidf" else 0.0 if weighting == "binary" else -1.0
    places = np.zeros(len(scales), np.int64)
    _tally(ids.astype(np.int64, copy=False), offsets, scales, damping, places, ends, columns, values, squares)
    return Sparse(ends, columns[: ends[-1]], values[: ends[-1]]), squares


@kernel
def _tally(
    ids: Ints,
    offsets: Ints,
    scales: Doubles,
    damping: float,
    places: Ints,
    ends: Ints,
    columns: Ints,
    values: Doubles,
    squares: Doubles,
) -> None:
    """`places` holds, for each column, one more than where it was last written."""
    end = 0
    for row in range(len(squares)):
        start = end
        for i in range(offsets[row], offsets[row + 1]):
            column = ids[i]
            if column < 0 or not scales[column]:
                continue
            if places[column] > start:
                values[places[column] - 1] += 1
            else:
                columns[end], values[end] = column, 1.0
                end += 1
                places[column] = end
        total = 0.0
        for i in range(start, end):
            if values[i] > 1 and damping >= 0:
                values[i] = 1 + damping * np.log(values[i])
            values[i] *= scales[columns[i]]
            total += values[i] * values[i]
        ends[row + 1], squares[row] = end, total


@vector_kernel
def _add_product(offsets: Ints, columns: Ints, values: Doubles, weights: Array, out: Array) -> None:
    for row in range(len(out)):
        for i in range(offsets[row], offsets[row + 1]):
            column, value = np.uint64(columns[i]), out.dtype.type(values[i])
            for label in range(np.uint64(out.shape[1])):
                out[np.uint64(row), label] += value * weights[column, label]
