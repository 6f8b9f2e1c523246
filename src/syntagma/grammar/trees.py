"""From a derivation to a tree in the user's own symbols."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from syntagma.formats.brackets import Tree
from syntagma.formats.grammars import Rule, Terminal

HIDDEN_START = "@start"  # stands above several symbols that may each be a sentence


class Parse(NamedTuple):
    """A tree and the natural log of its probability, which is 0 in a grammar without probabilities."""

    tree: Tree
    log_probability: float

    @property
    def probability(self) -> float:
        """The product of its rules' probabilities."""
        return math.exp(self.log_probability)


def tree_of(derivation: Iterable[Rule], words: Iterable[str], labels: Mapping[str, str]) -> Tree:
    """Apply the rules of a leftmost derivation. The children of a symbol labelled "" take its place.

    >>> rules = [Rule("S^", ("@", Terminal("b"))), Rule("@", (Terminal("a"),))]
    >>> tree_of(rules, ["A", "B"], {"S^": "S", "@": ""})
    (S A B)
    """
    rules, leaves = iter(derivation), iter(words)
    start, body, _ = next(rules)
    top: list[Tree | str] = []
    above: list[tuple[str, Iterator[str | Terminal], list[Tree | str]]] = [("", iter(body), top)]
    while above:
        label, items, children = above[-1]
        for item in items:
            if isinstance(item, Terminal):
                children.append(next(leaves))
            else:
                shown = labels.get(item, item)
                above.append((shown, iter(next(rules).body), [] if shown else children))
                break
        else:
            above.pop()
            if label:
                above[-1][2].append(Tree(label, tuple(children)))
    if not (label := labels.get(start, start)) and len(top) == 1 and isinstance(top[0], Tree):
        return top[0]
    return Tree(label or start, tuple(top))
