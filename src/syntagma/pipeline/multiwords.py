"""Multiword tokens: rewrite a token as its words with tabs between, so that `del` becomes `de⇥el`."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Bools, Hashes, Ints, offsets_of
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH
from syntagma.pipeline.words import Words
from syntagma.text.characters import Characters
from syntagma.text.features import pair
from syntagma.text.rewriter import KEEP, Rewriter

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
        return Expander(Rewriter.train(tokens, expansions, features, characters, rng))

    def __call__(self, tokens: Words, gaps: Ints) -> tuple[Ints, Words, Ints]:
        """Return the tokens' offsets among the words, the words, and the gap that follows each."""
        keys = self.rewriter.keys_of(tokens.types)
        asked = self.rewriter.may_change(keys)[tokens.ids].nonzero()[0]
        rules = self.rewriter.choose(keys[tokens.ids[asked]], _in_context(tokens, gaps, asked))
        chosen = rules.nonzero()[0]
        if not len(chosen):
            return np.arange(len(gaps) + 1), tokens, gaps
        multiwords, sizes = asked[chosen], np.ones(len(gaps), np.int64)
        parts, sizes[multiwords] = self._split(tokens.types[tokens.ids[multiwords]], rules[chosen])
        offsets = offsets_of(sizes)
        word_gaps = np.full(offsets[-1], INSIDE)
        word_gaps[offsets[1:] - 1] = gaps
        ids = tokens.ids.repeat(sizes)
        ids[(sizes > 1).repeat(sizes)] = parts.ids + len(tokens.types)
        features = np.concatenate((tokens.features, parts.features))
        return offsets, Words(tokens.types.extended(parts.types), features, ids), word_gaps

    def _split(self, tokens: Strings, rules: Ints) -> tuple[Words, Ints]:
        """Return the words of multiword tokens, and how many each has."""
        spelled = Strings.join(self.rewriter.apply(tokens, rules, np.full(len(rules), KEEP)), "\t")
        ends = (spelled.codes == ord("\t")).nonzero()[0]
        parts = Strings(spelled.codes, np.concatenate(((0,), ends[:-1] + 1)), ends).composed()
        sizes = ends.searchsorted(spelled.ends) - ends.searchsorted(spelled.starts)
        return Words.of(parts, self.rewriter.characters), sizes

    def pack(self) -> dict[str, Array]:
        return self.rewriter.pack()

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Expander":
        return Expander(Rewriter.unpack(arrays, characters))


def _in_context(tokens: Words, gaps: Ints, which: Ints) -> Hashes:
    out = np.empty((len(which), 1 + tokens.features.shape[1] + 2 * _SEEN), np.uint64)
    _features(tokens.features, tokens.ids, gaps == PARAGRAPH, which, out)
    return out


@kernel
def _features(features: Hashes, types: Ints, closes: Bools, which: Ints, out: Hashes) -> None:
    """Give some tokens a bias, their own features, and their form paired with those of each neighbour.

    At the edge of its paragraph, a token is its own neighbour. The last token `closes` one.
    """
    width = features.shape[1]
    for i in range(len(which)):
        token = which[i]
        own = types[token]
        before = own if closes[token - 1] else types[token - 1]
        after = own if closes[token] else types[token + 1]
        out[i, 0] = 0
        for f in range(width):
            out[i, 1 + f] = features[own, f]
        for f in range(_SEEN):
            out[i, 1 + width + f] = pair(features[own, 0], features[before, f] + np.uint64(1))
            out[i, 1 + width + _SEEN + f] = pair(features[own, 0], features[after, f])
