"""Features times weights, in one kernel, with the weights of common words' spellings summed in advance.

>>> featuriser = Featuriser(weighting="counts").fit(["to be"])
>>> Scorer(featuriser, np.array([[1.0], [10.0]]), np.array([0.5])).scores(Rows.of(["To be, to"])).tolist()
[[12.5]]
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Ints
from syntagma.core.jit import direct, kernel
from syntagma.core.machine import bit_length
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.feature_space import Counting, count
from syntagma.text.featuriser import Featuriser
from syntagma.text.grams import Grams, Known, Sizes, grams_of, no_words
from syntagma.text.rows import Rows
from syntagma.text.sparse import Sparse, add_product
from syntagma.text.terms import KINDS, Terms, number_terms
from syntagma.text.utf8 import Bytes

MOST_SUMMED = 30_000  # words
_BETWEEN = b"\xff"  # texts; UTF-8 has no such byte


class _Tables(NamedTuple):
    sizes: Sizes
    space: Counting
    weights: Array
    bias: Array
    words: Known  # those that are summed
    squares: Doubles  # of their spellings
    sums: Array


class Scorer:
    """If the `bias` is longer than a row of `weights`, the first scores are 0.

    What makes later calls fast waits for the second, so a trial or a short command never pays for it.
    """

    def __init__(self, featuriser: Featuriser, weights: Array, bias: Array) -> None:
        self.featuriser, self._prepared, self._used = featuriser, featuriser.normaliser.prepared, False
        self._factored = not (featuriser.chars and featuriser.weighting == "binary")
        self._words_alone = featuriser.width == len(featuriser.space)
        space = featuriser.space.counting(featuriser.counted_as)
        self._bare = _Tables(featuriser.sizes, space, weights, bias, no_words(), np.zeros(0), weights[:0])

    def scores(self, rows: Rows) -> Doubles:
        """Return a row of scores for each row. It does not depend on the others."""
        featuriser, (_, _, weights, bias, *_) = self.featuriser, self._bare
        if not self._factored:
            scores = np.tile(bias.astype(np.float64), (len(rows), 1))
            scores[:, -weights.shape[1] :] += featuriser.features(rows).times(weights)
            return scores
        scores = self._of_raw(rows.texts) if self._used else self._of_terms(rows.texts, self._bare)
        self._used = True
        if not self._words_alone:
            extras = Sparse.empty(len(rows)).beside(featuriser.extras(rows), len(featuriser.space))
            scores[:, -weights.shape[1] :] += extras.times(weights)
        return scores

    def of_text(self, text: object) -> Doubles | None:
        """Return the same `scores` for one text, with no NumPy call; or None, to leave it to them."""
        if isinstance(text, str) and self._used and self._words_alone and self._factored:
            data = self._prepared(text)
            return None if data is None else self._of_bytes(data)
        return None

    def _of_terms(self, texts: list[str], tables: _Tables) -> Doubles:
        terms = self.featuriser.terms(texts)
        grams = Grams.of(terms, tables.sizes, tables.words)
        return _weighed(*count(grams, tables.space, tables.squares)[:3], grams.places, tables)

    def _of_raw(self, texts: list[str]) -> Doubles:
        """Make no Python string of a word, except in the texts that the normaliser could not prepare."""
        data = list(map(self._prepared, texts))
        awkward = [row for row, each in enumerate(data) if each is None]
        joined = _BETWEEN.join([each or b"" for each in data])
        scores = self._of_bytes(joined) if len(awkward) < len(texts) else None
        if scores is None:
            return self._of_terms(texts, self._summed)
        if awkward:
            scores[awkward] = self._of_terms([texts[row] for row in awkward], self._summed)
        return scores

    @cached_property
    def _of_bytes(self) -> Callable[[bytes], Doubles | None]:
        fixed = self._summed, KINDS, self.featuriser.signs, np.zeros(len(KINDS), np.bool_)
        return partial(direct(_score_texts, *fixed, b""), *fixed)

    @cached_property
    def _summed(self) -> _Tables:
        if not self.featuriser.chars:
            return self._bare
        words, (sizes, space, weights, *_) = self.featuriser.space.commonest_words(MOST_SUMMED), self._bare
        grams = Grams.of(Terms(list(words), np.zeros(0, np.int32), np.zeros(1, np.int64)), sizes)
        (*_, spellings, squares), done = count(grams, space, np.zeros(0)), Vocabulary(words.hashes())
        sums = spellings.times(weights)
        return self._bare._replace(words=(done.keys, done.slots), squares=squares, sums=sums)


@kernel
def _weighed(phrases: Sparse, words: Sparse, spellings: Sparse, places: Ints, tables: _Tables) -> Doubles:
    weights, bias, sums = tables.weights, tables.bias, tables.sums
    texts, k = len(words.offsets) - 1, weights.shape[1]
    by_type, products = np.zeros((len(places), k), weights.dtype), np.zeros((texts, k), weights.dtype)
    for word in range(len(places)):
        if places[word] >= 0:
            for label in range(k):
                by_type[word, label] = sums[np.uint64(places[word]), label]
    add_product(spellings, weights, by_type)
    add_product(words, by_type, products)
    add_product(phrases, weights, products)
    scores, first = np.zeros((texts, len(bias)), np.float64), np.uint64(len(bias) - k)
    for text in range(texts):
        for label in range(np.uint64(k)):
            scores[text, first + label] = products[text, label] + bias[first + label]
    return scores


@kernel
def _score_texts(tables: _Tables, kinds: Bytes, signs: bool, met: Bools, texts: bytes) -> Doubles | None:
    """Split and score texts. Give up at a character of unknown kind, or at far more types than are usual."""
    size, rows = len(texts), 1
    data, ids = np.zeros(size + 8, np.uint8), np.empty(size, np.int32)
    for at in range(np.uint64(size)):
        data[at] = texts[at]
        rows += texts[at] == 0xFF
    edges, offsets, row = np.zeros(rows + 1, np.int64), np.zeros(rows + 1, np.int64), 1
    for at in range(np.uint64(size if rows > 1 else 0)):
        if data[at] == 0xFF:
            data[at], edges[row], row = 32, at, row + 1
    edges[rows], slots = size, 2 << bit_length(np.uint64(min(size, 64 * np.sqrt(size))))
    spelling, full, unsure = number_terms(data, edges, kinds, signs, met, slots, ids, offsets)
    if full or unsure:
        return None
    grams = grams_of(spelling, ids, offsets, tables.sizes, tables.words)
    phrases, words, spellings, _ = count(grams, tables.space, tables.squares)
    return _weighed(phrases, words, spellings, grams.places, tables)
