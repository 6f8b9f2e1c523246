"""Chomsky normal form: every rule gives two symbols or one word, and only a new start may be empty.

Each sentence keeps its probability. Trees that differ only in unit or empty rules become one.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from syntagma.formats.grammars import Body, Rule, Terminal
from syntagma.grammar.cycles import BEST, SUM, Graph, chains
from syntagma.grammar.empties import best_empties, total_empties
from syntagma.grammar.symbols import cheapest, symbols_of


def chomsky(rules: Sequence[Rule], start: str, weighted: bool, units: bool = False) -> tuple[list[Rule], str]:
    """Split long rules from the right, then remove empty rules and, unless `units`, unit rules."""
    taken = {start, *symbols_of(rules)[0]}
    fresh = (name for number in count(1) if (name := f"X{number}") not in taken)
    short = list(_split(rules, fresh, Fraction(1) if weighted else None))
    empties: dict[str, Any] = total_empties(short) if weighted else best_empties(short, [0] * len(short))
    worded = _worded(short, empties)

    # A symbol now stands for its derivations that have words, so its rules are divided by their share.
    empty: dict[Any, Fraction] = {symbol: Fraction(value) for symbol, value in empties.items()}
    ring = SUM if weighted else BEST
    graph: Graph = {}  # its sources are symbols, for unit rules, and the right sides of all others
    for head, body, probability in short:
        for kept, dropped in _omissions(body):
            if all(item in empty for item in dropped) and all(
                item in worded or item not in empty for item in kept
            ):
                shares = [
                    *(empty[item] for item in dropped),
                    *(1 - empty[item] for item in kept if item in empty),
                ]
                weight = (
                    math.prod(shares, start=probability) / (1 - empty.get(head, 0)) if probability else 0.0
                )
                is_unit = not units and len(kept) == 1 and isinstance(kept[0], str)
                ring.add(graph.setdefault(head, {}), kept[0] if is_unit else kept, weight)
    bodies = chains(graph, ring)
    if start in empty:
        new = next(name for zeros in count(1) if (name := start + "0" * zeros) not in taken)
        own = {body: weight * (1 - empty[start]) for body, weight in bodies.get(start, {}).items()}
        start, bodies = new, {new: own | {(): empty[start]}} | bodies
    normal = [
        Rule(head, body, Fraction(weight) if weighted else None)
        for head, row in bodies.items()
        for body, weight in row.items()
        if isinstance(body, tuple) and math.isfinite(weight)  # or the chain ends in a dead symbol
    ]
    if all(rule.head != start for rule in normal):  # it derives nothing, but a file must give it a rule
        normal.append(Rule(start, (start, start), Fraction(1) if weighted else None))
    return normal, start


def _split(rules: Sequence[Rule], fresh: Iterator[str], certain: Fraction | None) -> Iterator[Rule]:
    """Give a symbol of its own to each word in a longer rule, and to each distinct ending."""
    names: dict[Body, str] = {}

    def symbol_for(body: Body) -> str:
        if body not in names:
            names[body] = next(fresh)
        return names[body]

    for head, body, probability in rules:
        if len(body) > 1:
            *rest, last = (symbol_for((item,)) if isinstance(item, Terminal) else item for item in body)
            while len(rest) > 1:
                last = symbol_for((rest.pop(), last))
            body = (rest[0], last)
        yield Rule(head, body, probability)
    yield from (Rule(name, body, certain) for body, name in names.items())


def _omissions(body: Body) -> list[tuple[Body, Body]]:
    """Return each way to keep some of a short rule, with what it drops."""
    halves = [(body[:1], body[1:]), (body[1:], body[:1])] if len(body) == 2 else []
    return [(body, ()), *halves] if body else []


def _worded(rules: Sequence[Rule], nullable: dict[str, Any]) -> set[str]:
    """Return the symbols that can derive at least one word."""
    shortened = [
        Rule(head, kept)
        for head, body, _ in (rules if nullable else ())
        for kept, dropped in _omissions(body)
        if all(item in nullable for item in dropped)
    ]
    return set(cheapest(shortened, [0] * len(shortened)))
