"""All the n-grams of a model, as one array of 32-bit numbers.

The array holds the root, which is the empty context, then the unigrams, the bigrams and so on. Each
order is sorted by word ids, so a context's children are a run of the next order, and unigram `i` is
word `i`. A node's address is its place in the array, and its fields are:

| Field | From counts | From ARPA |
|---|---|---|
| WORD | the n-gram's last word | the same |
| VALUE | its count | its log10 probability, a float |
| FIRST | its first child; the next node's ends the run | the same |
| SPARE | the count that its children give up, a float | its log10 back-off weight, a float |
| TOTAL | its children's counts, pruned ones included | absent |

The highest order has only the first two fields. Each order ends with one more node, which closes the
last run of children and may be probed for an empty one.
Counts are kept as they are and smoothed when they are looked up, so training needs a single sort, and
the working can be exact.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Ints, offsets_of
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.lm.lookup import FIRST, ORIGIN, SIZE, SPARE, TOTAL, VALUE, WIDTH, Nodes, is_sound
from syntagma.text.numbering import Ids

MOST_ORDER = 32
MOST_COUNT = 2**32 - 1
_BATCH = 1 << 13


def layout_of(sizes: Sequence[int], counted: bool) -> tuple[Ints, int]:
    """Return the layout of a trie with so many n-grams of each order, and the length of its array."""
    widths = np.array([(TOTAL if counted else SPARE) + 1] * len(sizes) + [VALUE + 1])
    levels = np.array([1, *sizes], np.int64)
    origins = offsets_of(widths * (levels + 1))
    return np.stack([origins[:-1], widths, levels], axis=1), int(origins[-1])


def reals(field: Array) -> Array:
    """Return a field that holds floats."""
    return field.view(np.float32)


@dataclass(frozen=True, eq=False)
class Trie:
    """Nodes, and where each order lies among them."""

    nodes: Nodes
    layout: Ints

    @staticmethod
    def checked(nodes: Nodes, sizes: Sequence[int], counted: bool) -> "Trie":
        """Take nodes from a file."""
        require(1 <= len(sizes) <= MOST_ORDER, "an order within the limit")
        require(all(isinstance(size, int) and 0 <= size <= MOST_COUNT for size in sizes), "sizes of orders")
        layout, length = layout_of(sizes, counted)
        require(nodes.dtype == np.uint32 and nodes.shape == (length,), "a node for each n-gram")
        require(is_sound(nodes, layout), "words and children within range")
        return Trie(nodes, layout)

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return len(self.layout) - 1

    @property
    def sizes(self) -> list[int]:
        """The number of n-grams of each order, from 1."""
        return list(self.layout[1:, SIZE].tolist())

    @cached_property
    def levels(self) -> list[Nodes]:
        """The nodes of each order as rows, with the one that ends it."""
        return [
            self.nodes[origin : origin + width * (size + 1)].reshape(-1, width)
            for origin, width, size in self.layout.tolist()
        ]

    def family(self, n: int, address: int) -> tuple[Nodes, Nodes]:
        """Return a node of order n, and its children."""
        width = self.levels[n].shape[1]
        first, last = self.nodes.item(address + FIRST), self.nodes.item(address + width + FIRST)
        return self.nodes[address : address + width], self.levels[n + 1][first:last]

    def ngrams(self, n: int) -> Iterator["Ngrams"]:
        """Yield the n-grams in order, a batch at a time."""
        for start in range(0, size := self.sizes[n - 1], _BATCH):
            places, path = np.arange(start, min(start + _BATCH, size)), np.full(n + 1, start)
            for k in range(n - 1, -1, -1):
                path[k] = bisect_right(self.levels[k][:-1, FIRST], path[k + 1], 1) - 1
            words, contexts = np.empty((len(places), n), np.int32), np.empty_like(places)
            _trace(self.nodes, self.layout, path, places, words, contexts)
            yield Ngrams(slice(start, start + len(words)), words, contexts)


class Ngrams(NamedTuple):
    """A run of one order's n-grams."""

    places: slice
    words: Ids  # a row for each
    contexts: Ints  # their places in the order below


@kernel
def _trace(nodes: Nodes, layout: Ints, path: Ints, places: Ints, words: Ids, contexts: Ints) -> None:
    """Go up from the nodes at `places`, an order at a time. `path` has the first one's ancestors."""
    n = len(path) - 1
    for k in range(n, 0, -1):
        parent, above, step = path[k - 1], layout[k - 1, ORIGIN] + FIRST, layout[k - 1, WIDTH]
        for i in range(len(places)):
            words[i, k - 1] = nodes[np.uint64(layout[k, ORIGIN] + layout[k, WIDTH] * places[i])]
            parent += nodes[np.uint64(above + step * (parent + 1))] <= places[i]  # seldom more than one step
            while nodes[np.uint64(above + step * (parent + 1))] <= places[i]:
                parent += 1
            places[i] = parent
            if k == n:
                contexts[i] = parent
