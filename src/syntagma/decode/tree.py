"""The best dependency tree: the maximum spanning arborescence, by Chu-Liu/Edmonds.

Each node takes its best incoming arc, and a cycle is contracted into a new node as soon as it
closes. Trees may be non-projective.

>>> scores = np.array([[[1, 5, 0], [6, 3, 0], [0, 4, 3]]], np.float32)  # words 1 and 2 prefer each other
>>> best_trees(scores).tolist()
[[2, 0, 2]]
"""

from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Doubles, Floats, Ints
from syntagma.core.jit import kernel


class Node(NamedTuple):
    """A word, or a cycle that was contracted, with the best arc into it."""

    head: int  # the word that the arc leaves, or 0 for the root
    entry: int  # the word at which it ends
    gain: float  # its score, less those of the arcs inside the node that it displaces
    inside: int  # the cycle that the node was contracted into, or 0


def best_trees(scores: Floats, *, single_root: bool = True) -> Ints:
    """Return the heads in the best tree of each sentence; words count from 1, and 0 is the root.

    scores  float32 (sentences, n, n)  [s, d, h] scores word h as the head of word d; [s, d, d], the root
    heads   int64   (sentences, n)

    Scores must be finite for the tree to be the best, but whatever they are, it is a tree.
    Time O(n^2) a sentence, memory O(n^2).
    """
    return _decode(scores, single_root)[0]


def contractions(scores: Floats, *, single_root: bool = True) -> dict[int, Node]:
    """Return the nodes that `best_trees` leaves behind for one sentence's scores, as (n, n).

    Nodes 1 to n are the words, and later ones are the cycles, in the order in which they closed.
    """
    _, head, entry, inside, _ = _decode(scores[None], single_root)[1].tolist()
    nodes: dict[int, Node] = {}
    for v in range(1, max(len(scores), *inside) + 1):
        u = entry[v]
        gain = float(scores[u - 1, (head[v] or u) - 1])
        while u != v:
            gain, u = gain - nodes[u].gain, inside[u]
        nodes[v] = Node(head[v], entry[v], gain, inside[v])
    return nodes


def _decode(scores: Floats, single_root: bool) -> tuple[Ints, Ints]:
    """Return the heads, and the kernel's arrays as the last sentence left them."""
    sentences, n, _ = scores.shape
    heads, work = np.empty((sentences, n), np.int64), np.zeros((5, 2 * n + 1), np.int64)
    gain, target = np.empty((n + 1, n + 1)), np.empty((n + 1, n + 1), np.int64)
    _best_trees(scores, single_root, heads, gain, target, work)
    return heads, work


@kernel
def _best_trees(
    scores: Floats, single_root: bool, heads: Ints, gain: Doubles, target: Ints, work: Ints
) -> None:
    """Nodes 1 to n are words, and later nodes are contracted cycles. For a node v:

    gain[row[v], h]    score of the best arc from word h into v, less that of the arcs it displaces
    target[row[v], h]  the word inside v at which that arc ends
    head[v], entry[v]  the two ends of the arc that v took
    inside[v]          the cycle that v was contracted into; outermost[h] is the last of those for word h
    """
    n = scores.shape[1]
    row, head, entry, inside, outermost = work[0], work[1], work[2], work[3], work[4]
    for sentence in range(len(scores)):
        outermost[0] = 0
        for d in range(1, n + 1):
            row[d], inside[d], outermost[d] = d, 0, d
            for h in range(n + 1):
                gain[d, h], target[d, h] = scores[sentence, d - 1, h - 1 if h else d - 1], d
        v, nodes = 1, n + 1
        while v < nodes:
            # With a single root, the root's arcs are a last resort: one is taken only when all the
            # words are in one node. The gains then say which word it is best to enter by.
            r, best = row[v], 0
            for h in range(1, n + 1):
                if outermost[h] != v and ((single_root and best == 0) or gain[r, h] > gain[r, best]):
                    best = h
            head[v], entry[v], taken = best, target[r, best], gain[r, best]
            for h in range(n + 1):
                gain[r, h] -= taken
            u = outermost[best]
            while 0 < u < v:
                u = outermost[head[u]]
            if u == v:  # a cycle: merge its members' rows into this one, for a new node
                row[nodes], inside[nodes], inside[v] = r, 0, nodes
                u = outermost[best]
                while u != v:
                    for h in range(n + 1):
                        if gain[row[u], h] > gain[r, h]:
                            gain[r, h], target[r, h] = gain[row[u], h], target[row[u], h]
                    inside[u] = nodes
                    u = outermost[head[u]]
                for h in range(1, n + 1):
                    if inside[outermost[h]]:
                        outermost[h] = nodes
                nodes += 1
            v += 1
        for v in range(nodes - 1, 0, -1):  # outermost first: an arc displaces those of the nodes it enters
            if row[v]:
                u = entry[v]
                heads[sentence, u - 1] = head[v]
                while u != v:
                    row[u] = 0
                    u = inside[u]
