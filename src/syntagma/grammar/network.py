"""A grammar as the arrays that the chart kernel reads.

Rules share their beginnings: `Det Adj N` is a node made of the nodes `Det Adj` and `N`, whichever rules
it occurs in. A rule then *lifts* the node of its right side to its head, over the same words, and so does
a pair whose other half is empty. With their cycles unrolled, lifts order all nodes into *slots*, such that
one pass over a cell completes it. No rule is changed, so derivations are the user's own.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Ints, offsets_of
from syntagma.decode.exact import log
from syntagma.formats.grammars import Rule, Terminal
from syntagma.grammar.cycles import Graph, Inlet, Semiring, unrolled
from syntagma.grammar.symbols import symbols_of


class Nodes:
    """Node 0 is the empty right side. Then come the terminals, the non-terminals, and the pairs."""

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        self.symbols, terminals = symbols_of([Rule(start, ()), *rules])
        items: list[str | Terminal] = [*terminals, *self.symbols]
        self.numbers = numbers = {item: node for node, item in enumerate(items, 1)}
        self.words = {terminal.word: numbers[terminal] for terminal in terminals}
        self.first_symbol, self.first_pair = len(terminals) + 1, len(items) + 1
        self.pairs: dict[tuple[int, int], int] = {}
        self.heads, self.bodies = [numbers[rule.head] for rule in rules], []
        for _, body, _ in rules:
            node = numbers[body[0]] if body else 0
            for item in body[1:]:
                node = self.pairs.setdefault((node, numbers[item]), self.first_pair + len(self.pairs))
            self.bodies.append(node)


class Network(NamedTuple):
    """What filling a chart needs. Terminals keep their node's number as their slot."""

    first_symbol: int  # slots below this hold no more than one word
    lifts: Array  # slot s is lifted to targets[lifts[s] : lifts[s + 1]], all of them later slots
    targets: Array
    weights: Array
    pairs: Array  # slot s is the left half of made[pairs[s] : pairs[s + 1]]
    made: Array
    wanted: Array  # the column of each of those pairs' right half
    columns: Array  # by slot: a number for each non-terminal, node on a cycle and right half; else -1
    rooms: Array  # column c is the right half of rooms[c + 1] - rooms[c] pairs
    empty_slots: Array  # the cell of no words
    empty_values: Array

    def map(self, function: Callable[[Array], Array]) -> "Network":
        """Return the same network with other numbers."""
        return self._replace(weights=function(self.weights), empty_values=function(self.empty_values))


class Ways(NamedTuple):
    """What reading derivations from a chart needs: the grammar with its cycles as they were."""

    first_symbol: int
    lefts: Array  # by slot: the halves of a pair, else -1
    rights: Array
    uses: Array  # slot s is the right side of rules[uses[s] : uses[s + 1]]
    rules: Array
    heads: Array
    weights: Array


class Layout:
    """The slots of a grammar's nodes, and its network under one weighting, as arrays of objects."""

    def __init__(
        self, nodes: Nodes, weights: Sequence[Any], empties: Mapping[str, Any], ring: Semiring
    ) -> None:
        self.nodes, self.weights = nodes, weights
        empty = {0: ring.one} | {nodes.numbers[symbol]: value for symbol, value in empties.items()}
        lifts = unrolled(_lifts(nodes, weights, empty, ring), ring)
        size = nodes.first_pair + len(nodes.pairs)
        order = [*(node for node in range(size) if node not in lifts), *lifts]
        slot_of = {node: slot for slot, node in enumerate(order)}
        self.slots = slots = np.array([slot_of[node] for node in range(size)])
        inlets = slots.copy()
        for inlet in lifts:
            if isinstance(inlet, Inlet):
                inlets[inlet.node] = slot_of[inlet]

        self.halves = slots[np.array(list(nodes.pairs), np.int64).reshape(-1, 2).T]
        kept = slots[nodes.first_symbol : nodes.first_pair], slots[inlets != slots], self.halves[1]
        named = np.unique(np.concatenate(kept))
        columns = np.full(len(order), -1, np.int32)
        columns[named] = np.arange(len(named))
        wanted, (pairs, by_left) = columns[self.halves[1]], _grouped(self.halves[0], len(order))
        sources = np.array([slot_of[source] for row in lifts.values() for source in row], np.int64)
        targets = np.arange(len(order) - len(lifts), len(order)).repeat([len(row) for row in lifts.values()])
        offsets, by_source = _grouped(sources, len(order))
        by_slot = sorted(empty, key=slot_of.__getitem__)
        self.network = Network(
            nodes.first_symbol,
            offsets,
            _small(targets[by_source]),
            np.array([weight for row in lifts.values() for weight in row.values()], object)[by_source],
            pairs,
            _small(inlets[nodes.first_pair :][by_left]),
            _small(wanted[by_left]),
            columns,
            _grouped(wanted, len(named))[0],
            _small(slots[by_slot]),
            np.array([empty[node] for node in by_slot], object),
        )

    def slot(self, symbol: str) -> int:
        """Return a symbol's slot. It is the same under every weighting."""
        return int(self.slots[self.nodes.numbers[symbol]])

    @cached_property
    def floats(self) -> Network:
        """The network in doubles."""
        return self.network.map(lambda weights: weights.astype(np.float64))

    @cached_property
    def logs(self) -> Network:
        """The network in the logs of its weights."""
        return self.floats.map(log)

    @cached_property
    def ways(self) -> Ways:
        """The ways of making each node."""
        nodes, size = self.nodes, len(self.network.columns)
        halves = np.full((2, size), -1)
        halves[:, self.slots[nodes.first_pair :]] = self.halves
        uses, rules = _grouped(self.slots[nodes.bodies], size)
        heads, weights = self.slots[nodes.heads][rules], np.array(self.weights, np.float64)[rules]
        return Ways(nodes.first_symbol, halves[0], halves[1], uses, rules, heads, weights)


def _lifts(nodes: Nodes, weights: Sequence[Any], empty: dict[int, Any], ring: Semiring) -> Graph:
    """Return each node's sources over the same words, and add the pairs that may be empty to `empty`."""
    graph: Graph = defaultdict(dict)
    for head, body, weight in zip(nodes.heads, nodes.bodies, weights, strict=True):
        if body:
            graph[head][body] = weight
    for (left, right), pair in nodes.pairs.items():
        for kept, dropped in ((left, right), (right, left)):
            if dropped in empty:
                ring.add(graph[pair], kept, empty[dropped])
        if left in empty and right in empty:
            empty[pair] = ring.times(empty[left], empty[right])
    return dict(graph)


def _grouped(keys: Array, size: int) -> tuple[Array, Ints]:
    """Return the offsets of each key's items, and the order that puts them there."""
    return _small(offsets_of(np.bincount(keys, minlength=size))), keys.argsort(kind="stable")


def _small(indexes: Array) -> Array:
    return indexes.astype(np.uint32)  # unsigned, so that kernels need not test for wrapping round
