"""The features that texts were found to have: words, word n-grams and character n-grams, commonest first.

Character n-grams lie within a word, which has a space on each side. TF-IDF treats a word and its character
n-grams as one vector: the word's count is damped, and a text's length is reckoned as if different words
shared no n-gram. That keeps a text the sum of its words. Without character n-grams it is the usual TF-IDF.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Hashes, Ints, lengths_of, offsets_of
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.core.strings import Strings, encode
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.phrases import ngram_hashes
from syntagma.text.sparse import Features, Sparse, Weighting, tally
from syntagma.text.terms import Terms

CHARACTER_WEIGHT = 0.7  # under TF-IDF; a word has some twenty character n-grams, which would drown it
MOST_SUMMED = 30_000  # words whose weights are summed in advance


class Grams(NamedTuple):
    """The hashes of everything in some texts that could be a feature. Saved models depend on the values."""

    terms: Terms
    words: Strings  # the types
    places: Ints  # of each type among the words that need no pieces, or -1
    pieces: Strings  # for each other type, the word itself and then its character n-grams
    piece_keys: Hashes
    piece_offsets: Ints
    phrase_keys: Hashes  # (terms, n - 1): the word n-grams that begin at each term; 0 is none

    @staticmethod
    def of(
        terms: Terms, ngrams: int, chars: tuple[int, int] | None, done: Vocabulary | None = None
    ) -> "Grams":
        """Take n-grams of up to `ngrams` words, and of `chars` characters in words that are not `done`."""
        count, (shortest, longest) = len(terms.types), chars or (1, 0)
        spaces = offsets_of(np.fromiter(map(len, terms.types), np.int64, count) + 1)
        words = Strings(encode(" ".join(["", *terms.types, ""])), spaces[:-1] + 1, spaces[1:])
        own = words.hashes()
        places = np.full(count, -1) if done is None else done.find(own)
        offsets, starts, ends = _pieces(words.starts, words.ends, places, shortest, longest)
        pieces = Strings(words.codes, starts, ends)
        keys = ~pieces.hashes()
        keys[offsets[:-1][places < 0]] = own[places < 0] if ngrams else 0
        phrases = np.empty((len(terms.ids), max(ngrams - 1, 0)), np.uint64)
        if ngrams > 1:
            for more, hashes in enumerate(islice(ngram_hashes(terms, own, ngrams), 1, None)):
                phrases[:, more] = hashes
        return Grams(terms, words, places, pieces, keys, offsets, phrases)

    @property
    def phrase_offsets(self) -> Ints:
        """Where each text begins in the flattened `phrase_keys`."""
        return self.terms.offsets * int(self.phrase_keys.shape[1])

    def name_pieces(self, places: Ints, whole: Bools) -> Strings:
        """Spell pieces: a whole word as it is, and a character n-gram in square brackets."""
        before, after = (Strings.repeat(bracket, len(places)).where(~whole) for bracket in "[]")
        return Strings.join(before, self.pieces[places], after)

    def name_phrases(self, places: Ints) -> Strings:
        """Spell the word n-grams at these places of the flattened `phrase_keys`."""
        firsts, more = np.divmod(places, max(self.phrase_keys.shape[1], 1))
        parts = [self.words[self.terms.ids[firsts]]]
        for step in range(self.phrase_keys.shape[1]):
            following = self.words[self.terms.ids.take(firsts + step + 1, mode="clip")]
            parts.append(
                replace(following, starts=following.starts - 1).where(more >= step)
            )  # with its space
        return Strings.join(*parts)


class Summed(NamedTuple):
    """Common words, with the squared length and the summed weights of their spellings. Row -1 is zero."""

    words: Vocabulary
    squares: Doubles
    weights: Array


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Each feature's hash, the number that its count is multiplied by, and its name."""

    vocabulary: Vocabulary
    scales: Doubles
    spelled: Array  # the names in UTF-8, each with a line break after it

    @staticmethod
    def of(names: Strings, keys: Hashes, scales: Doubles) -> "FeatureSpace":
        """Make a space from its columns."""
        spelled = bytearray(Strings.join(names, "\n").text().encode(errors="surrogatepass"))
        return FeatureSpace(Vocabulary(keys), scales, np.frombuffer(spelled, np.uint8))

    @staticmethod
    def fit(grams: Grams, weighting: Weighting, min_count: int, most: int | None) -> "FeatureSpace":
        """Keep the features of at least `min_count` texts, and of those the `most` commonest.

        A character n-gram counts a text once for each different word there that holds it.
        """
        terms, texts = grams.terms, len(grams.terms.offsets) - 1
        words, _ = tally(terms.ids, terms.offsets, np.ones(len(terms.types)), "binary")
        in_texts = np.bincount(words.columns, minlength=len(terms.types))
        by_piece = _frequencies(grams.piece_keys, grams.piece_offsets, in_texts)
        by_phrase = _frequencies(grams.phrase_keys.ravel(), grams.phrase_offsets, np.ones(texts))
        keys, counts = np.append(by_piece.keys, by_phrase.keys), np.append(by_piece.counts, by_phrase.counts)
        order = np.argsort(-counts, kind="stable")
        order = order[(counts[order] >= min_count) & (keys[order] != 0)][:most]
        is_piece = order < len(by_piece.keys)
        pieces, phrases = (
            by_piece.firsts[order[is_piece]],
            by_phrase.firsts[order[~is_piece] - len(by_piece.keys)],
        )
        whole = np.isin(pieces, grams.piece_offsets, kind="table")
        names = Strings.concatenate([grams.name_pieces(pieces, whole), grams.name_phrases(phrases)])
        scales = np.ones(len(order))
        if weighting == "tfidf":
            scales += np.log((1 + texts) / (1 + np.minimum(counts[order], texts)))
            scales[is_piece] *= np.where(whole, 1, CHARACTER_WEIGHT)
        places = np.where(is_piece, is_piece.cumsum(), len(pieces) + (~is_piece).cumsum()) - 1
        return FeatureSpace.of(names[places], keys[order], scales)

    def __len__(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def names(self) -> list[str]:
        """The name of each feature."""
        return self.spelled.tobytes().decode(errors="replace").split("\n")[:-1]

    def features(self, grams: Grams, weighting: Weighting, summed: Summed | None = None) -> Features:
        """Count the known features of each text. Words that are `summed` get empty spellings."""
        terms, find = grams.terms, self.vocabulary.find
        spellings, squares = self._spellings(grams, weighting)
        if summed:
            squares += summed.squares[grams.places]
        sizes = np.sqrt(squares) if weighting == "tfidf" else np.sign(squares)
        words, of_words = tally(terms.ids, terms.offsets, sizes, weighting)
        phrases, of_phrases = tally(
            find(grams.phrase_keys.ravel()), grams.phrase_offsets, self.scales, weighting
        )
        features = Features(phrases, words, spellings, terms.types, len(self))
        if weighting == "tfidf":
            lengths = np.sqrt(of_words + of_phrases)
            words.divide(lengths)
            phrases.divide(lengths)
        elif weighting == "binary" and len(grams.pieces) > len(terms.types):  # words may share an n-gram
            present = Sparse.of(features.matrix().sign())
            return Features(present, Sparse.empty(words.rows), Sparse.empty(0), [], len(self))
        return features

    def with_relevance(self, grams: Grams, targets: Ints) -> "FeatureSpace":
        """Scale up the features that tell labels apart, given the number of each text's label.

        The scale is √(0.1 + √d). d is the KL divergence of the labels' shares among a feature's occurrences
        from their shares among all, over the entropy of those. Two occurrences in the usual shares are added.
        """
        terms, find, ones = grams.terms, self.vocabulary.find, np.ones(len(self))
        spellings, _ = tally(find(grams.piece_keys), grams.piece_offsets, ones, "binary")
        words, _ = tally(terms.ids, terms.offsets, np.ones(spellings.rows), "binary")
        phrases, _ = tally(find(grams.phrase_keys.ravel()), grams.phrase_offsets, ones, "binary")
        by_label = phrases.counted_by(targets, len(self)), words.counted_by(targets, spellings.rows)
        seen = Features(*by_label, spellings, terms.types, len(self)).matrix().tocoo()
        usual = np.bincount(seen.row, seen.data)[seen.row] / seen.data.sum()
        entropy = -(seen.data * np.log(usual)).sum() / seen.data.sum() if seen.nnz else 0
        totals = np.bincount(seen.col, seen.data, len(self)) + 2
        shares = (seen.data + 2 * usual) / totals[seen.col]
        # Each label that a feature never met has 2 / total of its usual share.
        unmet = (1 - np.bincount(seen.col, usual, len(self))) * 2 / totals * np.log(2 / totals)
        divergences = np.bincount(seen.col, shares * np.log(shares / usual), len(self)) + unmet
        return replace(
            self, scales=self.scales * np.sqrt(0.1 + np.sqrt(divergences.clip(0) / (entropy or 1)))
        )

    def summed(self, weights: Array, ngrams: int, chars: tuple[int, int], weighting: Weighting) -> Summed:
        """Add up the weights of the commonest words' spellings."""
        codes = encode(self.spelled[: 100 * MOST_SUMMED].tobytes().decode(errors="replace"))
        ends = np.flatnonzero(codes == ord("\n"))
        names = Strings(codes, np.append(0, ends + 1)[:-1], ends)
        (found,) = np.nonzero(
            names.hashes() == self.vocabulary.keys[: len(names)]
        )  # only a word's name is its key
        found = found[:MOST_SUMMED]
        grams = Grams.of(
            Terms(list(names[found]), np.zeros(0, np.int32), np.zeros(1, np.int64)), ngrams, chars
        )
        spellings, squares = self._spellings(grams, weighting)
        table = np.pad(spellings.times(weights), ((0, 1), (0, 0)))
        return Summed(Vocabulary(self.vocabulary.keys[found]), np.append(squares, 0), table)

    def _spellings(self, grams: Grams, weighting: Weighting) -> tuple[Sparse, Doubles]:
        """Return each type's features and their squared length, which TF-IDF then divides out."""
        spellings, squares = tally(
            self.vocabulary.find(grams.piece_keys), grams.piece_offsets, self.scales, weighting
        )
        if weighting == "tfidf":
            spellings.divide(np.sqrt(squares))
        return spellings, squares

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


class _Frequencies(NamedTuple):
    keys: Hashes
    firsts: Ints  # where each key first occurs; they are in that order
    counts: Doubles


def _frequencies(keys: Hashes, offsets: Ints, weights: Array) -> _Frequencies:
    """Give each distinct key the summed weight of the groups that hold it."""
    ordered = np.sort(keys)
    distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    ids, firsts = Vocabulary(distinct).find(keys), np.full(len(distinct), len(keys))
    np.minimum.at(firsts, ids, np.arange(len(keys)))
    held, _ = tally(ids, offsets, np.ones(len(distinct)), "binary")
    counts = np.bincount(held.columns, weights.repeat(lengths_of(held.offsets)), len(distinct))
    firsts.sort()
    return _Frequencies(keys[firsts], firsts, counts[ids[firsts]].astype(np.float64))


@kernel
def _pieces(opens: Ints, closes: Ints, places: Ints, shortest: int, longest: int) -> tuple[Ints, Ints, Ints]:
    """List the spans of each word that has no place: the word, then the n-grams of it and its two spaces."""
    offsets = np.zeros(len(opens) + 1, np.int64)
    for word in range(len(opens)):
        count = 1
        for length in range(shortest, longest + 1):
            count += max(closes[word] - opens[word] + 3 - length, 0)
        offsets[word + 1] = offsets[word] + count * (places[word] < 0)
    starts, ends = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int64)
    for word in range(len(opens)):
        if places[word] < 0:
            at = offsets[word]
            starts[at], ends[at] = opens[word], closes[word]
            for length in range(shortest, longest + 1):
                for start in range(opens[word] - 1, closes[word] + 2 - length):
                    at += 1
                    starts[at], ends[at] = start, start + length
    return offsets, starts, ends
