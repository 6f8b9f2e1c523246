"""The features that texts were found to have: words, word n-grams and character n-grams, commonest first.

TF-IDF treats a word and its character n-grams as one vector: the word's count is damped, and a text's length
is reckoned as if different words shared no n-gram. That keeps a text the sum of its words. Without character
n-grams it is the usual TF-IDF.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Hashes, Ints, lengths_of, sums
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.core.strings import Strings, decode, encode
from syntagma.core.vocabulary import Vocabulary, distinct, find_in
from syntagma.text.grams import Grams
from syntagma.text.sparse import BINARY, TFIDF, Features, Sparse, divide, tally

CHARACTER_WEIGHT = 0.7  # under TF-IDF; a word has some twenty character n-grams, which would drown it


class Counting(NamedTuple):
    """A space as kernels take it."""

    keys: Hashes
    slots: Array
    scales: Doubles
    weighting: int


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Each feature's hash, the number that its count is multiplied by, and its name."""

    vocabulary: Vocabulary
    scales: Doubles
    spelled: Array  # the names in UTF-8, each with a line break after it

    @staticmethod
    def of(lines: str, keys: Hashes, scales: Doubles) -> "FeatureSpace":
        """Make a space from its names, each with a line break after it, and its other columns."""
        spelled = np.frombuffer(bytearray(lines, "utf-8", "surrogatepass"), np.uint8)
        return FeatureSpace(Vocabulary(keys), scales, spelled)

    @staticmethod
    def fit(grams: Grams, weighting: int, min_count: int, most: int | None) -> "FeatureSpace":
        """Keep the features of at least `min_count` texts, and of those the `most` commonest.

        A character n-gram counts a text once for each different word there that holds it.
        """
        types, texts = len(grams.places), len(grams.offsets) - 1
        in_texts = np.bincount(_present(grams.ids, grams.offsets, types).columns, minlength=types)
        keys = np.append(grams.piece_keys, grams.phrase_keys)
        offsets = np.append(grams.piece_offsets[:-1], len(grams.piece_keys) + grams.phrase_offsets)
        firsts, ids = distinct(keys)
        held = _present(ids, offsets, len(firsts))  # by each type, and then by each text
        weights = np.append(in_texts, np.ones(texts)).repeat(lengths_of(held.offsets))
        counts = np.bincount(held.columns, weights, len(firsts)).astype(np.int64)
        order = np.argsort(-counts, kind="stable")
        order = order[(counts[order] >= min_count) & (keys[firsts[order]] != 0)][:most]
        places, scales = firsts[order], np.ones(len(order))
        characters = (places < len(grams.piece_keys)) & ~np.isin(places, grams.piece_offsets, kind="table")
        if weighting == TFIDF:
            scales += np.log((1 + texts) / (1 + np.minimum(counts[order], texts)))
            scales *= np.where(characters, CHARACTER_WEIGHT, 1)
        return FeatureSpace.of(decode(grams.names(places, characters).codes), keys[places], scales)

    def __len__(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def names(self) -> list[str]:
        """The name of each feature."""
        return self.spelled.tobytes().decode(errors="replace").split("\n")[:-1]

    def counting(self, weighting: int) -> Counting:
        """Return what `count` needs."""
        return Counting(self.vocabulary.keys, self.vocabulary.slots, self.scales, weighting)

    def features(self, grams: Grams, types: list[str], weighting: int) -> Features:
        """Count the known features of each text."""
        features = Features(*count(grams, self.counting(weighting), np.zeros(0))[:3], types, len(self))
        if weighting == BINARY and len(grams.piece_keys) > len(types):  # words may share an n-gram
            present = Sparse.of(features.matrix().sign())
            return Features(present, Sparse.empty(present.rows), Sparse.empty(0), [], len(self))
        return features

    def with_relevance(self, grams: Grams, targets: Ints) -> "FeatureSpace":
        """Scale up the features that tell labels apart, given the number of each text's label.

        The scale is √(0.1 + √d). d is the KL divergence of the labels' shares among a feature's occurrences
        from their shares among all, over the entropy of those. Two occurrences in the usual shares are added.
        """
        find, width = self.vocabulary.find, len(self)
        spellings = _present(find(grams.piece_keys), grams.piece_offsets, width)
        words = _present(grams.ids, grams.offsets, spellings.rows).counted_by(targets, spellings.rows)
        phrases = _present(find(grams.phrase_keys), grams.phrase_offsets, width).counted_by(targets, width)
        seen = Sparse.of(Features(phrases, words, spellings, [], width).matrix(ordered=False))
        priors = sums(seen.values, seen.offsets) / (seen.values.sum() or 1)
        entropy, usual = -priors @ np.log(priors.clip(1e-300)), priors.repeat(lengths_of(seen.offsets))
        totals = np.bincount(seen.columns, seen.values, width) + 2
        shares = (seen.values + 2 * usual) / totals[seen.columns]
        # Each label that a feature never met has 2 / total of its usual share.
        unmet = (1 - np.bincount(seen.columns, usual, width)) * 2 / totals * np.log(2 / totals)
        divergences = np.bincount(seen.columns, shares * np.log(shares / usual), width) + unmet
        return replace(
            self, scales=self.scales * np.sqrt(0.1 + np.sqrt(divergences.clip(0) / (entropy or 1)))
        )

    def commonest_words(self, most: int) -> Strings:
        """Return up to so many of the features that are whole words."""
        codes = encode(self.spelled[: 100 * most].tobytes().decode(errors="replace"))
        ends = np.flatnonzero(codes == ord("\n"))
        names = Strings(codes, np.append(0, ends + 1)[:-1], ends)
        is_word = names.hashes() == self.vocabulary.keys[: len(names)]  # only a word's name is its key
        return names[np.flatnonzero(is_word)[:most]]

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file."""
        return {"keys": self.vocabulary.keys, "scales": self.scales, "names": self.spelled}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "FeatureSpace":
        """Undo `pack`."""
        keys, scales, spelled = arrays["keys"], arrays["scales"], arrays["names"]
        require(keys.dtype == np.uint64 and scales.dtype == np.float64, "hashes and their scales")
        count = np.count_nonzero(spelled == ord("\n"))
        require(
            keys.shape == scales.shape == (count,) and (scales > 0).all(),
            "a scale and a name for each feature",
        )
        return FeatureSpace(Vocabulary(keys), scales, spelled)


def _present(ids: Ints, offsets: Ints, width: int) -> Sparse:
    return tally(ids, offsets, np.ones(width), BINARY)[0]


@kernel
def count(grams: Grams, space: Counting, done: Doubles) -> tuple[Sparse, Sparse, Sparse, Doubles]:
    """Return the three factors of `Features`, and the squared length of each type's spelling.

    A word that has a place gets an empty spelling, and its square is read from `done`.
    """
    keys, slots, scales, weighting = space
    ids, sizes = np.empty(len(grams.piece_keys), np.int64), np.empty(len(grams.places), np.float64)
    find_in(keys, slots, grams.piece_keys, ids)
    spellings, squares = tally(ids, grams.piece_offsets, scales, weighting)
    for word in range(len(sizes)):
        square = squares[word] if grams.places[word] < 0 else done[grams.places[word]]
        sizes[word] = np.sqrt(square) if weighting == TFIDF else 1.0 if square else 0.0
    words, lengths = tally(grams.ids, grams.offsets, sizes, weighting)
    ids = np.empty(len(grams.phrase_keys), np.int64)
    find_in(keys, slots, grams.phrase_keys, ids)
    phrases, more = tally(ids, grams.phrase_offsets, scales, weighting)
    if weighting == TFIDF:
        for text in range(len(lengths)):
            lengths[text] += more[text]
        divide(spellings, squares)
        divide(words, lengths)
        divide(phrases, lengths)
    return phrases, words, spellings, squares
