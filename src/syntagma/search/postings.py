"""The inverted index: for each term, the passages that hold it and how often.

>>> words = Terms.of(["", "red kite", "Fox", "red red fox"])
>>> postings = Postings.invert(words, words.types, title_weight=3)
>>> postings.terms, postings.rows.tolist(), postings.counts.tolist()
(['red', 'kite', 'fox'], [0, 1, 0, 1], [1, 2, 1, 4])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Bools, Ints, group_of, lengths_of, offsets_of
from syntagma.core.jit import kernel
from syntagma.core.model import nest, part_of, require
from syntagma.text.spellings import distinct
from syntagma.text.terms import Ids, Terms
from syntagma.text.utf8 import Utf8

Counts = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Postings:
    """Term t is in the passages `rows[offsets[t]:offsets[t + 1]]`, of which there are some, in order."""

    terms: list[str]
    offsets: Ints
    rows: Counts
    counts: Counts
    size: int  # passages, with terms or without

    @staticmethod
    def invert(words: Terms, terms: list[str], title_weight: int) -> "Postings":
        """Index titles and texts, which alternate, given each type's term. The empty term is left out."""
        names, numbers = _numbered(terms)
        arrays = _invert(words.ids.copy(), words.offsets, numbers, len(names), title_weight)
        return Postings(names, *arrays, len(words.offsets) // 2)

    @staticmethod
    def concatenate(parts: Sequence["Postings"]) -> "Postings":
        """Put the passages of several indexes after each other, without reading any text again."""
        names, numbers = _numbered(list(chain.from_iterable(part.terms for part in parts)))
        lengths = np.concatenate([lengths_of(part.offsets) for part in parts])
        offsets = offsets_of(np.bincount(numbers, lengths, len(names)))
        rows, counts = np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint32)
        cursors, size = offsets[:-1].copy(), 0
        for part in parts:
            own, numbers = np.split(numbers, [len(part.terms)])
            _append(part.offsets, part.rows, part.counts, size, cursors[own], rows, counts)
            cursors[own] += lengths_of(part.offsets)
            size += part.size
        return Postings(names, offsets, rows, counts, size)

    def select(self, keep: Bools) -> "Postings":
        """Return the index of the passages that are kept."""
        alive = keep[self.rows]
        lengths = np.add.reduceat(alive, self.offsets[:-1], dtype=np.int32)
        rows = (keep.cumsum() - 1).astype(np.uint32)[self.rows[alive]]
        terms, offsets = list(compress(self.terms, lengths.tolist())), offsets_of(lengths[lengths > 0])
        return Postings(terms, offsets, rows, self.counts[alive], int(keep.sum()))

    def renamed(self, terms: list[str]) -> "Postings":
        """Give each term a new name. Those with the same one are added up, and those with none dropped."""
        names, numbers = _numbered(terms)
        owners = numbers[group_of(self.offsets)]
        named = owners < len(names)
        keys, places = np.unique(owners[named] * self.size + self.rows[named], return_inverse=True)
        offsets = np.searchsorted(keys, np.arange(len(names) + 1) * self.size)
        counts = np.bincount(places, self.counts[named]).astype(np.uint32)
        return Postings(names, offsets, (keys % max(self.size, 1)).astype(np.uint32), counts, self.size)

    def totals(self) -> Ints:
        """Return how often each term occurs in all."""
        return np.add.reduceat(self.counts, self.offsets[:-1], dtype=np.int64)

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file."""
        counts = self.counts.astype(np.min_scalar_type(self.counts.max(initial=0)))
        arrays: dict[str, Array] = {"offsets": self.offsets, "rows": self.rows, "counts": counts}
        return arrays | nest(terms=Utf8.of(self.terms).pack())

    @staticmethod
    def unpack(arrays: dict[str, Array], size: int) -> "Postings":
        """Undo `pack`, for this many passages."""
        terms = list(Utf8.unpack(part_of(arrays, "terms")))
        offsets, rows, counts = arrays["offsets"], arrays["rows"], arrays["counts"].astype(np.uint32)
        require(offsets.dtype == np.int64 and offsets.shape == (len(terms) + 1,), "a list for each term")
        require(offsets[0] == 0 and (lengths_of(offsets) > 0).all(), "lists that follow each other")
        require(rows.dtype == np.uint32 and rows.shape == counts.shape == (offsets[-1],), "whole lists")
        rising = rows[1:] > rows[:-1]
        rising[offsets[1:-1] - 1] = True
        require(rising.all() and (rows[offsets[1:] - 1] < size).all(), "lists of passages in order")
        require(counts.all(), "counts above 0")
        return Postings(terms, offsets, rows, counts, size)


def _numbered(terms: list[str]) -> tuple[list[str], Ints]:
    """Return the distinct terms, and each one's place among them. That of the empty term is past the end."""
    names, places = distinct(["", *terms])
    return names[1:], (places[1:] - 1) % len(names)


@kernel
def _invert(ids: Ids, texts: Ints, terms: Ints, size: int, title_weight: int) -> tuple[Ints, Counts, Counts]:
    """A counting sort: measure each term's list, and then fill it. Overwrites `ids`.

    The first pass leaves each text's distinct terms at the front of `ids`, so the second has less to do.
    """
    one = np.uint64(1)
    seen = np.zeros(size + 1, np.uint32)  # how often each term is in the text at hand
    offsets, ends = np.zeros(size + 2, np.int64), np.empty(len(texts) // 2, np.uint64)
    times, kept = np.empty(len(ids), np.uint32), np.uint64(0)
    for text in range(len(ends)):
        first, seen[size], body = kept, 1, np.uint64(texts[2 * text + 1])
        for i in range(np.uint64(texts[2 * text]), np.uint64(texts[2 * text + 2])):
            term = np.uint64(terms[np.uint64(ids[i])])
            ids[kept] = term
            kept += np.uint64(seen[term] == 0)
            seen[term] += title_weight if i < body else 1
        for i in range(first, kept):
            term = np.uint64(ids[i])
            times[i], seen[term] = seen[term], 0
            offsets[term + one + one] += 1
        ends[text] = kept
    for place in range(2, size + 2):
        offsets[place] += offsets[place - 1]
    rows, counts, first = np.empty(kept, np.uint32), np.empty(kept, np.uint32), np.uint64(0)
    for text in range(len(ends)):
        for i in range(first, ends[text]):
            term = np.uint64(ids[i]) + one
            at = np.uint64(offsets[term])
            rows[at], counts[at] = text, times[i]
            offsets[term] += 1
        first = ends[text]
    return offsets[:-1], rows, counts


@kernel
def _append(
    offsets: Ints, rows: Counts, counts: Counts, shift: int, cursors: Ints, to_rows: Counts, to_counts: Counts
) -> None:
    """Copy each list to its cursor, adding `shift` to its rows."""
    for term in range(len(cursors)):
        source, target = np.uint64(offsets[term]), np.uint64(cursors[term])
        for i in range(np.uint64(offsets[term + 1]) - source):
            to_rows[target + i], to_counts[target + i] = rows[source + i] + shift, counts[source + i]
