"""Sentences whose words are given, with each distinct word held once.

>>> words = Words.split("to be or\\n\\nnot  to be\\n")
>>> list(words.types), words.ids.tolist(), words.offsets.tolist()
(['to', 'be', 'or', 'not'], [0, 1, 2, 3, 0, 1], [0, 3, 3, 6])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from syntagma.core.arrays import Hashes, Ints, offsets_of
from syntagma.core.strings import Strings, decode, encode
from syntagma.core.vocabulary import distinct
from syntagma.text.accents import composed, is_composed


@dataclass(slots=True, eq=False)
class Words:
    """Word t is `types[ids[t]]`. Types are numbered as they first occur."""

    types: Strings
    hashes: Hashes  # of the types
    ids: Ints
    offsets: Ints  # sentence s has words offsets[s] to offsets[s + 1]

    @staticmethod
    def of(sentences: Sequence[Sequence[str]]) -> "Words":
        """Take sentences that are lists of strings."""
        offsets = offsets_of(np.fromiter(map(len, sentences), np.int64, len(sentences)))
        codes = encode("\0".join([*map("\0".join, filter(len, sentences)), ""]))  # one visit each
        ends = (codes == 0).nonzero()[0]
        if len(ends) != offsets[-1]:  # a word holds the separator
            return Words.from_column(Strings.of(chain.from_iterable(sentences)), offsets)
        return Words.from_column(Strings(codes, np.concatenate(((0,), ends + 1))[:-1], ends), offsets)

    @staticmethod
    def split(text: str) -> "Words":
        """Take each line as a sentence; the text ends with a line break."""
        codes = encode(text)
        gaps = np.flatnonzero(codes <= ord(" "))
        found = codes[gaps]
        gaps = gaps[(found == ord(" ")) | ((found >= ord("\t")) & (found <= ord("\r")))]
        starts = np.append(0, gaps + 1)[:-1]
        filled = starts < gaps
        offsets = np.append(0, filled.cumsum()[codes[gaps] == ord("\n")])
        return Words.from_column(Strings(codes, starts[filled], gaps[filled]), offsets)

    @staticmethod
    def from_column(words: Strings, offsets: Ints) -> "Words":
        """Take a column of words."""
        firsts, ids = distinct(hashes := words.hashes())
        return Words(words[firsts], hashes[firsts], ids, offsets)

    def composed(self) -> "Words":
        """Return the same words with each letter joined to its accents."""
        codes = self.types.codes
        if codes.max(initial=0) < 0x300 or is_composed(decode(Strings.join(self.types, " ").codes)):
            return self
        spelt = Words.from_column(Strings.of(map(composed, self.types)), self.offsets)
        return Words(spelt.types, spelt.hashes, spelt.ids[self.ids], self.offsets)

    def __getitem__(self, word: int) -> str:
        return self.types[int(self.ids[word])]

    def column(self) -> Strings:
        """Return all the words in order."""
        return self.types[self.ids]
