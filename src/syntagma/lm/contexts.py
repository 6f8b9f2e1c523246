"""What a model knows of one history: the whole next-word distribution, and exact probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles
from syntagma.lm.lookup import PRIOR, SPARE, TOTAL, VALUE, WORD, Nodes, shares
from syntagma.lm.smoothing import Smoothing
from syntagma.lm.trie import reals


class Term(NamedTuple):
    """One order's part in a word's probability, exactly."""

    context: "Context"
    occurrences: int
    discount: Fraction
    own: Fraction
    weight: Fraction
    probability: Fraction


@dataclass(frozen=True, eq=False)
class Context:
    """The last n - 1 words of a history, and the n-grams that continue them."""

    n: int
    node: Nodes
    children: Nodes
    smoothing: Smoothing | None  # None for ARPA

    @cached_property
    def words(self) -> Array:
        """The ids of the words that follow, in order."""
        return self.children[:, WORD].astype(np.int64)

    @property
    def total(self) -> int:
        """The sum of their counts, pruned ones included."""
        return int(self.node[TOTAL])

    @property
    def spare(self) -> float:
        """The count that they give up, or ARPA's log10 back-off weight."""
        return float(reals(self.node)[SPARE])

    def value_of(self, word: int) -> Nodes:
        """Return the VALUE of this word's n-gram, in an array that is empty if there is none."""
        return self.children[slice(*self.words.searchsorted([word, word + 1])), VALUE]

    def shares(self) -> tuple[Doubles, float]:
        """Return the own part of each word that follows, and the weight of the order below."""
        values = self.children[:, VALUE]
        if self.smoothing is None:
            return 10 ** reals(values).astype(np.float64), 10 ** min(self.spare, 300)
        row = self.smoothing.floats[self.n]
        return shares(values, row[np.minimum(values, 3)], self.spare, self.total, float(row[PRIOR]))

    @cached_property
    def kinds(self) -> list[int]:
        """How many of the words have a count of 1, of 2, and of more."""
        return list(np.bincount(np.minimum(self.children[:, VALUE], 3), minlength=4)[1:].tolist())

    @cached_property
    def pruned(self) -> int:
        """The part of the total that is of n-grams no longer listed."""
        return self.total - int(self.children[:, VALUE].sum(dtype=np.int64))

    def term(self, word: int, lower: Fraction) -> Term:
        """Work out a word's probability here, from that of the order below."""
        assert self.smoothing is not None
        discounts, count = self.smoothing.discounts[self.n - 1], int(self.value_of(word).sum())
        spare = self.pruned + sum(kind * each for kind, each in zip(self.kinds, discounts, strict=True))
        discount = discounts[min(count, 3) - 1] if count else Fraction(0)
        own, weight = shares(count, discount, spare, self.total, self.smoothing.prior(self.n))
        return Term(self, count, discount, own, weight, own + weight * lower)


def terms_of(contexts: list[Context], word: int, uniform: Fraction) -> Iterator[Term]:
    """Yield each order's term, from the lowest up."""
    for context in contexts:
        yield (term := context.term(word, uniform))
        uniform = term.probability


def spread(contexts: list[Context], lowest: Doubles, out: Array) -> None:
    """Write every word's probability, given that below these contexts."""
    parts, scale = [], 1.0
    for context in reversed(contexts):
        own, weight = context.shares()
        parts.append((context, own * scale))
        scale *= weight
    np.multiply(lowest, scale, out=out, casting="same_kind")
    for context, part in reversed(parts):
        out[context.words] = part if context.smoothing is None else out[context.words] + part
