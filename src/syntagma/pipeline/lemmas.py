"""Lemmas: an edit rule and a casing, both chosen from the word's form and its tags."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Hashes, Ints
from syntagma.core.jit import kernel
from syntagma.core.model import nest, part_of
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import distinct
from syntagma.pipeline.words import Words
from syntagma.text.characters import Characters
from syntagma.text.features import pair
from syntagma.text.ranker import Choices, Ranker
from syntagma.text.rewriter import CASINGS, Rewriter

_BY_TAG = 7  # the features of a word alone that are paired with its whole tag


@dataclass(frozen=True, eq=False)
class Lemmatiser:
    """Its methods take the numbers of each word's tag and UPOS."""

    rewriter: Rewriter
    caser: Ranker

    @staticmethod
    def train(
        forms: Strings,
        lemmas: Strings,
        features: Hashes,
        tags: Ints,
        upos: Ints,
        characters: Characters,
        rng: np.random.Generator,
    ) -> "Lemmatiser":
        """Learn from words, given with their `features` under `TEMPLATES`."""
        features = with_tags(features, tags, upos)
        rewriter = Rewriter.train(forms, lemmas, features, characters, rng)
        rules = rewriter.best(forms, features)
        cased = [rewriter.apply(forms, rules, np.full(len(forms), casing)).hashes() for casing in CASINGS]
        correct = np.stack(cased, axis=1) == lemmas.hashes()[:, None]
        caser = Ranker.train(Choices.among(len(CASINGS), features), correct.ravel(), rng, bits=18)
        return Lemmatiser(rewriter, caser)

    def __call__(self, words: Words, tags: Ints, upos: Ints) -> tuple[Strings, Ints]:
        """Return each word's lemma, and the rule that made it. Each distinct form and tag is worked once."""
        firsts, ids = distinct((tags * len(words.types) + words.ids).view(np.uint64))
        types = words.ids[firsts]
        forms, features = words.types[types], with_tags(words.features[types], tags[firsts], upos[firsts])
        rules = self.rewriter.best(forms, features)
        lemmas = self.rewriter.apply(forms, rules, self.caser.among(len(CASINGS), features))
        return lemmas.composed()[ids], rules[ids]

    def pack(self) -> dict[str, Array]:
        return nest(rules=self.rewriter.pack(), case=self.caser.pack())

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Lemmatiser":
        return Lemmatiser(
            Rewriter.unpack(part_of(arrays, "rules"), characters), Ranker.unpack(part_of(arrays, "case"))
        )


def with_tags(features: Hashes, tags: Ints, upos: Ints) -> Hashes:
    """Return all that the rankers know of words, given their features under `TEMPLATES`."""
    out = np.empty((len(features), 2 + _BY_TAG + features.shape[1] + 2), np.uint64)
    _with_tags(features, tags, upos, out)
    return out


@kernel
def _with_tags(features: Hashes, tags: Ints, upos: Ints, out: Hashes) -> None:
    """A word alone has a bias, its features, and its form paired with its shape.

    The first two of those stand as they are, the first few are paired with its tag, and all with its UPOS.
    """
    width = features.shape[1]
    for w in range(len(features)):
        out[w, 0], out[w, 1], cased = 0, features[w, 0], pair(features[w, 0], features[w, 1])
        for f in range(width + 2):
            alone = np.uint64(0) if f == 0 else features[w, f - 1] if f <= width else cased
            if f < _BY_TAG:
                out[w, 2 + f] = pair(alone, tags[w] + 1)
            out[w, 2 + _BY_TAG + f] = pair(alone, -1 - upos[w])
