"""The features that texts were found to have: words, word n-grams and character n-grams, commonest first.

Character n-grams lie within a word, which has a space on each side. TF-IDF treats a word and its character
n-grams as one vector: the word's count is damped, and a text's length is reckoned as if different words
shared no n-gram. That keeps a text the sum of its words. Without character n-grams it is the usual TF-IDF.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Hashes, Ints, lengths_of
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.phrases import ngram_hashes
from syntagma.text.sparse import Features, Sparse, Weighting, tally
from syntagma.text.terms import Terms

CHARACTER_WEIGHT = 0.7  # under TF-IDF; a word has some twenty character n-grams, which would drown it


class Grams(NamedTuple):
    """The hashes of everything in some texts that could be a feature. Saved models depend on the values."""

    terms: Terms
    pieces: Strings  # for each type, the word itself and then its character n-grams
    piece_keys: Hashes
    piece_offsets: Ints
    phrase_keys: Hashes  # (terms, n - 1): the word n-grams that begin at each term; 0 is none

    @staticmethod
    def of(terms: Terms, ngrams: int, chars: tuple[int, int] | None) -> "Grams":
        """Take word n-grams of up to `ngrams` words, and character n-grams of the lengths in `chars`."""
        types, (shortest, longest) = Strings.of(f" {name} " for name in terms.types), chars or (1, 0)
        offsets = np.zeros(len(types) + 1, np.int64)
        starts, ends = np.empty((2, len(types) + len(types.codes) * (longest - shortest + 1)), np.int64)
        _pieces(types.starts, types.ends, shortest, longest, offsets, starts, ends)
        pieces = Strings(types.codes, starts[: offsets[-1]], ends[: offsets[-1]])
        keys = ~pieces.hashes()
        own = ~keys[offsets[:-1]]
        keys[offsets[:-1]] = own if ngrams else 0
        phrases = np.empty((len(terms.ids), max(ngrams - 1, 0)), np.uint64)
        if ngrams > 1:
            for more, hashes in enumerate(islice(ngram_hashes(terms, own, ngrams), 1, None)):
                phrases[:, more] = hashes
        return Grams(terms, pieces, keys, offsets, phrases)

    def name_pieces(self, places: Ints) -> list[str]:
        """Spell pieces: a word as it is, and a character n-gram in square brackets."""
        whole = np.isin(places, self.piece_offsets).tolist()
        return [name if word else f"[{name}]" for name, word in zip(self.pieces[places], whole, strict=True)]

    def name_phrases(self, places: Ints) -> list[str]:
        """Spell the word n-grams at these places of the flattened `phrase_keys`."""
        firsts, more = np.divmod(places, max(self.phrase_keys.shape[1], 1))
        words = np.array(self.terms.types, object)
        names = words[self.terms.ids[firsts]]
        for step in range(self.phrase_keys.shape[1]):
            names[more >= step] += " " + words[self.terms.ids[firsts[more >= step] + step + 1]]
        return list(names)


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Each feature's hash, the number that its count is multiplied by, and its name."""

    vocabulary: Vocabulary
    scales: Doubles
    spelled: Array  # the names in UTF-8, each with a line break after it

    @staticmethod
    def of(names: list[str], keys: Hashes, scales: Doubles) -> "FeatureSpace":
        """Make a space from its columns."""
        spelled = bytearray("".join(f"{name}\n" for name in names).encode(errors="surrogatepass"))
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
        by_phrase = _frequencies(
            grams.phrase_keys.ravel(), terms.offsets * grams.phrase_keys.shape[1], np.ones(texts)
        )
        keys, firsts, counts = map(np.concatenate, zip(by_piece, by_phrase, strict=True))
        is_piece = np.arange(len(keys)) < len(by_piece[0])
        order = np.lexsort((firsts, ~is_piece, -counts))
        order = order[(counts[order] >= min_count) & (keys[order] != 0)][:most]
        keys, firsts, counts, is_piece = keys[order], firsts[order], counts[order], is_piece[order]
        names, scales = np.empty(len(keys), object), np.ones(len(keys))
        names[is_piece] = grams.name_pieces(firsts[is_piece])
        names[~is_piece] = grams.name_phrases(firsts[~is_piece])
        if weighting == "tfidf":
            scales += np.log((1 + texts) / (1 + np.minimum(counts, texts)))
            scales[is_piece & ~np.isin(firsts, grams.piece_offsets)] *= CHARACTER_WEIGHT
        return FeatureSpace.of(list(names), keys, scales)

    def __len__(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def names(self) -> list[str]:
        """The name of each feature."""
        return self.spelled.tobytes().decode(errors="replace").split("\n")[:-1]

    def features(self, grams: Grams, weighting: Weighting) -> Features:
        """Count the known features of each text."""
        terms, find, scales = grams.terms, self.vocabulary.find, self.scales
        spellings, squares = tally(find(grams.piece_keys), grams.piece_offsets, scales, weighting)
        sizes = np.sqrt(squares) if weighting == "tfidf" else np.ones(len(squares))
        known = np.where(lengths_of(spellings.offsets) > 0, np.arange(len(squares)), -1)
        words, of_words = tally(known.take(terms.ids), terms.offsets, sizes, weighting)
        offsets = terms.offsets * grams.phrase_keys.shape[1]
        phrases, of_phrases = tally(find(grams.phrase_keys.ravel()), offsets, scales, weighting)
        features = Features(phrases, words, spellings, terms.types, len(self))
        if weighting == "tfidf":
            lengths = np.sqrt(of_words + of_phrases)
            spellings.divide(sizes)
            words.divide(lengths)
            phrases.divide(lengths)
        elif weighting == "binary" and len(grams.pieces) > len(terms.types):  # words may share an n-gram
            return Features(
                Sparse.of(features.matrix().sign()), Sparse.empty(words.rows), Sparse.empty(0), [], len(self)
            )
        return features

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file."""
        return {"keys": self.vocabulary.keys, "scales": self.scales, "names": self.spelled}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "FeatureSpace":
        """Undo `pack`."""
        keys, scales, spelled = arrays["keys"], arrays["scales"], arrays["names"]
        require((keys.dtype, scales.dtype, spelled.dtype) == (np.uint64, np.float64, np.uint8), "their types")
        count = np.count_nonzero(spelled == ord("\n"))
        require(
            keys.shape == scales.shape == (count,) and (scales > 0).all(),
            "a scale and a name for each feature",
        )
        return FeatureSpace(Vocabulary(keys), scales, spelled)


def _frequencies(keys: Hashes, offsets: Ints, weights: Array) -> tuple[Hashes, Ints, Doubles]:
    """Return the distinct keys, where each is first, and the summed weight of the groups that hold it."""
    distinct, firsts, ids = np.unique(keys, return_index=True, return_inverse=True)
    held, _ = tally(ids, offsets, np.ones(len(distinct)), "binary")
    counts = np.bincount(held.columns, weights.repeat(lengths_of(held.offsets)), len(distinct))
    return distinct, firsts, counts.astype(np.float64)


@kernel
def _pieces(
    opens: Ints, closes: Ints, shortest: int, longest: int, offsets: Ints, starts: Ints, ends: Ints
) -> None:
    """List the spans of each padded word: the word without its spaces, then every n-gram."""
    count = 0
    for word in range(len(opens)):
        starts[count], ends[count] = opens[word] + 1, closes[word] - 1
        count += 1
        for length in range(shortest, longest + 1):
            for start in range(opens[word], closes[word] - length + 1):
                starts[count], ends[count] = start, start + length
                count += 1
        offsets[word + 1] = count
