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

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from syntagma.core.arrays import Array, Ints, offsets_of
from syntagma.core.model import require
from syntagma.lm.lookup import FIRST, SIZE, SPARE, TOTAL, VALUE, WORD, Nodes, is_sound
from syntagma.text.numbering import Ids

MOST_ORDER = 32
MOST_COUNT = 2**32 - 1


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

    def ngrams(self, n: int, batch: int = 1 << 15) -> Iterator[tuple[Ids, Nodes]]:
        """Yield the n-grams in order, a batch at a time: a row of word ids for each, and its node."""
        if n == 0:
            yield np.empty((1, 0), np.int32), self.levels[0][:1]
            return
        level, done = self.levels[n], 0
        for contexts, _ in self.ngrams(n - 1, batch):
            firsts = self.levels[n - 1][done : done + len(contexts) + 1, FIRST].astype(np.int64)
            done += len(contexts)
            for start in range(firsts[0], firsts[-1], batch):
                stop = min(start + batch, firsts[-1])
                parents = contexts.repeat(np.diff(firsts.clip(start, stop)), axis=0)
                yield np.column_stack([parents, level[start:stop, WORD].astype(np.int32)]), level[start:stop]
