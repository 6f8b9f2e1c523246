"""Threads that train one table of vectors without racing, so that the same seed gives the same vectors.

In each round, every thread learns from a piece of text on its own copies of the rows that the piece
needs. Their changes to each row are then merged, in a fixed order.
"""

from concurrent.futures import Executor

import numpy as np

from syntagma.core.arrays import Array, Floats, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.lanes import LANES, new_table, row, spread, total
from syntagma.core.machine import prefetch

_AHEAD = 4  # rows that are being fetched while one is worked on
_OVERSHOOT = 1.5  # how many times over a change that all shards agree on may be made; 2 would not settle


class Copies:
    """Each shard's copies of up to `most` rows of a table of V word vectors and then V output vectors."""

    def __init__(self, table: Floats, shards: int, most: int, typical: Ints) -> None:
        room = min(most, len(table))
        self.table, self.rows = table, new_table(shards * room, table.shape[1])
        self.places = np.full((shards, len(table)), -1, np.int32)  # where in `rows` a shard has each row
        self.borrowed, self.counts = np.zeros((shards, room), np.int32), np.zeros(shards, np.int64)
        self.partners = np.array([typical + len(table) // 2, typical])  # a sample of what each half meets

    def borrow(self, shard: int, *names: Array) -> Floats:
        """Copy the rows that these arrays name, make them name the copies, and return the table of copies."""
        places, borrowed, count = self.places[shard], self.borrowed[shard], 0
        for each in names:
            count = _borrow(self.table, self.rows, each, places, borrowed, shard * len(borrowed), count)
        self.counts[shard] = count
        return self.rows

    def merge(self, pool: Executor) -> None:
        """Bring the changes to the table, and give the copies up."""
        axes = new_table(2, self.table.shape[1])
        axes += self.table[self.partners].sum(axis=1)
        axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-20
        state = self.table, self.rows, self.places, self.borrowed, self.counts, axes
        list(pool.map(lambda part: _merge(*state, part), range(len(self.counts))))
        self.counts[:] = 0


@kernel
def _borrow(
    table: Floats, copies: Floats, names: Array, places: Array, borrowed: Array, start: int, count: int
) -> int:
    """Copy each named row that is not yet among the `count` borrowed, and rename it. Return the new count."""
    first = count
    for i in range(len(names)):
        if places[names[i]] < 0:
            places[names[i]], borrowed[count] = start + count, names[i]
            count += 1
        names[i] = places[names[i]]
    for i in range(first, count):
        for at in range(table.shape[1] // LANES):
            prefetch(table, borrowed[min(i + _AHEAD, count - 1)] * table.shape[1] + at * LANES)
            row(copies, start + i)[at] = row(table, borrowed[i])[at]
    return count


@kernel
def _merge(
    table: Floats, copies: Floats, places: Array, borrowed: Array, counts: Ints, axes: Floats, part: int
) -> None:
    """Merge the rows of one part of the table: every nth run of 16, for n shards."""
    shards = len(counts)
    names, found = np.empty(borrowed.shape[1], np.int32), np.empty(shards, np.int32)
    for first in range(shards):  # the first shard that has the row
        size = 0
        for name in borrowed[first, : counts[first]]:
            if name // 16 % shards == part and places[first, name] >= 0:
                names[size] = name
                size += 1
        for i in range(size):
            name, ahead, n = names[i], names[min(i + _AHEAD, size - 1)], 0
            for shard in range(first, shards):
                found[n], places[shard, name] = places[shard, name], -1
                n += found[n] >= 0
            for at in range(table.shape[1] // LANES):
                prefetch(table, ahead * table.shape[1] + at * LANES)
                prefetch(copies, max(places[first, ahead], 0) * copies.shape[1] + at * LANES)
                if n == 1:
                    row(table, name)[at] = row(copies, found[0])[at]
            if n > 1:
                _combine(table, name, copies, found, n, axes)


@inline
def _combine(table: Floats, name: int, copies: Floats, found: Array, n: int, axes: Floats) -> None:
    """Add n shards' changes d to a row, as if they had come one after another.

    Changes in different directions add up, but one that every shard made must not be made n times.
    A row settles within a few steps along the mean of the vectors that it meets, so along that axis
    the changes are averaged. Across it their sum is scaled by Σ|d|² / |Σd|², as far as `_OVERSHOOT` needs.
    """
    width, shared, axis = table.shape[1] // LANES, row(table, name), row(axes, 2 * name // len(table))
    summed, along, apart, together = row(copies, found[0]), 0.0, 0.0, spread(0)
    for i in range(n):
        product, square = spread(0), spread(0)
        for at in range(width):
            change = row(copies, found[i])[at] - shared[at]
            product += change * axis[at]
            square += change * change
            summed[at] = summed[at] + change if i else change
        along += total(product)
        apart += _OVERSHOOT * (total(square) - total(product) ** 2)
    for at in range(width):
        together += summed[at] * summed[at]
    across = total(together) - along**2
    scale = apart / across if across > apart > 0 else 1.0
    for at in range(width):
        shared[at] += summed[at] * spread(scale) + axis[at] * spread(along * (1 / n - scale))
