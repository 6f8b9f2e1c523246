"""The weight of each symbol over no words at all, which is the same at every place in a sentence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from syntagma.core.errors import SyntagmaError
from syntagma.formats.grammars import Rule
from syntagma.grammar.cycles import SUM, Graph, chains, is_cyclic, knots
from syntagma.grammar.symbols import cheapest, word_count

_LARGEST = 10**60  # of a count, and of an exact denominator
_STEPS = 200  # of Newton's method, which gains at least a bit in each

Ways = dict[str, list[Rule]]


def best_empties(rules: Sequence[Rule], logs: Sequence[float]) -> dict[str, float]:
    """Return the log weight of the best empty derivation of each symbol that has one."""
    if all(rule.body for rule in rules):
        return {}
    wordless = [number for number, rule in enumerate(rules) if not word_count(rule)]
    costs = cheapest([rules[number] for number in wordless], [-logs[number] for number in wordless])
    return {symbol: -cost for symbol, cost in costs.items()}


def total_empties(rules: Sequence[Rule], *, counting: bool = False) -> dict[str, Any]:
    """Return each such symbol's probability of being empty, or with `counting`, its number of ways.

    A probability is a Fraction, or a float if it is irrational or too long to keep.

    >>> total_empties([Rule("A", ("A", "A"), Fraction(3, 4)), Rule("A", (), Fraction(1, 4))])
    {'A': Fraction(1, 3)}
    """
    nullable = best_empties(rules, [0] * len(rules))
    ways: Ways = defaultdict(list)
    for rule in rules if nullable else ():
        if all(item in nullable for item in rule.body):
            ways[rule.head].append(rule._replace(probability=None) if counting else rule)
    graph = {head: dict.fromkeys(item for rule in own for item in rule.body) for head, own in ways.items()}
    values: dict[str, Any] = {}
    for knot in knots(graph):
        if not is_cyclic(knot, graph):
            values[knot[0]] = _manageable(knot[0], _total(ways[knot[0]], values))
        elif counting:
            values |= dict.fromkeys(knot, math.inf)
        else:
            values |= _least_solution({symbol: ways[symbol] for symbol in knot}, values)
    return values


def _term(rule: Rule, values: dict[Any, Any], without: int = -1) -> Any:
    factors = (values[item] for at, item in enumerate(rule.body) if at != without)
    return math.prod(factors, start=rule.probability or 1)


def _total(rules: list[Rule], values: dict[str, Any]) -> Any:
    return sum(_term(rule, values) for rule in rules)


def _manageable(symbol: str, value: Any) -> Any:
    """Each level of rules such as A -> B B can double the digits."""
    if isinstance(value, int) and value > _LARGEST:
        raise SyntagmaError(f"{symbol} can be empty in over {_LARGEST:.0e} ways. Remove some empty rules.")
    return float(value) if isinstance(value, Fraction) and value.denominator > _LARGEST else value


def _least_solution(ways: Ways, known: dict[str, Any]) -> dict[str, Any]:
    """Solve x = f(x) by Newton's method from 0, with exact residuals (Etessami and Yannakakis, 2009)."""
    below = {item: known.get(str(item)) for own in ways.values() for rule in own for item in rule.body}
    values: dict[Any, Any] = below | dict.fromkeys(ways, Fraction(0))
    for _ in range(_STEPS):
        slopes: Graph = {
            head: {None: float(_total(own, values) - values[head])} for head, own in ways.items()
        }
        for rule in (rule for own in ways.values() for rule in own):
            for at, item in enumerate(rule.body):
                if item in ways:
                    SUM.add(slopes[rule.head], item, float(_term(rule, values, at)))
        steps = {head: row[None] for head, row in chains(slopes, SUM).items()}
        if not all(map(math.isfinite, steps.values())):
            cause = f"the probability that {next(iter(ways))} is empty has no finite sum"
            raise SyntagmaError(f"{cause}. Make its rules' probabilities come to at most 1.")
        values |= {head: values[head] + Fraction(step) for head, step in steps.items()}
        if all(step <= 1e-14 * values[head] for head, step in steps.items()):
            break
    guess = values | {head: values[head].limit_denominator(10**12) for head in ways}
    sums = {head: _total(own, guess) for head, own in ways.items()}
    exact = all(isinstance(total, Fraction) and total == guess[head] for head, total in sums.items())
    return {head: guess[head] if exact else float(values[head]) for head in ways}
