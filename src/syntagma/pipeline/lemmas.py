"""Lemmas: an edit rule and a casing, both chosen from the word's form and its tags."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Hashes, Ints
from syntagma.core.model import nest, part_of
from syntagma.core.strings import Strings
from syntagma.text.characters import Characters
from syntagma.text.features import combine
from syntagma.text.ranker import Choices, Ranker
from syntagma.text.rewriter import CASINGS, Rewriter


@dataclass(frozen=True, eq=False)
class Lemmatiser:
    """Its methods take each word's `features` under `TEMPLATES`, and the numbers of its tag and UPOS."""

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
        features = with_tags(features, tags, upos)
        rewriter = Rewriter.train(forms, lemmas, features, characters, rng)
        rules = rewriter.choose(forms, features)
        cased = [rewriter.apply(forms, rules, np.full(len(forms), casing)).hashes() for casing in CASINGS]
        correct = np.stack(cased, axis=1) == lemmas.hashes()[:, None]
        return Lemmatiser(rewriter, Ranker.train(Choices.among(len(CASINGS), features), correct.ravel(), rng))

    def __call__(self, forms: Strings, features: Hashes, tags: Ints, upos: Ints) -> Strings:
        """Return each word's lemma. The work is done once for each distinct form and tag."""
        _, first, which = np.unique(combine(forms.hashes(), tags), return_index=True, return_inverse=True)
        forms, features = forms[first], with_tags(features[first], tags[first], upos[first])
        casings = self.caser.choose(Choices.among(len(CASINGS), features))
        return self.rewriter.apply(forms, self.rewriter.choose(forms, features), casings).composed()[which]

    def rules(self, forms: Strings, features: Hashes, tags: Ints, upos: Ints) -> Ints:
        """Return the edit rule that makes each word's lemma."""
        return self.rewriter.choose(forms, with_tags(features, tags, upos))

    def pack(self) -> dict[str, Array]:
        return nest(rules=self.rewriter.pack(), case=self.caser.pack())

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Lemmatiser":
        return Lemmatiser(
            Rewriter.unpack(part_of(arrays, "rules"), characters), Ranker.unpack(part_of(arrays, "case"))
        )


def with_tags(features: Hashes, tags: Ints, upos: Ints) -> Hashes:
    alone = np.hstack(
        [np.zeros((len(features), 1), np.uint64), features, combine(features[:, :1], features[:, 1:2])]
    )
    return np.hstack(
        [alone[:, :2], combine(alone[:, :7], tags[:, None] + 1), combine(alone, -1 - upos[:, None])]
    )
