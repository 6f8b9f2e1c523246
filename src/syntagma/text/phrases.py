"""Runs of terms: the hash of every n-gram, and the places where the phrases of a list occur.

>>> phrases = Phrases(Terms.of(["new york", "new york times", "york"]))
>>> phrases.find(Terms.of(["The New York Times in York", "new", "york"])).tolist()
[[1, 3, 1], [5, 1, 2], [7, 1, 2]]
"""

from collections.abc import Iterator

import numpy as np

from syntagma.core.arrays import Hashes, Ints, lengths_of
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.features import pair
from syntagma.text.terms import Ids, Terms


@kernel
def ngram_hashes(ids: Ids, offsets: Ints, types: Hashes, shortest: int, longest: int) -> Hashes:
    """For each term, list the hashes of the n-grams of these lengths that it begins; 0 past its text's end.

    `types` has the hash of each type. Saved models depend on the exact values.
    """
    each = max(longest - shortest + 1, 0)
    hashes = np.zeros(offsets[-1] * each, np.uint64)
    for text in range(len(offsets) - 1):
        for first in range(offsets[text], offsets[text + 1] - shortest + 1):
            key = np.uint64(0)
            for more in range(min(longest, offsets[text + 1] - first)):
                own = types[np.uint32(ids[np.uint64(first + more)])]
                key = pair(key, own) if more else own
                if more + 1 >= shortest:
                    hashes[np.uint64(first * each + more + 1 - shortest)] = key
    return hashes


class Phrases:
    """A list of phrases, each given as one text's terms. Finding them takes no longer if there are many."""

    def __init__(self, phrases: Terms) -> None:
        lengths = lengths_of(phrases.offsets)
        self.lengths, keys = sorted({*lengths.tolist()} - {0}), np.ones(len(lengths), np.uint64)
        for n, hashes in self._ngrams(phrases):
            keys[lengths == n] = hashes[phrases.offsets[:-1][lengths == n]]
        self.vocabulary = Vocabulary(keys)

    def find(self, terms: Terms) -> Ints:
        """Return rows of (first term, length, phrase). Overlaps go to the earlier, then the longer."""
        lengths, phrases = np.zeros((2, len(terms.ids)), np.int64)
        for n, hashes in self._ngrams(terms):
            found = self.vocabulary.find(hashes)
            lengths[found >= 0], phrases[found >= 0] = n, found[found >= 0]
        starts, free = [], 0
        for start, length in zip(lengths.nonzero()[0].tolist(), lengths[lengths > 0].tolist(), strict=True):
            if start >= free:
                starts.append(start)
                free = start + length
        return np.column_stack([starts, lengths[starts], phrases[starts]]).astype(np.int64)

    def _ngrams(self, terms: Terms) -> Iterator[tuple[int, Hashes]]:
        types = Strings.of(terms.types).hashes()
        return ((n, ngram_hashes(terms.ids, terms.offsets, types, n, n)) for n in self.lengths)
