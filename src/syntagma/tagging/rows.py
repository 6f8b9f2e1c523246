"""A table with a row for each feature and a column for each label, most of whose cells are empty.

A row lists the labels that it has values for. One that lists them all is added with SIMD, so
frequent features cost no more than in a dense table, and a thousand labels still fit in memory.

>>> rows = Rows.tally(np.array([1, 1, 0]), np.array([2, 2, 0]), 2, 3)
>>> rows.dense(np.array([1, -1, 0])).tolist()
[[0.0, 0.0, 2.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
"""

from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import (
    Array,
    Bools,
    Doubles,
    Floats,
    Ints,
    group_of,
    lengths_of,
    offsets_of,
    position_in_group,
    sums,
)
from syntagma.core.jit import vector_kernel
from syntagma.core.machine import prefetch
from syntagma.core.model import require

MOST_LABELS = 5000  # the moves between labels are a dense table
QUEUE = 1000  # features whose rows are looked up together
AHEAD = 16  # rows that are on their way into the cache


class Bags(NamedTuple):
    """The features of some words. Word t has all that is in the bags `members[t]`.

    Bag b holds `ids[offsets[b]:offsets[b + 1]]`, each with its amount; an id of -1 is passed over.
    No feature occurs under two columns of `members`.
    """

    offsets: Ints
    ids: Ints
    amounts: Floats
    members: Ints  # (words, groups)
    shared: int  # this many leading bags belong to word types, so are worth adding up only once

    @staticmethod
    def single(ids: Ints) -> "Bags":
        """Give each word one feature."""
        edges = np.arange(len(ids) + 1)
        return Bags(edges, ids, np.ones(len(ids), np.float32), edges[:-1].reshape(-1, 1), 0)


class Rows(NamedTuple):
    """Row r has `values[offsets[r]:offsets[r + 1]]`, for the rising `labels` at the same places."""

    offsets: Ints
    labels: Array  # uint16
    values: Floats
    k: int

    @staticmethod
    def tally(rows: Ints, labels: Ints, height: int, k: int, times: Array | None = None) -> "Rows":
        """Count how often each row occurs with each label. Each occurrence may count several `times`."""
        if times is None:
            pairs, counts = np.unique(rows * k + labels, return_counts=True)
        else:
            pairs, places = np.unique(rows * k + labels, return_inverse=True)
            counts = np.bincount(places, times)
        offsets = pairs.searchsorted(np.arange(height + 1) * k)
        return Rows(offsets, (pairs % k).astype(np.uint16), counts.astype(np.float32), k)

    def widen(self, full: Bools) -> "Rows":
        """Make these rows list every label."""
        offsets = offsets_of(np.where(full, self.k, lengths_of(self.offsets)))
        row = group_of(self.offsets)
        places = offsets[row] + np.where(full[row], self.labels, position_in_group(self.offsets))
        labels, values = np.empty(offsets[-1], np.uint16), np.zeros(offsets[-1], np.float32)
        labels[full.repeat(lengths_of(offsets))] = np.tile(np.arange(self.k, dtype=np.uint16), full.sum())
        labels[places], values[places] = self.labels, self.values
        return Rows(offsets, labels, values, self.k)

    def pruned(self) -> tuple["Rows", Bools]:
        """Drop the zeros, but for those in rows that are a sixth full. Also say which rows are left."""
        keep, lengths = self.values != 0, lengths_of(self.offsets)
        filled = np.zeros(len(lengths), np.int64)
        filled[lengths > 0] = np.add.reduceat(keep, self.offsets[:-1][lengths > 0], dtype=np.int32)
        full = (lengths == self.k) & (6 * filled >= self.k)
        keep |= full.repeat(lengths)
        offsets = offsets_of(np.where(full, self.k, filled)[filled > 0])
        return Rows(offsets, self.labels[keep], self.values[keep], self.k), filled > 0

    def totals(self) -> Doubles:
        """Return the sum of each row."""
        return sums(self.values, self.offsets)

    def dense(self, ids: Ints) -> Floats:
        """Return some rows in full, with zeros for an id of -1."""
        return self.add(Bags.single(ids))

    def add(self, bags: Bags, words: Array | slice = slice(None), shared: Floats | None = None) -> Floats:
        """Add up the rows of each word's features, as (words, k). `shared` comes from `add_shared`."""
        members = bags.members[words]
        totals = np.zeros((len(members), self.k), np.float32)
        _add(self, bags, members, totals[:0] if shared is None else shared, totals)
        return totals

    def add_shared(self, bags: Bags) -> Floats:
        """Add up each bag that words share."""
        return self.add(Bags(*bags[:3], np.arange(bags.shared)[:, None], 0))

    def pack(self, name: str) -> dict[str, Array]:
        """Return the arrays for a model file."""
        lengths = lengths_of(self.offsets).astype(np.uint16)
        return {f"{name}.lengths": lengths, f"{name}.labels": self.labels, f"{name}.values": self.values}

    @staticmethod
    def unpack(arrays: dict[str, Array], name: str, height: int, k: int) -> "Rows":
        """Undo `pack`."""
        lengths, labels, values = (arrays[f"{name}.{part}"] for part in ("lengths", "labels", "values"))
        require(
            lengths.dtype == labels.dtype == np.uint16 and values.dtype == np.float32,
            f"{name} of other types",
        )
        require(
            lengths.shape == (height,) and labels.shape == values.shape == (lengths.sum(),), f"whole {name}"
        )
        require(labels.max(initial=0) < k and np.isfinite(values).all(), f"a number for each label in {name}")
        return Rows(offsets_of(lengths), labels, values, k)


