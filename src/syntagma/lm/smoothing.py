"""How counts become probabilities. Every method is `lookup.shares`, with its own discounts and priors.

>>> [str(discount) for discount in modified_discounts([40, 10, 5, 2])]
['2/3', '1', '29/15']
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.model import require
from syntagma.lm.lookup import FLAT, INTERPOLATED, PRIOR

METHODS = ("kneser-ney", "mle", "add-k", "dirichlet")

Discounts = tuple[Fraction, ...]  # of counts 1, 2, and 3 or more
NO_DISCOUNTS: Discounts = (Fraction(0),) * 3
FALLBACK, SINGLE_FALLBACK = (Fraction(1, 2), Fraction(1), Fraction(3, 2)), (Fraction(3, 4),) * 3


def single_discount(tallies: Sequence[int]) -> Discounts | None:
    """Estimate one discount from the numbers of n-grams counted once and twice (Ney et al. 1994)."""
    once, twice = tallies[:2]
    return (Fraction(once, once + 2 * twice),) * 3 if once and twice else None


def modified_discounts(tallies: Sequence[int]) -> Discounts | None:
    """Estimate three from those counted 1 to 4 times (Chen and Goodman 1998), if they allow it."""
    if not (tallies[2] and (single := single_discount(tallies))):
        return None
    discounts = tuple(k - (k + 1) * single[0] * tallies[k] / tallies[k - 1] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else None


@dataclass(frozen=True)
class Smoothing:
    """The numbers of one model's method. Sequences have an item for each order, from 1."""

    method: str
    outcomes: int  # what the lowest level spreads its probability over
    closed: bool  # whether an unknown word is impossible
    joint: bool
    pseudocount: Fraction
    discounts: Sequence[Discounts]
    tallies: Sequence[Sequence[int]]  # what discounts were estimated from, if they were
    fallback: Sequence[int]  # the orders at which that failed

    @property
    def mode(self) -> int:
        """How the orders combine."""
        return FLAT if self.pseudocount else INTERPOLATED

    def prior(self, n: int) -> Fraction:
        """Return the pseudocounts that one context of an n-gram gets, over all its outcomes."""
        return self.pseudocount * Fraction(self.outcomes) ** (
            len(self.discounts) - n + 1 if self.joint else 1
        )

    def uniform(self, end: bool) -> list[Fraction]:
        """Return the lowest level's probability of UNKNOWN, of START, of END and of any other word."""
        return [Fraction(is_outcome, self.outcomes) for is_outcome in (not self.closed, False, end, True)]

    @cached_property
    def floats(self) -> Doubles:
        """For each order from 0, the discounts of counts 0 to 3, and then the prior."""
        rows = [(0, *discounts, self.prior(n)) for n, discounts in enumerate(self.discounts, 1)]
        return np.array([(0,) * (PRIOR + 1), *rows], np.float64)

    def rule(self, end: bool) -> Doubles:
        """Return all these numbers as the kernels take them."""
        rule = self.floats.copy()
        rule[0, :PRIOR] = self.uniform(end)
        return rule

    def describe(self) -> dict[str, Any]:
        """Return what `info` shows."""
        shown: dict[str, Any] = {"method": self.method, "outcomes": self.outcomes, "closed": self.closed}
        if self.method == "kneser-ney":
            discounts = {str(n): list(map(float, row)) for n, row in enumerate(self.discounts, 1)}
            return shown | {"discounts": discounts, "fallback_orders": list(self.fallback)}
        shown |= {"pseudocount": str(self.pseudocount)} if self.pseudocount else {}
        return shown | ({"joint": self.joint} if self.method == "dirichlet" else {})

    def pack(self) -> dict[str, Any]:
        """Return JSON values, with fractions as strings."""
        discounts = [list(map(str, row)) for row in self.discounts]
        return asdict(self) | {"pseudocount": str(self.pseudocount), "discounts": discounts}

    @staticmethod
    def unpack(settings: dict[str, Any], order: int) -> "Smoothing":
        """Undo `pack`."""
        discounts = [tuple(map(Fraction, row)) for row in settings["discounts"]]
        require([len(row) for row in discounts] == [3] * order, "three discounts for each order")
        require(settings["method"] in METHODS and settings["outcomes"] > 0, "a method and its outcomes")
        exact: dict[str, Any] = {"pseudocount": Fraction(settings["pseudocount"]), "discounts": discounts}
        return Smoothing(**settings | exact)
