"""Multiword tokens: rewrite a token as its words with tabs between, so that `del` becomes `de⇥el`."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Codes, Hashes, Ints
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH
from syntagma.pipeline.words import Words
from syntagma.text.characters import Characters
from syntagma.text.features import pair
from syntagma.text.rewriter import KEEP, Rewriter

_TAB = ord("\t")
_SEEN = 4  # of each neighbour's features: its form, its shape and two endings


@dataclass(frozen=True, eq=False)
class Expander:
    """Its methods take tokens, and the gap that follows each."""

    rewriter: Rewriter

    @staticmethod
    def train(
        tokens: Strings, gaps: Ints, expansions: Strings, characters: Characters, rng: np.random.Generator
    ) -> "Expander":
        features = _in_context(Words.of(tokens, characters), gaps, np.arange(len(tokens)))
        return Expander(Rewriter.train(tokens, expansions, features, characters, rng, bits=18))

    def __call__(self, tokens: Words, gaps: Ints) -> tuple[Ints, Words, Ints]:
        """Return the tokens' offsets among the words, the words, and the gap that follows each."""
        keys = self.rewriter.keys_of(tokens.types)
        asked = self.rewriter.may_change(keys)[tokens.ids].nonzero()[0]
        rules = self.rewriter.choose(keys[tokens.ids[asked]], _in_context(tokens, gaps, asked))
        chosen = rules.nonzero()[0]
        if not len(chosen):
            return np.arange(len(gaps) + 1), tokens, gaps
        multiwords = asked[chosen]
        spelled = self.rewriter.apply(
            tokens.types[tokens.ids[multiwords]], rules[chosen], np.full_like(chosen, KEEP)
        )
        count = len(multiwords) + np.count_nonzero(spelled.codes == _TAB)
        parts = Strings(spelled.codes, np.empty(count, np.int64), np.empty(count, np.int64))
        size = len(gaps) - len(multiwords) + count
        offsets, ids, word_gaps = (np.empty(n, np.int64) for n in (len(gaps) + 1, size, size))
        given = tokens.ids, gaps, multiwords, spelled.codes, spelled.starts, spelled.ends, len(tokens.types)
        _expand(*given, parts.starts, parts.ends, offsets, ids, word_gaps)
        return offsets, tokens.extended(parts.composed(), ids, self.rewriter.characters), word_gaps

    def pack(self) -> dict[str, Array]:
        return self.rewriter.pack()

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Expander":
        return Expander(Rewriter.unpack(arrays, characters))


def _in_context(tokens: Words, gaps: Ints, which: Ints) -> Hashes:
    out = np.empty((len(which), 1 + tokens.features.shape[1] + 2 * _SEEN), np.uint64)
    _features(tokens.features, tokens.ids, gaps, which, out)
    return out


@kernel
def _features(features: Hashes, types: Ints, gaps: Ints, which: Ints, out: Hashes) -> None:
    """Give some tokens a bias, their own features, and their form paired with those of each neighbour.

    At the edge of its paragraph, a token is its own neighbour. The last token ends one.
    """
    width = features.shape[1]
    for i in range(len(which)):
        token = which[i]
        own = types[token]
        before = own if gaps[token - 1] == PARAGRAPH else types[token - 1]
        after = own if gaps[token] == PARAGRAPH else types[token + 1]
        out[i, 0] = 0
        for f in range(width):
            out[i, 1 + f] = features[own, f]
        for f in range(_SEEN):
            out[i, 1 + width + f] = pair(features[own, 0], features[before, f] + np.uint64(1))
            out[i, 1 + width + _SEEN + f] = pair(features[own, 0], features[after, f])


@kernel
def _expand(
    types: Ints,
    gaps: Ints,
    multiwords: Ints,
    codes: Codes,
    starts: Ints,
    ends: Ints,
    known: int,
    part_starts: Ints,
    part_ends: Ints,
    offsets: Ints,
    word_types: Ints,
    word_gaps: Ints,
) -> None:
    """Cut what the multiword tokens were rewritten as into parts, and put those in the tokens' places.

    The parts become new types, after the `known` ones.
    """
    word = multiword = part = offsets[0] = 0
    for token in range(len(types)):
        if multiword < len(multiwords) and multiwords[multiword] == token:
            start = starts[multiword]
            for i in range(start, ends[multiword] + 1):
                if i == ends[multiword] or codes[i] == _TAB:
                    part_starts[part], part_ends[part] = start, i
                    word_types[word], word_gaps[word] = known + part, INSIDE
                    start, part, word = i + 1, part + 1, word + 1
            multiword += 1
        else:
            word_types[word], word = types[token], word + 1
        word_gaps[word - 1], offsets[token + 1] = gaps[token], word
