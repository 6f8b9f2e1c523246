"""Which reading of the chart answers which question about a sentence's terminals."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Ints
from syntagma.formats.grammars import Rule
from syntagma.grammar.chart import LOG_MAX, LOG_SUM, MODULAR_SUM, PLAIN_SUM, derivations, fill
from syntagma.grammar.cycles import BEST, SUM
from syntagma.grammar.empties import best_empties, total_empties
from syntagma.grammar.network import Layout, Network, Nodes

_LEAST_COST = 1e-10  # of a rule, so that no cycle is free; without probabilities, each costs 1
_SMALLEST = 1e-280  # a sum above this has lost nothing that matters to underflow


class ChartParser:
    """Parses with rules that are distinct and possible. Each weighting is laid out when first needed."""

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        self.rules, self.nodes, self.start = rules, Nodes(rules, start), start

    @cached_property
    def logs(self) -> list[float]:
        """Each rule's log probability, or 0."""
        shares = (rule.probability or 1 for rule in self.rules)
        return [math.log(share.numerator) - math.log(share.denominator) for share in shares]

    @cached_property
    def best(self) -> Layout:
        """The weights, already logs, by which derivations are ranked."""
        pairs = zip(self.rules, self.logs, strict=True)
        logs = [-1.0 if rule.probability is None else min(log, -_LEAST_COST) for rule, log in pairs]
        return Layout(self.nodes, logs, best_empties(self.rules, logs), BEST)

    @cached_property
    def counting(self) -> Layout:
        """The weights whose sums count derivations."""
        return Layout(self.nodes, [1] * len(self.rules), total_empties(self.rules, counting=True), SUM)

    @cached_property
    def summing(self) -> Layout:
        """The weights whose sums are inside probabilities."""
        empties = {symbol: float(value) for symbol, value in total_empties(self.rules).items()}
        return Layout(self.nodes, [float(rule.probability or 1) for rule in self.rules], empties, SUM)

    @cached_property
    def exact(self) -> Layout:
        """The same as fractions, or as floats where they are irrational."""
        return Layout(self.nodes, [rule.probability for rule in self.rules], total_empties(self.rules), SUM)

    def _total(self, layout: Layout, network: Network, words: Ints, reading: int, modulus: int = 0) -> Any:
        """Return the value of the start symbol over all the words, or None."""
        if not words.all():
            return None
        return fill(network, words, reading, modulus).value(layout.slot(self.start), 0, len(words))

    def parses(self, words: Ints) -> Iterator[list[int]]:
        """Return the derivations of a sentence, best first, each as the numbers of its rules."""
        root = self.best.slot(self.start), 0, len(words)
        if not words.all() or (chart := fill(self.best.floats, words, LOG_MAX)).value(*root) is None:
            return iter(())
        found = derivations(self.best.ways, chart, *root)
        return ([choice[0] for choice in choices if choice[0] >= 0] for choices in found)

    def accepts(self, words: Ints) -> bool:
        """Say whether a sentence has a parse."""
        return self._total(self.best, self.best.floats, words, LOG_MAX) is not None

    def probability(self, words: Ints) -> float:
        """Return the inside probability of a sentence."""
        return self._total(self.summing, self.summing.floats, words, PLAIN_SUM) or 0.0

    def log_probability(self, words: Ints) -> float:
        """Sum in plain doubles, which is fast, and again in logs if they may have underflowed."""
        if (total := self.probability(words)) > _SMALLEST:
            return math.log(total)
        log = self._total(self.summing, self.summing.logs, words, LOG_SUM)
        return -math.inf if log is None else float(log)

    def count(self, words: Ints) -> int | float:
        """Count in doubles. Past 2⁵³, count modulo several numbers, and join the remainders."""
        layout, total = self.counting, partial(self._total, self.counting)
        if (rough := total(layout.floats, words, PLAIN_SUM) or 0) < 2**53:
            return int(rough)
        if rough == math.inf and total(layout.logs, words, LOG_MAX) == math.inf:
            return math.inf  # a parse goes round a cycle; otherwise the doubles only overflowed
        log = math.log(rough) if rough < math.inf else total(layout.logs, words, LOG_SUM)
        count, product, modulus = 0, 1, 2**25
        while math.log(product) < log + 1:
            if math.gcd(modulus := modulus - 1, product) == 1:
                network = layout.network.map(partial(_remainders, modulus))
                remainder = int(total(network, words, MODULAR_SUM, modulus) or 0)
                count += product * ((remainder - count) * pow(product, -1, modulus) % modulus)
                product *= modulus
        return count


def _remainders(modulus: int, counts: Array) -> Array:
    """An infinite weight has no part in a finite count, so any number will do for it."""
    return np.asarray(np.where(counts == math.inf, 0, counts) % modulus, np.float64)