@vector_kernel
def _add(rows: Rows, bags: Bags, members: Ints, shared: Floats, totals: Floats) -> None:
    """Add shared bags at once, and queue the features of the others."""
    edges, ids, k = bags.offsets, bags.ids, np.uint64(rows.k)
    queue, waiting = np.empty((QUEUE, 4), np.uint64), np.uint64(0)
    for word in range(len(members)):
        for group in range(members.shape[1]):
            bag = np.uint64(members[word, group])
            if bag < np.uint64(len(shared)):
                for c in range(k):
                    totals[word, c] += shared[bag, c]
                continue
            for i in range(np.uint64(edges[bag]), np.uint64(edges[bag + np.uint64(1)])):
                queue[waiting, 0], queue[waiting, 1] = word, i
                waiting += np.uint64(ids[i] >= 0)
                if waiting == np.uint64(QUEUE):
                    _add_queued(rows, bags, queue, waiting, totals)
                    waiting = np.uint64(0)
    _add_queued(rows, bags, queue, waiting, totals)


@vector_kernel
def _add_queued(rows: Rows, bags: Bags, queue: Array, count: np.uint64, totals: Floats) -> None:
    """Find all the rows before adding any: that loop has no branches, so its waits for memory overlap."""
    offsets, labels, values, k = rows.offsets, rows.labels, rows.values, np.uint64(rows.k)
    for at in range(count):
        row = np.uint64(bags.ids[queue[at, 1]])
        queue[at, 2], queue[at, 3] = offsets[row], offsets[row + np.uint64(1)]
    for at in range(count):
        word, amount, first, stop = queue[at, 0], bags.amounts[queue[at, 1]], queue[at, 2], queue[at, 3]
        soon = queue[min(at + np.uint64(AHEAD), count - np.uint64(1)), 2]
        prefetch(labels, soon)
        prefetch(values, soon)
        prefetch(values, soon + np.uint64(16))
        if stop - first == k:
            for c in range(k):
                totals[word, c] += amount * values[first + c]
        else:
            for place in range(first, stop):
                totals[word, labels[place]] += amount * values[place]
