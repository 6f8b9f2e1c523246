"""The hashes of everything in some texts that could be a feature. Saved models depend on the values.

Character n-grams lie within a word, which has a space on each side.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Codes, Hashes, Ints
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings, hash_spans
from syntagma.core.vocabulary import Vocabulary, find_in
from syntagma.text.phrases import ngram_hashes
from syntagma.text.terms import Ids, Terms
from syntagma.text.utf8 import Bytes

Sizes = tuple[int, int, int]  # the most words in an n-gram, and the fewest and the most characters
Known = tuple[Hashes, Array]  # the keys and the slots of a `Vocabulary`


class Grams(NamedTuple):
    """A type's pieces are the word itself, and then its character n-grams."""

    ids: Ints  # as in `Terms`
    offsets: Ints
    codes: Codes  # the types, between spaces
    opens: Ints  # of each type, in `codes`
    closes: Ints
    places: Ints  # of each type among the words that need no pieces, or -1
    starts: Ints  # of each piece, in `codes`
    ends: Ints
    piece_keys: Hashes
    piece_offsets: Ints  # by type
    phrase_keys: Hashes  # for each term, the n-grams of 2 words and more that it begins; 0 is none
    phrase_offsets: Ints  # by text

    @staticmethod
    def of(terms: Terms, sizes: Sizes, done: Known | None = None) -> "Grams":
        """Take the n-grams of these sizes. The words that are `done` get no pieces."""
        spelling = np.frombuffer(bytearray("\n".join([*terms.types, ""]), "utf-8", "surrogatepass"), np.uint8)
        return grams_of(spelling, terms.ids, terms.offsets, sizes, done or no_words())

    def names(self, places: Ints, bracketed: Bools) -> Strings:
        """Spell the features at these places among the pieces and then the phrases, each on a line."""
        count, each = len(self.piece_keys), len(self.phrase_keys) // max(len(self.ids), 1)
        firsts, more = np.divmod((places - count).clip(0), max(each, 1))
        is_phrase, pieces, words = places >= count, places.clip(max=count - 1), self.ids[firsts]
        starts = np.where(is_phrase, self.opens[words], self.starts[pieces])
        parts = [Strings(self.codes, starts, np.where(is_phrase, self.closes[words], self.ends[pieces]))]
        spaced = Strings(self.codes, self.opens - 1, self.closes)
        for step in range(each):
            following = spaced[self.ids.take(firsts + step + 1, mode="clip")]
            parts.append(following.where(is_phrase & (more >= step)))
        sides = bracketed.astype(np.int64)
        return Strings.join(Strings.of(["", "["])[sides], *parts, Strings.of(["\n", "]\n"])[sides])


@cache
def no_words() -> Known:
    """Return the empty vocabulary."""
    empty = Vocabulary(np.zeros(0, np.uint64))
    return empty.keys, empty.slots


@kernel
def grams_of(spelling: Bytes, types: Ids, offsets: Ints, sizes: Sizes, done: Known) -> Grams:
    """Do `Grams.of` inside a kernel. The types are spelled in UTF-8, each with a line break after it."""
    (ngrams, shortest, longest), (codes, opens, closes) = sizes, _decoded(spelling)
    own, places = np.empty(len(opens), np.uint64), np.empty(len(opens), np.int64)
    hash_spans(codes, opens, closes, own)
    find_in(done[0], done[1], own, places)

    firsts = np.empty(len(opens) + 1, np.int64)
    firsts[0] = 0
    for word in range(len(opens)):
        count = 1
        for length in range(shortest, longest + 1):
            count += max(closes[word] - opens[word] + 3 - length, 0)
        firsts[word + 1] = firsts[word] + count * (places[word] < 0)
    starts, ends = np.empty(firsts[-1], np.int64), np.empty(firsts[-1], np.int64)
    for word in range(len(opens)):
        if places[word] < 0:
            at = np.uint64(firsts[word])
            starts[at], ends[at] = opens[word], closes[word]
            for length in range(shortest, longest + 1):
                for start in range(opens[word] - 1, closes[word] + 2 - length):
                    at += np.uint64(1)
                    starts[at], ends[at] = start, start + length
    keys = np.empty(len(starts), np.uint64)
    hash_spans(codes, starts, ends, keys)
    for piece in range(len(keys)):
        keys[piece] = ~keys[piece]
    for word in range(len(opens)):
        if places[word] < 0:
            keys[firsts[word]] = own[word] if ngrams else np.uint64(0)

    ids, edges = np.empty(offsets[-1], np.int64), np.empty(len(offsets), np.int64)
    for term in range(len(ids)):
        ids[term] = types[term]
    for text in range(len(edges)):
        edges[text] = offsets[text] * max(ngrams - 1, 0)
    phrases = ngram_hashes(types, offsets, own, np.int64(2), ngrams)  # type: ignore[arg-type]
    return Grams(ids, offsets, codes, opens, closes, places, starts, ends, keys, firsts, phrases, edges)


@kernel
def _decoded(spelling: Bytes) -> tuple[Codes, Ints, Ints]:
    """Return the code points of the words, between spaces, and where each word opens and closes."""
    words = 0
    for i in range(len(spelling)):
        words += spelling[i] == 10
    codes = np.empty(len(spelling) + 1, np.uint32)
    opens, closes = np.empty(words, np.int64), np.empty(words, np.int64)
    codes[0], at, end = 32, np.uint64(0), np.uint64(0)
    for word in range(words):
        opens[word] = end + np.uint64(1)
        while spelling[at] != 10:
            byte, at = spelling[at], at + np.uint64(1)
            if byte >> 6 == 2:
                codes[end] = codes[end] << 6 | byte & 0x3F
            else:
                end += np.uint64(1)
                codes[end] = byte & (0x7F if byte < 0x80 else 0x1F if byte < 0xF0 else 0x07)
        at, end = at + np.uint64(1), end + np.uint64(1)
        codes[end], closes[word] = 32, end
    return codes, opens, closes
