"""An HMM's probability of each word under each label: given outright, or estimated from counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Hashes, Ints, group_of
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.decode.exact import over
from syntagma.tagging.moves import Convert
from syntagma.tagging.rows import Rows
from syntagma.text.characters import Characters
from syntagma.text.features import FORM, SHAPE, combine, describe, suffix
from syntagma.text.words import Words

# These define the suffix model, so saved models depend on them.
RARE = 20  # words seen no more often than this teach it
SUFFIXES = 6
TRUST = 3  # the guess from one clue less counts as this many words for each label that a clue has
SHARE = 2  # a guess is worth one occurrence of the word, divided by this


@dataclass(frozen=True, eq=False)
class _Emissions:
    words: Strings

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words.hashes())


@dataclass(frozen=True, eq=False)
class GivenEmissions(_Emissions):
    """Probabilities that were typed, and so are fractions, or that Baum-Welch found."""

    values: Array  # (words + 1, k); the last row is for any other word
    guesses = False

    @staticmethod
    def learned(words: Words, values: Doubles) -> "GivenEmissions":
        """Take a table for the types of some text. A word outside it counts as the mean of its rarest."""
        counts = np.bincount(words.ids)
        unknown = values[counts == counts.min()].mean(axis=0)
        return GivenEmissions(
            Strings.join(words.types), np.vstack((values, np.maximum(unknown, 1e-6 * unknown.max())))
        )

    @property
    def exact(self) -> bool:
        return bool(self.values.dtype == object)

    def table(self, words: Strings, hashes: Hashes, convert: Convert) -> Array:
        """Return the probability of each of these words under each label."""
        return convert(self.values[self.vocabulary.find(hashes)])

    def under(self, label: int) -> Doubles:
        """Return a weight for each of `words`, in proportion to its probability under one label."""
        return self.values[:-1, label].astype(np.float64)


@dataclass(frozen=True, eq=False)
class Guesser:
    """P(label | a word's looks), from ever narrower clues: its initial, its shape, longer and longer
    suffixes within that shape, and last the same word in another case. It follows Brants's TnT (2000)."""

    characters: Characters
    clues: Vocabulary
    counts: Rows  # (clues, k)

    @staticmethod
    def count(words: Strings, counts: Rows) -> "Guesser":
        """Count the labels that go with each clue, from those of each word."""
        characters, word = Characters.current(), group_of(counts.offsets)
        hashes, usable = _clues(words, characters)
        totals = counts.totals()
        usable[:, :-1] &= (totals <= max(RARE, totals.min()))[:, None]
        entry, clue = usable[word].nonzero()
        keys, rows = np.unique(hashes[word[entry], clue], return_inverse=True)
        tally = Rows.tally(rows, counts.labels[entry], len(keys), counts.k, counts.values[entry])
        return Guesser(characters, Vocabulary(keys), tally)

    def guess(self, words: Strings, convert: Convert) -> Array:
        """Return each word's distribution over labels."""
        hashes, usable = _clues(words, self.characters)
        rows, k = np.where(usable, self.clues.find(hashes), -1), self.counts.k
        guess: Array = convert(np.ones((len(words), k))) / k
        over(guess, _refine)(self.counts, rows, guess)
        return guess


@kernel
def _refine(counts: Rows, rows: Ints, guess: Array) -> None:
    """Mix each word's guess with the counts of its clues in turn. A row of -1 is passed over."""
    offsets, labels, values, k = counts
    for word in range(len(rows)):
        for row in rows[word]:
            if row >= 0:
                total = TRUST * int(offsets[row + 1] - offsets[row])
                for c in range(k):
                    guess[word, c] *= total
                for place in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                    guess[word, labels[place]] += int(values[place])
                    total += int(values[place])
                for c in range(k):
                    guess[word, c] /= total


def _clues(words: Strings, characters: Characters) -> tuple[Hashes, Bools]:
    described = describe(words, [SHAPE, SHAPE, SHAPE, *map(suffix, range(1, SUFFIXES + 1)), FORM], characters)
    described[:, 3:-1] = combine(described[:, :1], described[:, 3:-1])
    initials = Strings(words.codes, words.starts, np.minimum(words.starts + 1, words.ends))
    described[:, 1:2] = combine(describe(initials, [SHAPE], characters), np.ones(1, np.int64))
    described[:, 0] = 0  # the clue that all words share
    return described, words.lengths[:, None] > np.array([-1, -1, -1, *range(1, SUFFIXES + 1), -1])


@dataclass(frozen=True, eq=False)
class CountedEmissions(_Emissions):
    """Counts of words under labels.

    With a `pseudocount`, it is added to each count, and all unknown words are one more outcome.
    Otherwise the `guesser` spreads half an extra occurrence of each word, known or not, over the labels.
    """

    counts: Rows  # (words, k)
    pseudocount: Any  # a Fraction, or None
    guesser: Guesser | None
    exact = True

    @staticmethod
    def count(words: Words, gold: Ints, k: int, pseudocount: Any) -> "CountedEmissions":
        """Count the words of tagged sentences."""
        counts = Rows.tally(words.ids, gold, len(words.types), k)
        guesser = Guesser.count(words.types, counts) if pseudocount is None else None
        return CountedEmissions(Strings.join(words.types), counts, pseudocount, guesser)

    @property
    def guesses(self) -> bool:
        return self.guesser is not None

    @cached_property
    def totals(self) -> Doubles:
        """How often each label occurred."""
        return np.bincount(self.counts.labels, self.counts.values, self.counts.k).astype(np.float64)

    def table(self, words: Strings, hashes: Hashes, convert: Convert) -> Array:
        """Return the probability of each of these words under each label."""
        counts, totals = convert(self.counts.dense(self.vocabulary.find(hashes))), convert(self.totals)
        if self.guesser is None:
            extra = convert([self.pseudocount])
            return np.asarray((counts + extra) / (totals + extra * (len(self.words) + 1)))
        return np.asarray((counts + self.guesser.guess(words, convert) / SHARE) / (totals + 1))

    def under(self, label: int) -> Doubles:
        """Return a weight for each of `words`, in proportion to its count under one label."""
        counts = self.counts
        weights = np.bincount(
            group_of(counts.offsets), counts.values * (counts.labels == label), len(self.words)
        )
        return weights.astype(np.float64) + float(self.pseudocount or 0)


Emissions = GivenEmissions | CountedEmissions
