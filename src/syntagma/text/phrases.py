"""Runs of terms: the hash of every n-gram, and the places where the phrases of a list occur.

>>> phrases = Phrases(Terms.of(["new york", "new york times", "york"]))
>>> phrases.find(Terms.of(["The New York Times in York", "new", "york"])).tolist()
[[1, 3, 1], [5, 1, 2], [7, 1, 2]]
"""

from collections.abc import Iterator

import numpy as np

from syntagma.core.arrays import Hashes, Ints, lengths_of
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.features import combine
from syntagma.text.terms import Terms


def ngram_hashes(terms: Terms, types: Hashes, longest: int) -> Iterator[Hashes]:
    """For n from 1, yield the hash of the n-gram that begins at each term, or 0 if the text ends too soon.

    `types` has the hash of each type. Saved models depend on the exact values.
    """
    hashes = single = types.take(terms.ids)
    yield single
    for more in range(1, longest):
        hashes, shorter = np.zeros_like(single), hashes
        hashes[:-more] = combine(shorter[:-more], single[more:])
        hashes[shorter == 0] = 0
        hashes[terms.offsets[terms.offsets >= more] - more] = 0
        yield hashes


class Phrases:
    """A list of phrases, each given as one text's terms. Finding them takes no longer if there are many."""

    def __init__(self, phrases: Terms) -> None:
        lengths = lengths_of(phrases.offsets)
        self.longest, keys = int(lengths.max(initial=1)), np.ones(len(lengths), np.uint64)
        for n, hashes in enumerate(self._ngrams(phrases), 1):
            keys[lengths == n] = hashes[phrases.offsets[:-1][lengths == n]]
        self.vocabulary = Vocabulary(keys)

    def find(self, terms: Terms) -> Ints:
        """Return rows of (first term, length, phrase). Overlaps go to the earlier, then the longer."""
        lengths, phrases = np.zeros((2, len(terms.ids)), np.int64)
        for n, hashes in enumerate(self._ngrams(terms), 1):
            found = self.vocabulary.find(hashes)
            lengths[found >= 0], phrases[found >= 0] = n, found[found >= 0]
        starts, free = [], 0
        for start, length in zip(lengths.nonzero()[0].tolist(), lengths[lengths > 0].tolist(), strict=True):
            if start >= free:
                starts.append(start)
                free = start + length
        return np.column_stack([starts, lengths[starts], phrases[starts]]).astype(np.int64)

    def _ngrams(self, terms: Terms) -> Iterator[Hashes]:
        return ngram_hashes(terms, Strings.of(terms.types).hashes(), self.longest)
