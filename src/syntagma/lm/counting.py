"""Count every n-gram of every order from one sorted list of rows.

Each token of the text starts a row: the `order` words from there to the end of its sentence, and then
the word before them. Sorted, the rows that share their first n words are one n-gram. How many they are
is its count, and how many different last fields they have is Kneser-Ney's count of its left contexts.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Doubles, Ints
from syntagma.core.jit import kernel
from syntagma.lm.lookup import FIRST, GAP, SPARE, START, TOTAL, VALUE, WORD, Nodes
from syntagma.lm.smoothing import Discounts
from syntagma.lm.sorting import Rows
from syntagma.text.numbering import Ids

BATCH = 1 << 14  # rows
_BEGAN, _BEFORE = 5, 6  # an open node also has its first row, and how many words have preceded it
_u = np.uint64


class Packing(NamedTuple):
    """Where a row's fields lie in its numbers. A field is a word id plus 1, or 0 past the sentence's end."""

    columns: Rows
    shifts: Rows
    mask: np.uint64

    @staticmethod
    def of(order: int, words: int) -> "Packing":
        """Pack as many fields into each number as a vocabulary of this size allows."""
        bits = words.bit_length()
        columns, places = np.divmod(np.arange(order + 1), 64 // bits)
        return Packing(columns.astype(_u), (64 - bits * (places + 1)).astype(_u), _u((1 << bits) - 1))

    @property
    def width(self) -> int:
        """The numbers in a row."""
        return int(self.columns[-1]) + 1


@kernel
def rows_of(chunk: Ids, packing: Packing, shortest: int) -> Rows:
    """Return the rows that start in a chunk of `Text` and have at least `shortest` words."""
    columns, shifts, _ = packing
    order, count = len(columns) - 1, 0
    rows = np.zeros((len(chunk), np.int64(columns[order]) + 1), np.uint64)
    for t in range(1, len(chunk) - order + 1):
        length = 0
        while length < order and chunk[t + length] != GAP and not (length and chunk[t + length] == START):
            length += 1
        if length >= shortest:
            for n in range(length):
                rows[count, columns[n]] |= _u(chunk[t + n] + 1) << shifts[n]
            rows[count, columns[order]] |= _u(chunk[t - 1] + 1) << shifts[order]
            count += 1
    return rows[:count]


class Counter(NamedTuple):
    """One pass over the sorted rows. Arrays have an item for each order, from 0."""

    packing: Packing
    continuations: bool  # whether lower orders count left contexts
    listed: int  # words with this id or above are pruned
    thresholds: Ints  # as are longer n-grams that occur no more often than this
    discounts: Doubles  # of counts 0 to 3
    path: Ints  # the fields of each node that is open
    spare: Doubles
    last_seen: Nodes  # for each field value, the number from 1 of the last row that ended with it
    sizes: Ints  # the nodes that are finished
    tallies: Ints  # the n-grams counted 0 to 4 times, or more
    out: Nodes

    @staticmethod
    def of(
        packing: Packing,
        continuations: bool,
        listed: int,
        thresholds: list[int],
        discounts: Sequence[Discounts],
    ) -> "Counter":
        """Prepare a pass."""
        levels = len(thresholds)
        return Counter(
            packing,
            continuations,
            listed,
            np.array(thresholds, np.int64),
            np.pad(np.array(discounts, np.float64), ((1, 0), (1, 0))),
            np.full((levels, _BEFORE + 1), GAP) * (np.arange(_BEFORE + 1) == WORD),
            np.zeros(levels),
            np.zeros(int(packing.mask) + 1, np.uint32),
            np.zeros(levels + 1, np.int64),
            np.zeros((levels, 6), np.int64),
            np.empty((levels, BATCH, TOTAL + 1), np.uint32),
        )

    def take(self, rows: Rows, first: int) -> Iterator[tuple[int, int, Nodes]]:
        """Take up to `BATCH` rows, from row number `first`. Yield each order, a place in it, and its nodes.

        A row of zeros ends the pass.
        """
        before = self.sizes.tolist()
        _count(rows, first, self)
        return ((n, before[n], self.out[n, : self.sizes[n] - before[n]]) for n in range(1, len(self.out)))

    def root(self) -> Nodes:
        """Return the root, once the pass has ended."""
        return np.array([0, 0, 0, np.float32(self.spare[0]).view(np.uint32), self.path[0, TOTAL]], np.uint32)


@kernel
def _count(rows: Rows, first: int, counter: Counter) -> None:
    packing, continuations, listed, thresholds, discounts, path, spare, last_seen, sizes, tallies, out = (
        counter
    )
    columns, shifts, mask = packing
    order = _u(len(path) - 1)
    one, before, words = _u(1), sizes.copy(), np.empty(len(path) + 1, np.int64)
    for i in range(len(rows)):
        row, same, agrees = first + i, _u(0), True
        for k in range(order + one):
            words[k + one] = np.int64((rows[i, columns[k]] >> shifts[k]) & mask) - 1
        for k in range(one, order + one):
            agrees &= words[k] == path[k, WORD]
            same += _u(agrees)
        n = order
        while n > same:  # finish the nodes that this row leaves, the longest first, and open its own
            word = path[n, WORD]
            if word != GAP:
                count = occurrences = row - path[n, _BEGAN]
                if path[one, WORD] == START:
                    count *= n > one
                elif continuations and n < order:
                    count = path[n, _BEFORE]
                tallies[n, _u(min(count, 5))] += 1
                path[n - one, TOTAL] += count
                if occurrences > thresholds[n] if n > one else word < listed:
                    at = _u(sizes[n] - before[n])
                    out[n, at, WORD], out[n, at, VALUE], out[n, at, FIRST] = word, count, path[n, FIRST]
                    out[n, at, SPARE], out[n, at, TOTAL] = (
                        np.float32(spare[n]).view(np.uint32),
                        path[n, TOTAL],
                    )
                    spare[n - one] += discounts[n, _u(min(count, 3))]
                    sizes[n] += 1
                else:
                    spare[n - one] += count
            path[n, WORD], path[n, FIRST], path[n, _BEGAN] = words[n], sizes[n + one], row
            path[n, TOTAL], path[n, _BEFORE], spare[n] = 0, 0, 0
            n -= one
        previous = _u(words[order + one] + 1)
        seen, last_seen[previous] = last_seen[previous], row + 1
        for k in range(one, order):
            path[k, _BEFORE] += seen <= path[k, _BEGAN]
