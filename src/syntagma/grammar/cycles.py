"""Sums over all the chains of a graph that may have cycles, such as that of a grammar's unary rules.

A graph maps each node to its sources and their weights, and stands for x[a] = Σ graph[a][b] × x[b].
Gaussian elimination, which needs no subtraction (Lehmann, 1977), turns it into a graph without cycles.

>>> from fractions import Fraction
>>> half = Fraction(1, 2)
>>> chains({"A": {"B": half, "x": half}, "B": {"A": Fraction(2, 5)}}, SUM)["A"]
{'x': Fraction(5, 8)}
"""

import math
import operator
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from syntagma.core.errors import SyntagmaError

MOST_FILL = 5_000_000  # products in eliminating one knot of cycles

Graph = dict[Any, dict[Any, Any]]


class Semiring(NamedTuple):
    """How weights combine. `star(w)` is the sum over going round a cycle any number of times."""

    plus: Callable[[Any, Any], Any]
    times: Callable[[Any, Any], Any]
    star: Callable[[Any], Any]
    one: Any

    def add(self, row: dict[Any, Any], key: Hashable, weight: Any) -> None:
        """Add a weight to an entry, which may be new."""
        row[key] = self.plus(row[key], weight) if key in row else weight


# With weights of 1, SUM counts, and any cycle gives infinity. BEST takes logs, and a cycle never gains.
SUM = Semiring(operator.add, operator.mul, lambda w: 1 / (1 - w) if w < 1 else math.inf, 1)
BEST = Semiring(max, operator.add, lambda _: 0.0, 0.0)


@dataclass(frozen=True)
class Inlet:
    """Gathers what reaches a node on a cycle before the cycles are gone round."""

    node: Any


def unrolled(graph: Graph, ring: Semiring) -> Graph:
    """Return a graph with the same sums, in which each node comes after its sources.

    Each node on a cycle gains an `Inlet`, to which anything from outside the graph must be added.
    """
    result: Graph = {}
    for knot in knots(graph):
        if is_cyclic(knot, graph):
            result |= _eliminated(knot, graph, ring)
        else:
            result[knot[0]] = graph[knot[0]]
    return result


def chains(graph: Graph, ring: Semiring) -> Graph:
    """Return, for each node, the total weight of the chains from each source that is not itself a node."""
    totals: Graph = {}
    for node, sources in unrolled(graph, ring).items():
        row = totals[node] = {}
        for source, weight in sources.items():
            for origin, earlier in totals.get(source, {source: ring.one}).items():
                ring.add(row, origin, ring.times(weight, earlier))
    return {node: totals[node] for node in graph}


def _eliminated(knot: list[Any], graph: Graph, ring: Semiring) -> Graph:
    users: Graph = {node: {} for node in knot}
    inlets: Graph = {node: {} for node in knot}
    rows: Graph = {node: {} for node in knot}
    for node in knot:
        for source, weight in graph[node].items():
            (rows if source in users else inlets)[node][source] = weight
            users.get(source, {})[node] = None
    order, work = sorted(knot, key=lambda node: len(rows[node]) * len(users[node])), 0
    solved: Graph = {}
    for node in order:  # x[node] = star × (its inlet + Σ row[later] × x[later])
        row = rows.pop(node)
        star = ring.star(row.pop(node)) if node in row else ring.one
        row = {later: ring.times(star, weight) for later, weight in row.items()}
        for user in filter(rows.__contains__, users[node]):
            weight = rows[user].pop(node)
            inlets[user][Inlet(node)] = ring.times(weight, star)
            for later, onward in row.items():
                ring.add(rows[user], later, ring.times(weight, onward))
                users[later][user] = None
            if (work := work + len(row)) > MOST_FILL:
                cause = (
                    f"unary and empty rules tie {len(knot):,} symbols and parts of rules into dense cycles"
                )
                raise SyntagmaError(f"{cause}, which is too many to sum over. Remove some of those rules.")
        solved[node] = {Inlet(node): star} | row
    return {Inlet(node): inlets[node] for node in order} | {node: solved[node] for node in reversed(order)}


def is_cyclic(knot: list[Any], graph: Mapping[Any, Collection[Any]]) -> bool:
    """Say whether one of a graph's `knots` has a cycle."""
    return len(knot) > 1 or knot[0] in graph[knot[0]]


def knots(graph: Mapping[Any, Collection[Any]]) -> Iterator[list[Any]]:
    """Yield the strongly connected components, each after those of its sources (Tarjan, 1972).

    >>> list(knots({"a": "bz", "b": "c", "c": "b"}))
    [['b', 'c'], ['a']]
    """
    low: dict[Any, float] = {}  # the lowest place on `path` that a node reaches; infinite once it is yielded
    path: list[Any] = []
    calls: list[tuple[Any, int, Iterator[Any]]] = [(None, -1, iter(graph))]
    while calls:
        node, place, sources = calls[-1]
        for source in sources:
            if source in graph and source not in low:
                calls.append((source, len(path), iter(graph[source])))
                low[source] = len(path)
                path.append(source)
                break
        else:
            calls.pop()
            if calls:
                low[node] = min([low[node], *(low[source] for source in graph[node] if source in low)])
                if low[node] == place:
                    knot, path[place:] = path[place:], []
                    low.update(dict.fromkeys(knot, math.inf))
                    yield knot
