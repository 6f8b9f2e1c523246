"""Multiword tokens: rewrite a token as its words with tabs between, so that `del` becomes `de⇥el`."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Hashes, Ints, neighbours_in_group, offsets_of
from syntagma.core.strings import Strings
from syntagma.text.characters import Characters
from syntagma.text.features import combine
from syntagma.text.rewriter import KEEP, Rewriter


@dataclass(frozen=True, eq=False)
class Expander:
    """Its methods take tokens, their `features` under `TEMPLATES`, and the offsets of their paragraphs."""

    rewriter: Rewriter

    @staticmethod
    def train(
        tokens: Strings,
        features: Hashes,
        paragraphs: Ints,
        expansions: Strings,
        characters: Characters,
        rng: np.random.Generator,
    ) -> "Expander":
        features = _in_context(features, neighbours_in_group(paragraphs))
        return Expander(Rewriter.train(tokens, expansions, features, characters, rng))

    def __call__(self, tokens: Strings, features: Hashes, paragraphs: Ints) -> tuple[Ints, Strings, Ints]:
        """Return which tokens are multiword tokens, their words, and each one's offsets among those words."""
        rules = self.rewriter.choose(tokens, _in_context(features, neighbours_in_group(paragraphs)))
        which = rules.nonzero()[0]
        spelled = Strings.join(
            self.rewriter.apply(tokens[which], rules[which], np.full(len(which), KEEP)), "\t"
        )
        ends = (spelled.codes == ord("\t")).nonzero()[0]
        words = Strings(spelled.codes, np.append(0, ends + 1)[:-1], ends)
        return which, words.composed(), ends.searchsorted(offsets_of(spelled.lengths))

    def pack(self) -> dict[str, Array]:
        return self.rewriter.pack()

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Expander":
        return Expander(Rewriter.unpack(arrays, characters))


def _in_context(features: Hashes, neighbours: Ints) -> Hashes:
    """Add a bias, and the form paired with the form, shape and endings of each neighbour."""
    before, after = features[neighbours[:, 0], :4] + np.uint64(1), features[neighbours[:, 2], :4]
    bias = np.zeros((len(features), 1), np.uint64)
    return np.hstack([bias, features, combine(features[:, :1], np.hstack([before, after]))])
